#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "scenario.h"

static __global__ void count_bits(const unsigned* words, unsigned char* counts) {
  counts[threadIdx.x] = __popc(words[threadIdx.x]) + __popcll(1ull << 40);
}

SCENARIO(a_kernel_fills_a_device_vector_and_thrust_sums_it) {
  thrust::device_vector<unsigned char> counts(3);
  count_bits<<<1, 3>>>(holding<unsigned>({0, 7, ~0u}), thrust::raw_pointer_cast(counts.data()));
  EXPECT(thrust::reduce(counts.begin(), counts.end(), 1000, thrust::plus<int>()) == 1038);
  const thrust::host_vector<unsigned char> copy = counts;
  EXPECT(copy.size() == 3 && copy[1] == 4);
}

SCENARIO(thrust_sorts_host_arrays_by_key) {
  float scores[] = {0.2f, 0.9f, 0.5f};
  int places[] = {0, 1, 2};
  thrust::sort_by_key(scores, scores + 3, places, thrust::greater<float>());
  EXPECT(scores[0] == 0.9f && places[0] == 1 && places[1] == 2 && places[2] == 0);
}

SCENARIO(thrust_reaches_device_memory_by_pointer_or_policy) {
  float* values = holding<float>({3, 1, 2});
  const auto start = thrust::device_pointer_cast(values);
  EXPECT(thrust::min_element(start, start + 3) - start == 1);
  thrust::sort(thrust::device, values, values + 3);
  EXPECT(holds(values, {1, 2, 3}));
}

SCENARIO(a_device_vector_keeps_its_values_and_frees_its_memory) {
  size_t before, after, total;
  OK(cudaMemGetInfo(&before, &total));
  {
    thrust::device_vector<int> values(2, 5);
    values.resize(3, 7);
    EXPECT(holds(values.data().get(), {5, 5, 7}));
  }
  OK(cudaMemGetInfo(&after, &total));
  EXPECT(before == after);
}
