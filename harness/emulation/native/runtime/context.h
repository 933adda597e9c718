// The process's CUDA state, and the frame that every API call runs in.
#ifndef EMULATED_CUDA_RUNTIME_CONTEXT_H_
#define EMULATED_CUDA_RUNTIME_CONTEXT_H_

#include <driver_types.h>

#include <mutex>

#include "settings.h"

namespace emulated_cuda {

// State that is made at its first use, so that a process may fork until its first CUDA call. It
// is never destroyed, because programs call CUDA from the destructors of their own statics.
template <class T>
T& lasting() {
  static T* const instance = new T();
  return *instance;
}

constexpr cudaError_t kMisalignedAddress = cudaError_t(716);

class Context {
 public:
  Context();

  std::recursive_mutex mutex;
  const Settings settings;

  // Why no call can succeed in this process, or cudaSuccess.
  cudaError_t startup_error() const;

  // Device code failed. Work is asynchronous, so the host hears of it only when it next waits.
  // From then on every call fails in the same way: the error is sticky.
  void fail(cudaError_t error);
  bool failed() const { return failure_ != cudaSuccess; }
  cudaError_t wait_for_device();
  cudaError_t sticky_error() const { return failure_seen_ ? failure_ : cudaSuccess; }

 private:
  bool forked_ = false;
  cudaError_t failure_ = cudaSuccess;
  bool failure_seen_ = false;
};

inline Context& context() { return lasting<Context>(); }

// Each host thread has its own, as in CUDA.
int& current_device();
cudaError_t& last_error();

// How a call depends on the device's earlier work.
enum class Call {
  kQuery,     // not at all: it still answers after a failure
  kEnqueues,  // it fails once a failure has been seen
  kWaits,     // it sees a failure
};

// Runs `body` under the lock, unless an earlier error forbids it.
template <class Body>
cudaError_t guarded(Call call, Body body) {
  Context& state = context();
  // Before the lock: a forked child may have inherited it locked.
  if (cudaError_t error = state.startup_error()) return error;
  std::lock_guard<std::recursive_mutex> lock(state.mutex);
  if (call == Call::kWaits) state.wait_for_device();
  if (call != Call::kQuery && state.sticky_error()) return state.sticky_error();
  return body();
}

// A call of the runtime API, whose failure is also kept for cudaGetLastError.
template <class Body>
cudaError_t runtime_call(Call call, Body body) {
  const cudaError_t error = guarded(call, body);
  if (error != cudaSuccess) last_error() = error;
  return error;
}

// Tells the user, on standard error, what a real device would not: where things went wrong.
void note(const char* format, ...) __attribute__((format(printf, 1, 2)));

// Ends the process: going on would blame the program for a gap in the emulation.
[[noreturn]] void unsupported(const char* what, const char* file, int line);

}  // namespace emulated_cuda

#endif
