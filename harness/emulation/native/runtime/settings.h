// The emulated machine, as the environment describes it at the first CUDA call.
#ifndef EMULATED_CUDA_RUNTIME_SETTINGS_H_
#define EMULATED_CUDA_RUNTIME_SETTINGS_H_

#include <cstddef>

namespace emulated_cuda {

struct Settings {
  bool valid;           // false if a variable could not be read; the user has been told which
  int visible_devices;  // EMULATED_CUDA_DEVICES, narrowed by CUDA_VISIBLE_DEVICES
  size_t memory_bytes;  // EMULATED_CUDA_MEMORY_MIB, for each device
  bool host_access;     // EMULATED_CUDA_HOST_ACCESS: the host may dereference device pointers
  int cudnn_built_for;  // EMULATED_CUDNN_CUDA: a CUDA version, such as 10020
  size_t workspace_alignment;  // EMULATED_CUDNN_ALIGNMENT: the bytes that cuDNN's kernels load at once
};

Settings read_settings();

// The limits of every device since compute capability 3.0.
constexpr unsigned kMaxThreadsPerBlock = 1024;
constexpr unsigned kMaxBlock[3] = {1024, 1024, 64};
constexpr unsigned kMaxGrid[3] = {2147483647, 65535, 65535};
constexpr size_t kSharedBytesPerBlock = 48 * 1024;

}  // namespace emulated_cuda

#endif
