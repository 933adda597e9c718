// What nvcc makes visible in a .cu file before its first line.
#include "../cuda_runtime.h"
#include "../device_functions.h"
#include "../device_launch_parameters.h"
#include "../math_functions.h"
#include "kernels.h"
#include "launch.h"

// nvcc keeps a symbol for each kernel that a file instantiates, and other files may launch it.
#undef __global__
#define __global__ __attribute__((used, noinline))
