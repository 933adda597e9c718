// The part of NVML that finds a device and binds a thread to the processors nearest to it.
#ifndef EMULATED_CUDA_NVML_H_
#define EMULATED_CUDA_NVML_H_

enum nvmlReturn_t {
  NVML_SUCCESS = 0,
  NVML_ERROR_UNINITIALIZED = 1,
  NVML_ERROR_INVALID_ARGUMENT = 2,
  NVML_ERROR_NOT_FOUND = 6,
};

typedef struct nvmlDevice_st* nvmlDevice_t;

extern "C" {

nvmlReturn_t nvmlInit();
nvmlReturn_t nvmlShutdown();
nvmlReturn_t nvmlDeviceGetCount(unsigned* count);
nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* bus_id, nvmlDevice_t* device);
nvmlReturn_t nvmlDeviceSetCpuAffinity(nvmlDevice_t device);

}  // extern "C"

#endif
