// The barrier of a warp.
#ifndef EMULATED_CUDA_ON_DEMAND_WARP_H_
#define EMULATED_CUDA_ON_DEMAND_WARP_H_

void __syncwarp(unsigned mask = ~0u);

#endif
