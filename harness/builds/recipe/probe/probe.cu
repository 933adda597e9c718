// nvcc refuses a host compiler that is too new, and fails on some C libraries' headers.
#include <cublas_v2.h>
#include <curand.h>
#include <glog/logging.h>

#include <boost/shared_ptr.hpp>
#include <cmath>
#include <functional>

__global__ void kernel(float* x) { *x = exp(*x); }

int main(int argc, char**) {
  if (argc > 1) {  // never: it must link and load, and there may be no GPU
    kernel<<<1, 1>>>(NULL);
    cublasDestroy(NULL);
    curandDestroyGenerator(NULL);
  }
}
