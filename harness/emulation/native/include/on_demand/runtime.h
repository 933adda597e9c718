// The runtime API's calls that only forks make.
#ifndef EMULATED_CUDA_ON_DEMAND_RUNTIME_H_
#define EMULATED_CUDA_ON_DEMAND_RUNTIME_H_

#include "../driver_types.h"

#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4

extern "C" {

cudaError_t cudaDeviceGetPCIBusId(char* bus_id, int length, int device);
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags);

}  // extern "C"

namespace emulated_cuda {

// A variable that is declared for the device is one of the host's here.
cudaError_t copy_to_variable(const void* variable, size_t size, const void* from, size_t bytes,
                             size_t offset, cudaMemcpyKind kind, cudaStream_t stream);

}  // namespace emulated_cuda

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = 0) {
  return emulated_cuda::copy_to_variable(&symbol, sizeof symbol, from, bytes, offset, kind, stream);
}

#endif
