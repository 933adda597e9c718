// cuBLAS's products of mixed precision. A matrix is half or float, and sums are float.
#ifndef EMULATED_CUDA_ON_DEMAND_CUBLAS_H_
#define EMULATED_CUDA_ON_DEMAND_CUBLAS_H_

#include "../cublas_v2.h"

enum cudaDataType_t { CUDA_R_32F = 0, CUDA_R_16F = 2 };
enum cublasMath_t { CUBLAS_DEFAULT_MATH = 0, CUBLAS_TENSOR_OP_MATH = 1 };
enum cublasGemmAlgo_t {
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
};

extern "C" {

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t* mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t mode);
cublasStatus_t cublasSgemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                             int k, const float* alpha, const void* a, cudaDataType_t, int lda,
                             const void* b, cudaDataType_t, int ldb, const float* beta, void* c,
                             cudaDataType_t, int ldc);
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                            int k, const void* alpha, const void* a, cudaDataType_t, int lda,
                            const void* b, cudaDataType_t, int ldb, const void* beta, void* c,
                            cudaDataType_t, int ldc, cudaDataType_t sums, cublasGemmAlgo_t);

}  // extern "C"

#endif
