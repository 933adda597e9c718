// The list of a program's kernels, and a record of those that ran.
#ifndef EMULATED_CUDA_KERNELS_H_
#define EMULATED_CUDA_KERNELS_H_

// One line for each kernel that is loaded: "FILE NAME".
extern "C" const char* emulated_cuda_kernels();

namespace emulated_cuda {

struct Kernel;

Kernel* register_kernel(const char* file, const char* name);

// The first time, appends the kernel's line to the file that EMULATED_CUDA_KERNEL_LOG names.
void record_launch(Kernel* kernel);

// A template's static member is made when the library loads, whether or not the kernel runs.
template <class Tag>
struct Registered {
  static Kernel* const kernel;
};
template <class Tag>
Kernel* const Registered<Tag>::kernel = Tag::add();

}  // namespace emulated_cuda

// The translation puts this first in each kernel's body.
#define EMULATED_CUDA_KERNEL                                                   \
  static const char* const emulated_cuda_name = __func__;                      \
  struct EmulatedCudaTag {                                                     \
    static ::emulated_cuda::Kernel* add() {                                    \
      return ::emulated_cuda::register_kernel(__FILE__, emulated_cuda_name);   \
    }                                                                          \
  };                                                                           \
  if (!threadIdx.x) {                                                          \
    ::emulated_cuda::record_launch(::emulated_cuda::Registered<EmulatedCudaTag>::kernel); \
  }

#endif
