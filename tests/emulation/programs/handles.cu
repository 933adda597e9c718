#include <nvml.h>

#include "scenario.h"

SCENARIO(an_event_must_exist) {
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  OK(cudaEventRecord(event));
  OK(cudaEventDestroy(event));
  for (cudaEvent_t bad : {event, cudaEvent_t(nullptr), cudaEvent_t(&event)}) {
    EXPECT(cudaEventRecord(bad) == cudaErrorInvalidResourceHandle);
    EXPECT(cudaEventSynchronize(bad) == cudaErrorInvalidResourceHandle);
    EXPECT(cudaStreamWaitEvent(0, bad) == cudaErrorInvalidResourceHandle);
    EXPECT(cudaEventDestroy(bad) == cudaErrorInvalidResourceHandle);
  }
}

SCENARIO(only_recorded_events_have_a_time) {
  cudaEvent_t start, stop, untimed;
  float milliseconds = -1;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&stop));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  OK(cudaEventRecord(start));
  OK(cudaEventRecord(untimed));
  EXPECT(cudaEventElapsedTime(&milliseconds, start, stop) == cudaErrorInvalidResourceHandle);
  EXPECT(cudaEventElapsedTime(&milliseconds, start, untimed) == cudaErrorInvalidResourceHandle);
  OK(cudaEventRecord(stop));
  OK(cudaEventSynchronize(stop));
  OK(cudaEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds >= 0);
}

SCENARIO(a_stream_must_exist) {
  cudaStream_t stream;
  float host = 4, *value = on_device<float>(1);
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaMemcpyAsync(value, &host, 4, cudaMemcpyHostToDevice, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaStreamDestroy(stream));
  EXPECT(cudaStreamSynchronize(stream) == cudaErrorInvalidResourceHandle);
  EXPECT(cudaMemsetAsync(value, 0, 4, stream) == cudaErrorInvalidResourceHandle);
  cudaGetLastError();
  store<<<1, 1, 0, stream>>>(value, 0, 9);
  EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle && holds(value, {4}));
}

SCENARIO(nvml_finds_a_device_by_its_bus_while_it_is_initialised) {
  char bus[16];
  nvmlDevice_t device;
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  EXPECT(nvmlDeviceGetHandleByPciBusId(bus, &device) == NVML_ERROR_UNINITIALIZED);
  OK(nvmlInit());
  EXPECT(nvmlDeviceGetHandleByPciBusId("0000:7F:00.0", &device) == NVML_ERROR_NOT_FOUND);
  OK(nvmlDeviceGetHandleByPciBusId(bus, &device));
  OK(nvmlDeviceSetCpuAffinity(device));
  EXPECT(nvmlDeviceSetCpuAffinity(nullptr) == NVML_ERROR_INVALID_ARGUMENT);
  OK(nvmlShutdown());
  EXPECT(nvmlDeviceSetCpuAffinity(device) == NVML_ERROR_UNINITIALIZED);
}
