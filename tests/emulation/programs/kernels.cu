#include "scenario.h"

static __global__ void count_visits(int* visits) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  atomicAdd(visits + block * 24 + thread, 1);
}

SCENARIO(every_thread_runs_once) {
  int* visits = on_device<int>(24 * 12);
  OK(cudaMemset(visits, 0, 24 * 12 * sizeof(int)));
  count_visits<<<dim3(2, 3, 2), dim3(4, 2, 3)>>>(visits);
  for (int i = 0; i < 24 * 12; ++i) EXPECT(fetch(visits + i) == 1);
}

SCENARIO(launch_sizes_are_checked) {
  float* value = holding<float>({0});
  const dim3 refused[][2] = {
      {0, 1}, {1, 0}, {1, 1025}, {1, {32, 33}}, {1, {1, 1, 65}}, {{1, 65536}, 1}, {~0u, 1}};
  for (const auto& sizes : refused) {
    store<<<sizes[0], sizes[1]>>>(value, 0, 1);
    EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
  }
  store<<<1, 1, 49 << 10>>>(value, 0, 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue && holds(value, {0}));
  store<<<1, 1024>>>(value, 0, 1);
  EXPECT(holds(value, {1}));
}

template <int kThreads>
__global__ void sum_of_indices(int* sums) {
  __shared__ int partial[kThreads];
  partial[threadIdx.x] = blockIdx.x * kThreads + threadIdx.x;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

SCENARIO(barriers_order_a_tree_reduction) {
  int* sums = on_device<int>(2);
  sum_of_indices<1024><<<2, 1024>>>(sums);
  EXPECT(holds(sums, {1023 * 512, 1023 * 512 + 1024 * 1024}));
}

// The first warp adds up, and the others must not read the sum until it has finished.
static __global__ void sum_in_one_warp(int* seen, int warp) {
  __shared__ int partial[64];
  partial[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x / 32 == warp) {
    const int lane = threadIdx.x % 32;
    for (int half = 32; half > 0; half /= 2) {
      if (lane < half) partial[lane] += partial[lane + half];
      __syncwarp();
    }
  }
  __syncthreads();
  seen[threadIdx.x] = partial[0];
}

SCENARIO(a_warps_barrier_does_not_open_the_blocks) {
  for (int warp : {0, 1}) {
    int* seen = on_device<int>(64);
    sum_in_one_warp<<<1, 64>>>(seen, warp);
    for (int i = 0; i < 64; ++i) EXPECT(fetch(seen + i) == 63 * 32);
  }
}

template <class T>
__global__ void reverse_the_middle(T* values) {
  extern __shared__ T copies[];
  if (threadIdx.x == 0 || threadIdx.x == 4) return;
  copies[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = copies[4 - threadIdx.x];
}

SCENARIO(a_barrier_ignores_threads_that_have_ended) {
  double* values = holding<double>({0, 1, 2, 3, 4});
  reverse_the_middle<<<1, 5, 5 * sizeof(double)>>>(values);
  EXPECT(holds(values, {0, 3, 2, 1, 4}));
}

SCENARIO(a_fault_behind_a_barrier_is_caught) {
  reverse_the_middle<<<1, 5, 64>>>(on_device<double>(32) + 29);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

static __global__ void store_if_absent(float* to, const float* optional, float value) {
  if (!optional) *to = value;
}

SCENARIO(arguments_are_evaluated_once_and_may_be_null) {
  int evaluations = 0;
  float* value = on_device<float>(1);
  store_if_absent<<<2, 8>>>(value, NULL, ++evaluations);
  EXPECT(evaluations == 1 && holds(value, {1}));
}

static __global__ void use_device_maths(float* out) {
  out[0] = abs(-0.5f);
  out[1] = max(NAN, 2.0f);
  out[2] = min(3, 4u);
  out[3] = rsqrt(4.0f) + __expf(0);
  out[4] = sizeof(exp(1.0f));
}

SCENARIO(maths_has_cudas_overloads) {
  float* out = on_device<float>(5);
  use_device_maths<<<1, 1>>>(out);
  EXPECT(holds(out, {0.5, 2, 3, 1.5, 4}));
}

static __global__ void use_atomics(int* values) {
  const int thread = threadIdx.x;
  atomicSub(values, thread);
  atomicMax(values + 1, thread);
  atomicMin(values + 2, thread - 1);
  if (atomicCAS(values + 3, 0, 1) == 0) atomicAdd(values + 4, 1);
}

SCENARIO(atomics_return_the_old_value) {
  int* values = holding({0, 0, 0, 0, 0});
  use_atomics<<<1, 4>>>(values);
  EXPECT(holds(values, {-6, 3, -1, 1, 1}));
}

static __global__ void launch_another(float* value) { store<<<1, 1>>>(value, 0, 1); }

DIRECTED_SCENARIO(launch_inside_a_kernel) { launch_another<<<1, 1>>>(on_device<float>(1)); }

static __global__ void use_intrinsics(int* out) {
  out[0] = __clz(1), out[1] = __clz(0), out[2] = __ffs(12), out[3] = __float2int_rn(2.5f);
  out[4] = __float2int_rd(-0.5f), out[5] = __saturatef(3), out[6] = 6;
  atomicXor(out + 6, 3);
}

SCENARIO(intrinsics_follow_their_definitions) {
  int* out = on_device<int>(7);
  use_intrinsics<<<1, 1>>>(out);
  EXPECT(holds(out, {31, 32, 3, 2, -1, 1, 5}));
}

DIRECTED_SCENARIO(list_kernels_and_launch_one) {
  printf("%s", emulated_cuda_kernels());
  for (int twice = 0; twice < 2; ++twice) use_intrinsics<<<2, 2>>>(on_device<int>(7));
}

DIRECTED_SCENARIO(two_devices_are_not_peers) {
  int can = 1;
  OK(cudaDeviceCanAccessPeer(&can, 0, 1));
  EXPECT(!can && cudaDeviceCanAccessPeer(&can, 0, 2) == cudaErrorInvalidDevice);
  EXPECT(cudaDeviceEnablePeerAccess(1, 0) == cudaErrorPeerAccessUnsupported);
  EXPECT(cudaDeviceDisablePeerAccess(1) == cudaErrorPeerAccessNotEnabled);
  const float* from = holding<float>({4});
  OK(cudaSetDevice(1));
  float* to = on_device<float>(1);
  OK(cudaMemcpyPeer(to, 1, from, 0, sizeof(float)));
  EXPECT(holds(to, {4}));
}
