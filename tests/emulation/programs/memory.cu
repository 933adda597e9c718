#include <stdint.h>

#include "scenario.h"

SCENARIO(new_memory_is_aligned_and_not_zero) {
  float* values = on_device<float>(3);
  EXPECT(uintptr_t(values) % 256 == 0);
  EXPECT(isnan(fetch(values + 2)));
  OK(cudaMemset(values, 0, 8));
  EXPECT(holds(values, {0, 0}) && isnan(fetch(values + 2)));
}

SCENARIO(copies_and_fills_stay_inside_an_allocation) {
  float host[4] = {}, *values = holding<float>({1, 2, 3});
  EXPECT(cudaMemcpy(host, values, 16, cudaMemcpyDefault) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(values + 1, host, 12, cudaMemcpyDefault) == cudaErrorInvalidValue);
  EXPECT(cudaMemset(values, 0, 13) == cudaErrorInvalidValue);
  EXPECT(holds(values, {1, 2, 3}));
}

SCENARIO(copies_go_in_the_stated_direction) {
  float host = 0, *value = holding<float>({1});
  EXPECT(cudaMemcpy(&host, value, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy(&host, value, 4, cudaMemcpyKind(7)) == cudaErrorInvalidMemcpyDirection);
  EXPECT(cudaMemset(&host, 0, 4) == cudaErrorInvalidValue);
  OK(cudaMemcpy(&host, value, 4, cudaMemcpyDefault));
  EXPECT(host == 1);
}

SCENARIO(only_an_allocation_can_be_freed_and_only_once) {
  float *values = on_device<float>(8), *pinned;
  OK(cudaMallocHost(&pinned, 4));
  EXPECT(cudaFree(values + 1) == cudaErrorInvalidValue);
  EXPECT(cudaFree(pinned) == cudaErrorInvalidValue);
  EXPECT(cudaFreeHost(values) == cudaErrorInvalidValue);
  OK(cudaFree(values));
  OK(cudaFreeHost(pinned));
  EXPECT(cudaFree(values) == cudaErrorInvalidValue);
  OK(cudaFree(nullptr));
}

SCENARIO(live_memory_survives_the_reuse_of_addresses) {
  float* kept = holding<float>({7});
  for (int i = 0; i < 40000; ++i) {
    float* other = on_device<float>(1);
    EXPECT(other != kept);
    OK(cudaFree(other));
  }
  EXPECT(holds(kept, {7}));
}

SCENARIO(a_kernel_cannot_write_past_the_end) {
  float* values = on_device<float>(64);
  store<<<1, 1>>>(values, 63, 1);
  OK(cudaDeviceSynchronize());
  store<<<1, 1>>>(values, 64, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(a_kernel_cannot_write_far_before_the_start) {
  store<<<1, 1>>>(on_device<float>(64), -2000000000, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(a_kernel_cannot_use_freed_memory) {
  float* freed = on_device<float>(1);
  OK(cudaFree(freed));
  on_device<float>(1);
  store<<<1, 1>>>(freed, 0, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(a_kernel_reaches_pinned_memory_but_no_other_of_the_host) {
  float pageable = 0, *pinned;
  OK(cudaMallocHost(&pinned, 4));
  store<<<1, 1>>>(pinned, 0, 5);
  OK(cudaDeviceSynchronize());
  EXPECT(*pinned == 5);
  store<<<1, 1>>>(&pageable, 0, 5);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress && pageable == 0);
}

DIRECTED_SCENARIO(host_reads_device_memory) { printf("%g", *holding<float>({3})); }

struct Wrapped {
  float* pointer;
};
static __global__ void store_through(Wrapped wrapped) { *wrapped.pointer = 2; }

DIRECTED_SCENARIO(pointer_inside_a_struct) {
  const Wrapped wrapped = {on_device<float>(1)};
  store_through<<<1, 1>>>(wrapped);
  EXPECT(holds(wrapped.pointer, {2}));
}

DIRECTED_SCENARIO(two_devices_of_one_mebibyte) {
  size_t free_bytes, total;
  char *most = on_device<char>(768 << 10), *more;
  OK(cudaMemGetInfo(&free_bytes, &total));
  EXPECT(free_bytes == 256 << 10 && total == 1 << 20);
  EXPECT(cudaMalloc(&more, 512 << 10) == cudaErrorMemoryAllocation);
  EXPECT(cudaMalloc(&more, SIZE_MAX) == cudaErrorMemoryAllocation);
  OK(cudaFree(most));
  float* first = on_device<float>(128 << 10);

  OK(cudaSetDevice(1));
  on_device<char>(1 << 20);
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, first));
  EXPECT(attributes.device == 0);
  store<<<1, 1>>>(first, 0, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(only_pinned_memory_has_a_device_pointer) {
  void *pinned, *mapped;
  OK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  store<<<1, 1>>>(static_cast<float*>(mapped), 0, 7);
  OK(cudaDeviceSynchronize());
  EXPECT(*static_cast<float*>(pinned) == 7);
  EXPECT(cudaHostGetDevicePointer(&mapped, &pinned, 0) == cudaErrorInvalidValue);
}

__device__ float variable[2];
static __global__ void read_variable(float* to) { *to = variable[1]; }

SCENARIO(a_copy_to_a_variable_stays_inside_it) {
  float five = 5, *seen = on_device<float>(1);
  OK(cudaMemcpyToSymbolAsync(variable, &five, 4, 4));
  read_variable<<<1, 1>>>(seen);
  EXPECT(holds(seen, {5}));
  EXPECT(cudaMemcpyToSymbolAsync(variable, &five, 4, 5) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbolAsync(variable, seen, 4) == cudaErrorInvalidValue);
}
