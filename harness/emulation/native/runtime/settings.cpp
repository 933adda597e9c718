#include "settings.h"

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <set>

#include "context.h"

namespace emulated_cuda {
namespace {

long read_number(const char* name, long fallback, long least, long most, bool* valid) {
  const char* text = getenv(name);
  if (!text) return fallback;
  char* end;
  const long value = strtol(text, &end, 10);
  if (end != text && !*end && least <= value && value <= most) return value;
  note("%s must be a whole number from %ld to %ld, not '%s'", name, least, most, text);
  *valid = false;
  return fallback;
}

// CUDA reads the list up to its first entry that is not a device, and refuses one with repeats.
int count_visible(long installed) {
  const char* list = getenv("CUDA_VISIBLE_DEVICES");
  if (!list) return installed;
  std::set<long> visible;
  for (char* end;; list = end + 1) {
    const long device = strtol(list, &end, 10);
    if (end == list || device < 0 || device >= installed) break;
    if (!visible.insert(device).second) return 0;
    if (*end != ',') break;
  }
  return visible.size();
}

}  // namespace

Settings read_settings() {
  bool valid = true;
  const long devices = read_number("EMULATED_CUDA_DEVICES", 1, 0, 64, &valid);
  const long mebibytes = read_number("EMULATED_CUDA_MEMORY_MIB", 4096, 1, 256 * 1024, &valid);
  const long host_access = read_number("EMULATED_CUDA_HOST_ACCESS", 0, 0, 1, &valid);
  const int cudnn_cuda = read_number("EMULATED_CUDNN_CUDA", CUDART_VERSION, 1000, 99990, &valid);
  const size_t alignment = read_number("EMULATED_CUDNN_ALIGNMENT", 4, 4, 256, &valid);
  return {valid, count_visible(devices), size_t(mebibytes) << 20, host_access == 1, cudnn_cuda,
          alignment};
}

}  // namespace emulated_cuda
