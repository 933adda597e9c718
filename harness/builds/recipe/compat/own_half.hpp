// The tree has classes named half and half2, so CUDA must not give those names to its own.
#ifndef CUDA_NO_HALF
#define CUDA_NO_HALF
#endif
