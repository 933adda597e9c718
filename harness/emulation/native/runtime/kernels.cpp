#include <emulated_cuda/kernels.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "context.h"

namespace emulated_cuda {

struct Kernel {
  std::string line;
  bool launched;
};

// By line, so that a template's float and double forms are one kernel.
using Kernels = std::map<std::string, Kernel>;

Kernel* register_kernel(const char* file, const char* name) {
  const std::string line = std::string(file) + " " + name + "\n";
  return &lasting<Kernels>().emplace(line, Kernel{line, false}).first->second;
}

void record_launch(Kernel* kernel) {
  if (!kernel || kernel->launched) return;  // null while other statics are being made
  kernel->launched = true;
  const char* path = getenv("EMULATED_CUDA_KERNEL_LOG");
  if (FILE* log = path ? fopen(path, "a") : nullptr) {
    fputs(kernel->line.c_str(), log);
    fclose(log);
  }
}

}  // namespace emulated_cuda

const char* emulated_cuda_kernels() {
  using namespace emulated_cuda;
  static std::string lines;
  lines.clear();
  for (const auto& entry : lasting<Kernels>()) lines += entry.first;
  return lines.c_str();
}
