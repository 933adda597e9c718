// Half precision, simulated: each operation is done in double, and rounded once to the nearest
// half, with ties to even. That is IEEE 754's result, which CUDA also promises.
#ifndef EMULATED_CUDA_FP16_H_
#define EMULATED_CUDA_FP16_H_

#include <type_traits>

#include "vector_types.h"

namespace emulated_cuda {

unsigned short nearest_half(double value);
float value_of_half(unsigned short bits);

}  // namespace emulated_cuda

struct alignas(2) __half {
  __half() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>
  __half(T value) : __x(emulated_cuda::nearest_half(value)) {}
  operator float() const { return emulated_cuda::value_of_half(__x); }

 protected:
  unsigned short __x;  // CUDA's name for the bits, which forks' subclasses use
};

struct alignas(4) __half2 {
  __half2() = default;
  __half2(const __half& low, const __half& high) : x(low), y(high) {}
  __half x, y;
};

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif

inline float __half2float(__half a) { return a; }
inline __half __float2half(float a) { return a; }
inline __half __float2half_rn(float a) { return a; }
inline float2 __half22float2(__half2 a) { return {a.x, a.y}; }
inline __half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
inline __half2 __halves2half2(__half low, __half high) { return {low, high}; }
inline __half __low2half(__half2 a) { return a.x; }
inline __half __high2half(__half2 a) { return a.y; }

inline int __hisinf(__half a) { return __builtin_isinf(float(a)) ? (float(a) > 0 ? 1 : -1) : 0; }
inline bool __hisnan(__half a) { return __builtin_isnan(float(a)); }
inline __half __hfma(__half a, __half b, __half c) { return double(a) * double(b) + double(c); }
inline __half operator-(const __half& a) { return -float(a); }

// Each gives __hadd, __hadd2, + and +=, and so on.
#define EMULATED_HALF_ARITHMETIC(name, op)                                                      \
  inline __half __h##name(__half a, __half b) { return double(a) op double(b); }                \
  inline __half2 __h##name##2(__half2 a, __half2 b) {                                           \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                          \
  }                                                                                             \
  inline __half operator op(const __half& a, const __half& b) { return __h##name(a, b); }       \
  inline __half& operator op##=(__half& a, const __half& b) { return a = a op b; }
EMULATED_HALF_ARITHMETIC(add, +)
EMULATED_HALF_ARITHMETIC(sub, -)
EMULATED_HALF_ARITHMETIC(mul, *)
EMULATED_HALF_ARITHMETIC(div, /)
#undef EMULATED_HALF_ARITHMETIC

#define EMULATED_HALF_COMPARISON(name, op)                                                      \
  inline bool __h##name(__half a, __half b) { return float(a) op float(b); }                    \
  inline __half2 __h##name##2(__half2 a, __half2 b) {                                           \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                          \
  }
EMULATED_HALF_COMPARISON(eq, ==)
EMULATED_HALF_COMPARISON(lt, <)
EMULATED_HALF_COMPARISON(le, <=)
EMULATED_HALF_COMPARISON(gt, >)
EMULATED_HALF_COMPARISON(ge, >=)
#undef EMULATED_HALF_COMPARISON

#endif
