// The runtime API's device management.
#include <cuda_runtime_api.h>
#include <on_demand/runtime.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "context.h"

using namespace emulated_cuda;

static bool exists(int device) {
  return 0 <= device && device < context().settings.visible_devices;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  if (!version) return cudaErrorInvalidValue;
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  if (count) *count = 0;
  return runtime_call(Call::kQuery, [&] {
    if (!count) return cudaErrorInvalidValue;
    *count = context().settings.visible_devices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(Call::kQuery, [&] {
    if (!device) return cudaErrorInvalidValue;
    *device = current_device();
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(Call::kQuery, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    current_device() = device;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_call(Call::kQuery, [&] {
    if (!properties) return cudaErrorInvalidValue;
    if (!exists(device)) return cudaErrorInvalidDevice;
    *properties = {};
    strcpy(properties->name, "Emulated GPU");
    properties->major = 6;
    properties->totalGlobalMem = context().settings.memory_bytes;
    properties->totalConstMem = 64 * 1024;
    properties->sharedMemPerBlock = kSharedBytesPerBlock;
    properties->memPitch = INT_MAX;
    properties->warpSize = 32;
    properties->multiProcessorCount = 1;
    properties->unifiedAddressing = 1;
    properties->maxThreadsPerBlock = kMaxThreadsPerBlock;
    for (int axis = 0; axis < 3; ++axis) {
      properties->maxThreadsDim[axis] = kMaxBlock[axis];
      properties->maxGridSize[axis] = kMaxGrid[axis];
    }
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* bus_id, int length, int device) {
  return runtime_call(Call::kQuery, [&] {
    if (!bus_id || length <= 0) return cudaErrorInvalidValue;
    if (!exists(device)) return cudaErrorInvalidDevice;
    snprintf(bus_id, length, "0000:%02X:00.0", device + 1);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call(Call::kWaits, [] { return cudaSuccess; });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

// No device reaches another's memory, as on a machine whose cards are on separate buses.
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return runtime_call(Call::kQuery, [&] {
    if (!can) return cudaErrorInvalidValue;
    *can = 0;
    return exists(device) && exists(peer) ? cudaSuccess : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return runtime_call(Call::kEnqueues, [&] {
    const bool another = exists(peer) && peer != current_device();
    return another ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return runtime_call(Call::kEnqueues, [&] {
    return exists(peer) ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice;
  });
}
