// Barriers, atomics and integer intrinsics for device code.
#ifndef EMULATED_CUDA_DEVICE_FUNCTIONS_H_
#define EMULATED_CUDA_DEVICE_FUNCTIONS_H_

// Blocks run one after another, so one copy of a shared variable serves them all.
#define __shared__ static

void __syncthreads();
inline void __threadfence() {}
inline void __threadfence_block() {}

namespace emulated_cuda {

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// A thread is interrupted only at a barrier, so every update is atomic. It goes through memcpy
// because the usual compare-and-swap loop reaches a double through an integer pointer.
template <class T>
T exchange(T* address, T value) {
  T old;
  __builtin_memcpy(&old, address, sizeof old);
  __builtin_memcpy(address, &value, sizeof value);
  return old;
}

}  // namespace emulated_cuda

// Templates, so that a fork's own atomicAdd(double*, double) is preferred and does not clash.
template <class T, class V>
T atomicAdd(T* address, V value) {
  return emulated_cuda::exchange<T>(address, *address + T(value));
}
template <class T, class V>
T atomicSub(T* address, V value) {
  return emulated_cuda::exchange<T>(address, *address - T(value));
}
template <class T, class V>
T atomicExch(T* address, V value) { return emulated_cuda::exchange<T>(address, value); }
template <class T, class V>
T atomicMin(T* address, V value) {
  return emulated_cuda::exchange<T>(address, T(value) < *address ? T(value) : *address);
}
template <class T, class V>
T atomicMax(T* address, V value) {
  return emulated_cuda::exchange<T>(address, T(value) > *address ? T(value) : *address);
}
template <class T, class C, class V>
T atomicCAS(T* address, C expected, V value) {
  return emulated_cuda::exchange<T>(address, *address == T(expected) ? T(value) : *address);
}
template <class T, class V>
T atomicAnd(T* address, V value) { return emulated_cuda::exchange<T>(address, *address & value); }
template <class T, class V>
T atomicOr(T* address, V value) { return emulated_cuda::exchange<T>(address, *address | value); }
template <class T, class V>
T atomicXor(T* address, V value) { return emulated_cuda::exchange<T>(address, *address ^ value); }
inline unsigned atomicInc(unsigned* address, unsigned most) {
  return emulated_cuda::exchange(address, *address >= most ? 0 : *address + 1);
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __mul24(int x, int y) { return x * y; }
inline unsigned __umul24(unsigned x, unsigned y) { return x * y; }

template <class T>
T __ldg(const T* address) { return *address; }

inline long long __double_as_longlong(double x) { return emulated_cuda::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return emulated_cuda::bit_cast<double>(x); }
inline int __float_as_int(float x) { return emulated_cuda::bit_cast<int>(x); }
inline float __int_as_float(int x) { return emulated_cuda::bit_cast<float>(x); }

#endif
