#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

SCENARIO(an_ordinary_error_is_kept_until_it_is_taken) {
  EXPECT(cudaSetDevice(1) == cudaErrorInvalidDevice);
  EXPECT(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  OK(cudaDeviceSynchronize());
  EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
  OK(cudaGetLastError());
}

SCENARIO(a_fault_shows_at_the_next_wait_and_then_sticks) {
  float host, *value = holding<float>({1});
  stray_write();
  OK(cudaPeekAtLastError());
  EXPECT(cudaMemcpy(&host, value, 4, cudaMemcpyDefault) == cudaErrorIllegalAddress);
  EXPECT(cudaGetLastError() == cudaErrorIllegalAddress);
  OK(cudaGetLastError());
  EXPECT(cudaMalloc(&value, 4) == cudaErrorIllegalAddress);
  store<<<1, 1>>>(nullptr, 0, 1);
  EXPECT(cudaPeekAtLastError() == cudaErrorIllegalAddress);
}

SCENARIO(no_kernel_runs_after_a_fault) {
  float* pinned;
  OK(cudaMallocHost(&pinned, 4));
  *pinned = 0;
  stray_write();
  store<<<1, 1>>>(pinned, 0, 1);
  EXPECT(*pinned == 0);
}

SCENARIO(a_later_signal_handler_gets_host_crashes_only) {
  static volatile bool device_fault_was_reported;
  store<<<1, 1>>>(on_device<float>(1), 0, 1);
  signal(SIGSEGV, [](int) { _exit(device_fault_was_reported ? 0 : 1); });
  stray_write();
  device_fault_was_reported = cudaDeviceSynchronize() == cudaErrorIllegalAddress;
  *static_cast<volatile int*>(nullptr) = 0;
  exit(1);
}

static cudaError_t error_in_a_child() {
  if (fork() == 0) _exit(cudaFree(nullptr));
  int status;
  wait(&status);
  return cudaError_t(WEXITSTATUS(status));
}

SCENARIO(a_process_may_fork_until_its_first_call) {
  OK(error_in_a_child());
  OK(cudaFree(nullptr));
  EXPECT(error_in_a_child() == cudaErrorInitializationError);
}

DIRECTED_SCENARIO(count_devices) {
  int count;
  const cudaError_t error = cudaGetDeviceCount(&count);
  printf("%d, %s", count, cudaGetErrorString(error));
}
