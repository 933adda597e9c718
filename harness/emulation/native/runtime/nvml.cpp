// NVML, which here lists the devices that CUDA does.
#include <nvml.h>
#include <on_demand/runtime.h>
#include <strings.h>

#include <atomic>
#include <cstdint>

#include "context.h"

using namespace emulated_cuda;

static std::atomic<int> users;  // each nvmlInit needs its nvmlShutdown

static unsigned device_count() { return context().settings.visible_devices; }

nvmlReturn_t nvmlInit() {
  ++users;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  if (!users) return NVML_ERROR_UNINITIALIZED;
  --users;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount(unsigned* count) {
  if (!users) return NVML_ERROR_UNINITIALIZED;
  if (!count) return NVML_ERROR_INVALID_ARGUMENT;
  *count = device_count();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device) {
  if (!users) return NVML_ERROR_UNINITIALIZED;
  if (!device || index >= device_count()) return NVML_ERROR_INVALID_ARGUMENT;
  *device = reinterpret_cast<nvmlDevice_t>(uintptr_t(index) + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* bus_id, nvmlDevice_t* device) {
  if (!users) return NVML_ERROR_UNINITIALIZED;
  if (!bus_id) return NVML_ERROR_INVALID_ARGUMENT;
  for (unsigned index = 0; index < device_count(); ++index) {
    char own[16];
    if (!cudaDeviceGetPCIBusId(own, sizeof own, index) && !strcasecmp(own, bus_id)) {
      return nvmlDeviceGetHandleByIndex(index, device);
    }
  }
  return NVML_ERROR_NOT_FOUND;
}

// Every processor is as near to an emulated device as any other, so the thread stays free.
nvmlReturn_t nvmlDeviceSetCpuAffinity(nvmlDevice_t device) {
  if (!users) return NVML_ERROR_UNINITIALIZED;
  return uintptr_t(device) - 1 < device_count() ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}
