// Types and error codes of the emulated CUDA runtime. The numbers are those of CUDA 10.1 and later.
#ifndef EMULATED_CUDA_DRIVER_TYPES_H_
#define EMULATED_CUDA_DRIVER_TYPES_H_

#include <stddef.h>

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorCudartUnloading = 4,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidMemcpyDirection = 21,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorPeerAccessUnsupported = 217,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorPeerAccessNotEnabled = 705,
  cudaErrorLaunchFailure = 719,
};
typedef cudaError cudaError_t;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost = 0,
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost = 2,
  cudaMemcpyDeviceToDevice = 3,
  cudaMemcpyDefault = 4,
};

typedef struct CUevent_st* cudaEvent_t;
typedef struct CUstream_st* cudaStream_t;

// Macros, as in CUDA: Caffe passes cudaStreamDefault where a stream is expected.
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2

struct cudaDeviceProp {
  char name[256];
  int major, minor;
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, memPitch, textureAlignment;
  int regsPerBlock, warpSize, multiProcessorCount, clockRate;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int deviceOverlap, kernelExecTimeoutEnabled, unifiedAddressing, integrated;
  int isMultiGpuBoard, multiGpuBoardGroupID;
};

enum cudaMemoryType { cudaMemoryTypeHost = 1, cudaMemoryTypeDevice = 2 };

struct cudaPointerAttributes {
  cudaMemoryType memoryType, type;  // its names before CUDA 10, and since
  int device;
  void* devicePointer;
  void* hostPointer;
};

#endif
