// cuRAND's host API. The distributions and the seeding rules are cuRAND's; the numbers are not.
#include <curand.h>

#include <cmath>

#include "address_space.h"
#include "handles.h"
#include "streams.h"

using namespace emulated_cuda;

struct curandGenerator_st {
  uint64_t seed;
  uint64_t offset;  // of the next number; a new seed leaves it where it is
  cudaStream_t stream;

  // SplitMix64, whose nth number depends on the seed and n alone.
  uint64_t bits() {
    uint64_t z = seed + ++offset * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // Never 0, and possibly 1.
  double uniform() { return std::ldexp((bits() >> 11) + 1, -53); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }
};
using Generator = curandGenerator_st;
using Generators = Handles<Generator>;

namespace {

template <class Body>
curandStatus_t library_call(curandGenerator_t handle, Body body) {
  curandStatus_t status = CURAND_STATUS_NOT_INITIALIZED;
  guarded(Call::kQuery, [&] {
    if (Generator* found = Generators::find(handle)) status = body(*found);
    return cudaSuccess;
  });
  return status;
}

template <class T, class Draw>
curandStatus_t generate(curandGenerator_t handle, T* out, size_t n, size_t multiple, Draw draw) {
  return library_call(handle, [&](Generator& generator) {
    if (context().sticky_error()) return CURAND_STATUS_PREEXISTING_FAILURE;
    if (!stream_exists(generator.stream)) return CURAND_STATUS_LAUNCH_FAILURE;
    if (n % multiple != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    if (T* values = n ? operand("cuRAND", out, n) : nullptr) {
      for (size_t i = 0; i < n; ++i) values[i] = draw(generator);
    }
    return CURAND_STATUS_SUCCESS;
  });
}

// cuRAND makes normal numbers in pairs, and refuses an odd count.
template <class T>
curandStatus_t generate_normal(curandGenerator_t handle, T* out, size_t n, T mean, T deviation) {
  return generate(handle, out, n, 2, [&](Generator& g) { return mean + deviation * g.normal(); });
}

}  // namespace

curandStatus_t curandCreateGenerator(curandGenerator_t* handle, curandRngType_t type) {
  if (type != CURAND_RNG_PSEUDO_DEFAULT) return CURAND_STATUS_TYPE_ERROR;
  const cudaError_t error = guarded(Call::kQuery, [&] {
    if (!handle) return cudaErrorInvalidValue;
    *handle = Generators::create({});
    return cudaSuccess;
  });
  return error ? CURAND_STATUS_INITIALIZATION_FAILED : CURAND_STATUS_SUCCESS;
}

curandStatus_t curandDestroyGenerator(curandGenerator_t handle) {
  return library_call(handle, [&](Generator&) {
    Generators::destroy(handle);
    return CURAND_STATUS_SUCCESS;
  });
}

curandStatus_t curandSetStream(curandGenerator_t handle, cudaStream_t stream) {
  return library_call(handle, [&](Generator& generator) {
    generator.stream = stream;
    return CURAND_STATUS_SUCCESS;
  });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t handle,
                                                  unsigned long long seed) {
  return library_call(handle, [&](Generator& generator) {
    generator.seed = seed;
    return CURAND_STATUS_SUCCESS;
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t handle, unsigned long long offset) {
  return library_call(handle, [&](Generator& generator) {
    generator.offset = offset;
    return CURAND_STATUS_SUCCESS;
  });
}

curandStatus_t curandGenerate(curandGenerator_t handle, unsigned* out, size_t n) {
  return generate(handle, out, n, 1, [](Generator& g) { return g.bits() >> 32; });
}

curandStatus_t curandGenerateUniform(curandGenerator_t handle, float* out, size_t n) {
  return generate(handle, out, n, 1, [](Generator& g) { return g.uniform(); });
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t handle, double* out, size_t n) {
  return generate(handle, out, n, 1, [](Generator& g) { return g.uniform(); });
}

curandStatus_t curandGenerateNormal(curandGenerator_t handle, float* out, size_t n, float mean,
                                    float deviation) {
  return generate_normal(handle, out, n, mean, deviation);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t handle, double* out, size_t n,
                                          double mean, double deviation) {
  return generate_normal(handle, out, n, mean, deviation);
}
