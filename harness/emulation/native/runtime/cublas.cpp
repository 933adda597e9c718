// cuBLAS: handles, argument checks and operand bounds. The arithmetic is in blas.h.
#pragma GCC optimize("O3")  // most of a net's time is spent here, whatever the build's level

#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <on_demand/cublas.h>

#include <algorithm>
#include <cmath>

#include "address_space.h"
#include "blas.h"
#include "handles.h"
#include "streams.h"

using namespace emulated_cuda;

struct cublasContext {
  cudaStream_t stream;
  cublasMath_t math;
};
using Contexts = Handles<cublasContext>;

namespace {

template <class Body>
cublasStatus_t library_call(cublasHandle_t handle, Body body) {
  cublasStatus_t status = CUBLAS_STATUS_NOT_INITIALIZED;
  guarded(Call::kQuery, [&] {
    if (cublasContext* found = Contexts::find(handle)) status = body(*found);
    return cudaSuccess;
  });
  return status;
}

// A routine that leaves its result on the device, and so does not wait for it.
template <class Work>
cublasStatus_t enqueue(cublasHandle_t handle, bool valid_arguments, Work work) {
  return library_call(handle, [&](cublasContext& own) {
    if (!valid_arguments) return CUBLAS_STATUS_INVALID_VALUE;
    if (context().sticky_error() || !stream_exists(own.stream)) {
      return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    work();
    return CUBLAS_STATUS_SUCCESS;
  });
}

// A routine that copies a number back to the host. That copy is where a failed device shows.
template <class T, class Work>
cublasStatus_t reduce(cublasHandle_t handle, int n, T* result, Work work) {
  return library_call(handle, [&](cublasContext& own) {
    if (!result) return CUBLAS_STATUS_INVALID_VALUE;
    if (!stream_exists(own.stream)) return CUBLAS_STATUS_EXECUTION_FAILED;
    const double value = n > 0 ? work() : 0;
    if (context().wait_for_device()) return CUBLAS_STATUS_MAPPING_ERROR;
    *result = value;
    return CUBLAS_STATUS_SUCCESS;
  });
}

// A negative step walks the same elements from the last to the first.
template <class T>
Vector<T> vector(const char* routine, T* x, int n, int step) {
  const size_t last = size_t(n - 1) * std::abs(step);
  T* found = operand(routine, x, last + 1);
  return {found && step < 0 ? found + last : found, step};
}

// The rows x columns matrix that `operation` makes of `a`.
template <class T>
Matrix<T> matrix(const char* routine, cublasOperation_t operation, T* a, int rows, int columns,
                 int leading) {
  Matrix<T> view = {nullptr, 1, leading};
  if (operation != CUBLAS_OP_N) std::swap(view.row_step, view.column_step);
  if (rows == 0 || columns == 0) return view;
  const size_t last = (rows - 1) * view.row_step + (columns - 1) * view.column_step;
  view.first = operand(routine, a, last + 1);
  return view;
}

bool is_valid(cublasOperation_t operation, int rows, int columns, int leading) {
  const int stored_rows = operation == CUBLAS_OP_N ? rows : columns;
  return operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C && rows >= 0 && columns >= 0 &&
         leading >= std::max(1, stored_rows);
}

template <class T, class In, class Out>
cublasStatus_t checked_gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const T* alpha, const In* a, int lda, const In* b,
                            int ldb, const T* beta, Out* c, int ldc) {
  const bool valid = alpha && beta && is_valid(op_a, m, k, lda) && is_valid(op_b, k, n, ldb) &&
                     is_valid(CUBLAS_OP_N, m, n, ldc);
  return enqueue(handle, valid, [&] {
    if (m == 0 || n == 0) return;
    const auto left = matrix("gemm", op_a, a, m, k, lda);
    const auto right = matrix("gemm", op_b, b, k, n, ldb);
    const auto product = matrix("gemm", CUBLAS_OP_N, c, m, n, ldc);
    if (context().failed()) return;
    gemm(m, n, k, *alpha, left, right, *beta, product);
  });
}

template <class T>
cublasStatus_t checked_gemv(cublasHandle_t handle, cublasOperation_t op, int m, int n,
                            const T* alpha, const T* a, int lda, const T* x, int incx,
                            const T* beta, T* y, int incy) {
  const int rows = op == CUBLAS_OP_N ? m : n, columns = op == CUBLAS_OP_N ? n : m;
  const bool valid = alpha && beta && incx && incy && is_valid(op, rows, columns, lda);
  return enqueue(handle, valid, [&] {
    if (m == 0 || n == 0) return;
    const auto left = matrix("gemv", op, a, rows, columns, lda);
    const auto in = vector("gemv", x, columns, incx);
    const auto out = vector("gemv", y, rows, incy);
    if (!context().failed()) gemv(rows, columns, *alpha, left, in, *beta, out);
  });
}

template <class T>
cublasStatus_t checked_axpy(cublasHandle_t handle, int n, const T* alpha, const T* x, int incx,
                            T* y, int incy) {
  return enqueue(handle, alpha != nullptr, [&] {
    if (n <= 0) return;
    const auto in = vector("axpy", x, n, incx);
    const auto out = vector("axpy", y, n, incy);
    if (!context().failed() && *alpha != 0) axpy(n, *alpha, in, out);
  });
}

template <class T>
cublasStatus_t checked_scal(cublasHandle_t handle, int n, const T* alpha, T* x, int incx) {
  return enqueue(handle, alpha != nullptr, [&] {
    if (n <= 0 || incx <= 0) return;
    const auto values = vector("scal", x, n, incx);
    if (context().failed()) return;
    for (int i = 0; i < n; ++i) values[i] *= *alpha;
  });
}

template <class T>
cublasStatus_t checked_copy(cublasHandle_t handle, int n, const T* x, int incx, T* y, int incy) {
  return enqueue(handle, true, [&] {
    if (n <= 0) return;
    const auto in = vector("copy", x, n, incx);
    const auto out = vector("copy", y, n, incy);
    if (context().failed()) return;
    for (int i = 0; i < n; ++i) out[i] = in[i];
  });
}

template <class T>
cublasStatus_t checked_dot(cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy,
                           T* result) {
  return reduce(handle, n, result, [&] {
    const auto left = vector("dot", x, n, incx), right = vector("dot", y, n, incy);
    return context().failed() ? 0 : dot(n, left, right);
  });
}

template <class T>
cublasStatus_t checked_asum(cublasHandle_t handle, int n, const T* x, int incx, T* result) {
  return reduce(handle, incx > 0 ? n : 0, result, [&] {
    const auto values = vector("asum", x, n, incx);
    double sum = 0;
    if (context().failed()) return sum;
    for (int i = 0; i < n; ++i) sum += std::abs(values[i]);
    return sum;
  });
}

template <class T>
cublasStatus_t checked_nrm2(cublasHandle_t handle, int n, const T* x, int incx, T* result) {
  return reduce(handle, incx > 0 ? n : 0, result, [&] {
    const auto values = vector("nrm2", x, n, incx);
    return context().failed() ? 0 : std::sqrt(dot(n, values, values));
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (!handle) return CUBLAS_STATUS_INVALID_VALUE;
  const cudaError_t error = guarded(Call::kEnqueues, [&] {
    *handle = Contexts::create({});
    return cudaSuccess;
  });
  return error ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return library_call(handle, [&](cublasContext&) {
    Contexts::destroy(handle);
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return library_call(handle, [&](cublasContext& own) {
    own.stream = stream;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return library_call(handle, [&](cublasContext& own) {
    if (!stream) return CUBLAS_STATUS_INVALID_VALUE;
    *stream = own.stream;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version) {
  return library_call(handle, [&](cublasContext&) {
    return cudaRuntimeGetVersion(version) ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
  });
}

// The mode only permits tensor cores, and this device has none.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return library_call(handle, [&](cublasContext& own) {
    own.math = mode;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return library_call(handle, [&](cublasContext& own) {
    if (!mode) return CUBLAS_STATUS_INVALID_VALUE;
    *mode = own.math;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                             int m, int n, int k, const float* alpha, const void* a,
                             cudaDataType_t a_type, int lda, const void* b, cudaDataType_t b_type,
                             int ldb, const float* beta, void* c, cudaDataType_t c_type, int ldc) {
  const auto multiply = [&](auto in, auto out) {
    using In = const decltype(in);
    return checked_gemm(handle, op_a, op_b, m, n, k, alpha, static_cast<In*>(a), lda,
                        static_cast<In*>(b), ldb, beta, static_cast<decltype(out)*>(c), ldc);
  };
  const auto types = [&](cudaDataType_t in, cudaDataType_t out) {
    return a_type == in && b_type == in && c_type == out;
  };
  if (types(CUDA_R_16F, CUDA_R_16F)) return multiply(__half(), __half());
  if (types(CUDA_R_16F, CUDA_R_32F)) return multiply(__half(), float());
  if (types(CUDA_R_32F, CUDA_R_32F)) return multiply(float(), float());
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType_t a_type, int lda, const void* b, cudaDataType_t b_type,
                            int ldb, const void* beta, void* c, cudaDataType_t c_type, int ldc,
                            cudaDataType_t sums, cublasGemmAlgo_t) {
  if (sums != CUDA_R_32F) {
    note("cublasGemmEx needs what the emulation lacks: sums in half precision");
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  return cublasSgemmEx(handle, op_a, op_b, m, n, k, static_cast<const float*>(alpha), a, a_type,
                       lda, b, b_type, ldb, static_cast<const float*>(beta), c, c_type, ldc);
}

#define DEFINE_ROUTINES(P, T)                                                                      \
  cublasStatus_t cublas##P##gemm(cublasHandle_t h, cublasOperation_t op_a, cublasOperation_t op_b, \
                                 int m, int n, int k, const T* alpha, const T* a, int lda,         \
                                 const T* b, int ldb, const T* beta, T* c, int ldc) {              \
    return checked_gemm(h, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);              \
  }                                                                                                \
  cublasStatus_t cublas##P##gemv(cublasHandle_t h, cublasOperation_t op, int m, int n,             \
                                 const T* alpha, const T* a, int lda, const T* x, int incx,        \
                                 const T* beta, T* y, int incy) {                                  \
    return checked_gemv(h, op, m, n, alpha, a, lda, x, incx, beta, y, incy);                       \
  }                                                                                                \
  cublasStatus_t cublas##P##axpy(cublasHandle_t h, int n, const T* alpha, const T* x, int incx,    \
                                 T* y, int incy) {                                                 \
    return checked_axpy(h, n, alpha, x, incx, y, incy);                                            \
  }                                                                                                \
  cublasStatus_t cublas##P##scal(cublasHandle_t h, int n, const T* alpha, T* x, int incx) {        \
    return checked_scal(h, n, alpha, x, incx);                                                     \
  }                                                                                                \
  cublasStatus_t cublas##P##copy(cublasHandle_t h, int n, const T* x, int incx, T* y, int incy) {  \
    return checked_copy(h, n, x, incx, y, incy);                                                   \
  }                                                                                                \
  cublasStatus_t cublas##P##dot(cublasHandle_t h, int n, const T* x, int incx, const T* y,         \
                                int incy, T* result) {                                             \
    return checked_dot(h, n, x, incx, y, incy, result);                                            \
  }                                                                                                \
  cublasStatus_t cublas##P##asum(cublasHandle_t h, int n, const T* x, int incx, T* result) {       \
    return checked_asum(h, n, x, incx, result);                                                    \
  }                                                                                                \
  cublasStatus_t cublas##P##nrm2(cublasHandle_t h, int n, const T* x, int incx, T* result) {       \
    return checked_nrm2(h, n, x, incx, result);                                                    \
  }
DEFINE_ROUTINES(S, float)
DEFINE_ROUTINES(D, double)
