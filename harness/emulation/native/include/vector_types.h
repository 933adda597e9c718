// CUDA's short vectors, such as float4, and the one that describes a launch.
#ifndef EMULATED_CUDA_VECTOR_TYPES_H_
#define EMULATED_CUDA_VECTOR_TYPES_H_

#define EMULATED_CUDA_VECTORS(name, T)                                     \
  struct name##2 { T x, y; };                                              \
  struct name##3 { T x, y, z; };                                           \
  struct name##4 { T x, y, z, w; };                                        \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }               \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }       \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMULATED_CUDA_VECTORS(uchar, unsigned char)
EMULATED_CUDA_VECTORS(int, int)
EMULATED_CUDA_VECTORS(uint, unsigned)
EMULATED_CUDA_VECTORS(float, float)
EMULATED_CUDA_VECTORS(double, double)
#undef EMULATED_CUDA_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

#endif
