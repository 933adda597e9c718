#include "streams.h"

#include <cuda_runtime_api.h>
#include <on_demand/runtime.h>

#include "handles.h"

using namespace emulated_cuda;

struct CUstream_st {
  int device;
};
using Streams = Handles<CUstream_st>;

int emulated_cuda::device_of(cudaStream_t stream) {
  if (uintptr_t(stream) <= 1) return current_device();  // null, or cudaStreamLegacy
  const CUstream_st* found = Streams::find(stream);
  return found ? found->device : -1;
}

bool emulated_cuda::stream_exists(cudaStream_t stream) { return device_of(stream) >= 0; }

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!stream || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *stream = Streams::create({current_device()});
    return cudaSuccess;
  });
}

// The answer of a device that has no priorities. CUDA moves any other into the range.
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return runtime_call(Call::kEnqueues, [&] {
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(Call::kEnqueues, [&] {
    return Streams::destroy(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call(Call::kWaits, [&] {
    return stream_exists(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}
