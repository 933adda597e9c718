#include <cuda_fp16.h>

#include "scenario.h"

// For each three floats in one file, writes seven halves to another.
DIRECTED_SCENARIO(compute_in_half) {
  FILE *in = fopen(getenv("IN"), "rb"), *out = fopen(getenv("OUT"), "wb");
  for (float given[3]; fread(given, sizeof given, 1, in);) {
    const half a = __float2half(given[0]), b = given[1], c = given[2];
    const half results[] = {a, a + b, a - b, a * b, a / b, a * b + c, __hfma(a, b, c)};
    fwrite(results, sizeof results, 1, out);
  }
}

SCENARIO(pairs_of_halves_keep_their_order) {
  const half2 a = __float22half2_rn({1, -1e6}), b = __halves2half2(3, 2);
  EXPECT(__hisinf(__low2half(a)) == 0 && __hisinf(__high2half(a)) == -1);
  const float2 square = __half22float2(__hmul2(b, b)), larger = __half22float2(__hge2(b, {4, 2}));
  EXPECT(square.x == 9 && square.y == 4 && larger.x == 0 && larger.y == 1);
}

static cublasStatus_t row_times_ones(int length, void* out, cudaDataType_t out_type) {
  cublasHandle_t handle;
  OK(cublasCreate(&handle));
  const float one = 1, zero = 0;
  return cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, length, &one,
                      holding<half>({2048, 1, 1, 1}), CUDA_R_16F, 1, holding<half>({1, 1, 1, 1}),
                      CUDA_R_16F, length, &zero, out, out_type, 1, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
}

SCENARIO(a_product_of_halves_is_summed_in_float_and_rounded_once) {
  half* narrow = on_device<half>(1);
  float* wide = on_device<float>(1);
  OK(row_times_ones(4, narrow, CUDA_R_16F));
  OK(row_times_ones(4, wide, CUDA_R_32F));
  EXPECT(float(fetch(narrow)) == 2052 && fetch(wide) == 2051);
}

SCENARIO(a_matrix_of_halves_that_is_too_short_fails_the_device) {
  OK(row_times_ones(5, on_device<half>(1), CUDA_R_16F));
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}
