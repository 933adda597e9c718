// The runtime API's allocation, copying and filling.
#include <cuda_runtime_api.h>
#include <on_demand/runtime.h>

#include <cstdlib>
#include <cstring>

#include "address_space.h"
#include "streams.h"

using namespace emulated_cuda;

namespace {

// Where the bytes of one side of a copy are, or null if they are not all there.
void* locate(const void* pointer, size_t bytes) {
  const AddressSpace& space = address_space();
  if (!space.is_device_pointer(pointer)) return const_cast<void*>(pointer);
  return space.allocations().holding(pointer, bytes) ? space.storage(pointer) : nullptr;
}

// Pinned memory may stand on either side, because the host and the device both reach it.
bool is_on_side(const void* pointer, bool device) {
  AddressSpace& space = address_space();
  return space.is_device_pointer(pointer) == device || space.pinned().holding(pointer, 1);
}

cudaError_t copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) {
    return cudaErrorInvalidMemcpyDirection;
  }
  if (bytes == 0) return cudaSuccess;
  if (kind != cudaMemcpyDefault) {
    const bool both = kind == cudaMemcpyDeviceToDevice;
    if (!is_on_side(to, both || kind == cudaMemcpyHostToDevice) ||
        !is_on_side(from, both || kind == cudaMemcpyDeviceToHost)) {
      return cudaErrorInvalidValue;
    }
  }
  void* destination = locate(to, bytes);
  const void* source = locate(from, bytes);
  if (!destination || !source) return cudaErrorInvalidValue;
  if (!context().failed()) memmove(destination, source, bytes);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!pointer) return cudaErrorInvalidValue;
    *pointer = bytes ? address_space().allocate(bytes, current_device()) : nullptr;
    return *pointer || !bytes ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call(Call::kWaits, [&] {
    return !pointer || address_space().release(pointer) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

// With unified addresses, all pinned memory is portable and mapped, whatever the flags.
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  constexpr unsigned known = cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  return runtime_call(Call::kEnqueues, [&] {
    if (!pointer || flags & ~known) return cudaErrorInvalidValue;
    *pointer = nullptr;
    if (bytes == 0) return cudaSuccess;
    if (posix_memalign(pointer, 256, bytes) != 0) return cudaErrorMemoryAllocation;
    const auto start = reinterpret_cast<uintptr_t>(*pointer);
    address_space().pinned()[start] = {start, bytes, current_device()};
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!on_device || flags || !address_space().pinned().holding(on_host, 1)) {
      return cudaErrorInvalidValue;
    }
    *on_device = on_host;
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return runtime_call(Call::kWaits, [&] {
    if (pointer && !address_space().pinned().erase(reinterpret_cast<uintptr_t>(pointer))) {
      return cudaErrorInvalidValue;
    }
    free(pointer);
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!free_bytes || !total_bytes) return cudaErrorInvalidValue;
    *total_bytes = context().settings.memory_bytes;
    *free_bytes = *total_bytes - address_space().bytes_in_use(current_device());
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call(Call::kQuery, [&] {
    const Allocation* pinned = address_space().pinned().holding(pointer, 1);
    const Allocation* found = pinned ? pinned : address_space().allocations().holding(pointer, 1);
    if (!attributes || !found) return cudaErrorInvalidValue;
    void* address = const_cast<void*>(pointer);
    const cudaMemoryType type = pinned ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    *attributes = {type, type, found->device, address, pinned ? address : nullptr};
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return runtime_call(Call::kWaits, [&] { return copy(to, from, bytes, kind); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return runtime_call(Call::kEnqueues, [&] {
    return stream_exists(stream) ? copy(to, from, bytes, kind) : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t emulated_cuda::copy_to_variable(const void* variable, size_t size, const void* from,
                                            size_t bytes, size_t offset, cudaMemcpyKind kind,
                                            cudaStream_t stream) {
  return runtime_call(Call::kEnqueues, [&] {
    if (offset > size || bytes > size - offset) return cudaErrorInvalidValue;
    switch (kind) {
      case cudaMemcpyHostToDevice: kind = cudaMemcpyHostToHost; break;
      case cudaMemcpyDeviceToDevice: kind = cudaMemcpyDeviceToHost; break;
      case cudaMemcpyDefault: break;
      default: return cudaErrorInvalidMemcpyDirection;
    }
    return cudaMemcpyAsync((char*)variable + offset, from, bytes, kind, stream);
  });
}

cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return cudaMemsetAsync(pointer, value, bytes);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call(Call::kEnqueues, [&] {
    if (!stream_exists(stream)) return cudaErrorInvalidResourceHandle;
    if (bytes == 0) return cudaSuccess;
    void* destination = is_on_side(pointer, true) ? locate(pointer, bytes) : nullptr;
    if (!destination) return cudaErrorInvalidValue;
    memset(destination, value, bytes);
    return cudaSuccess;
  });
}
