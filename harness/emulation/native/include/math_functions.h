// The maths that CUDA gives device code in the global namespace.
#ifndef EMULATED_CUDA_MATH_FUNCTIONS_H_
#define EMULATED_CUDA_MATH_FUNCTIONS_H_

// In C++ these two bring in the float overloads. Without them abs(0.5f) would be 0.
#include <math.h>
#include <stdlib.h>

// Plain overloads, unlike std::min: mixed types are allowed, and a NaN loses to a number.
#define EMULATED_CUDA_INTEGER_MIN_MAX(Result, A, B)                             \
  inline Result min(A a, B b) { Result x = a, y = b; return x < y ? x : y; }    \
  inline Result max(A a, B b) { Result x = a, y = b; return x > y ? x : y; }
#define EMULATED_CUDA_INTEGER_FAMILY(T)                                         \
  EMULATED_CUDA_INTEGER_MIN_MAX(T, T, T)                                        \
  EMULATED_CUDA_INTEGER_MIN_MAX(unsigned T, unsigned T, T)                      \
  EMULATED_CUDA_INTEGER_MIN_MAX(unsigned T, T, unsigned T)                      \
  EMULATED_CUDA_INTEGER_MIN_MAX(unsigned T, unsigned T, unsigned T)
#define EMULATED_CUDA_REAL_MIN_MAX(Result, A, B)                                \
  inline Result min(A a, B b) { return fmin(Result(a), Result(b)); }            \
  inline Result max(A a, B b) { return fmax(Result(a), Result(b)); }
EMULATED_CUDA_INTEGER_FAMILY(int)
EMULATED_CUDA_INTEGER_FAMILY(long)
EMULATED_CUDA_INTEGER_FAMILY(long long)
EMULATED_CUDA_REAL_MIN_MAX(float, float, float)
EMULATED_CUDA_REAL_MIN_MAX(double, float, double)
EMULATED_CUDA_REAL_MIN_MAX(double, double, float)
EMULATED_CUDA_REAL_MIN_MAX(double, double, double)
#undef EMULATED_CUDA_INTEGER_MIN_MAX
#undef EMULATED_CUDA_INTEGER_FAMILY
#undef EMULATED_CUDA_REAL_MIN_MAX

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fdividef(float x, float y) { return x / y; }
inline int __float2int_rn(float x) { return nearbyintf(x); }
inline int __float2int_rd(float x) { return floorf(x); }
inline int __float2int_ru(float x) { return ceilf(x); }
inline int __float2int_rz(float x) { return x; }

// The fast approximations are exact here. They are macros because glibc declares these names.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __powf(x, y) powf(x, y)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)

#endif
