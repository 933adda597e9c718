// The runtime API's events.
#include <cuda_runtime_api.h>

#include <chrono>

#include "handles.h"
#include "streams.h"

using namespace emulated_cuda;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  int device;
  bool keeps_time;
  bool has_time;
  Clock::time_point time;
};
using Events = Handles<CUevent_st>;

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming)) {
      return cudaErrorInvalidValue;
    }
    *event = Events::create({current_device(), !(flags & cudaEventDisableTiming), false, {}});
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(Call::kEnqueues, [&] {
    return Events::destroy(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call(Call::kEnqueues, [&] {
    CUevent_st* found = Events::find(event);
    if (!found || found->device != device_of(stream)) return cudaErrorInvalidResourceHandle;
    found->has_time = found->keeps_time;
    found->time = Clock::now();
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call(Call::kWaits, [&] {
    return Events::find(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!stream_exists(stream) || !Events::find(event)) return cudaErrorInvalidResourceHandle;
    return flags == 0 ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!milliseconds) return cudaErrorInvalidValue;
    const CUevent_st *from = Events::find(start), *to = Events::find(stop);
    if (!from || !to || !from->has_time || !to->has_time || from->device != to->device) {
      return cudaErrorInvalidResourceHandle;
    }
    *milliseconds = std::chrono::duration<float, std::milli>(to->time - from->time).count();
    return cudaSuccess;
  });
}

// Work is done as it is enqueued, so an event is never still to come.
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
