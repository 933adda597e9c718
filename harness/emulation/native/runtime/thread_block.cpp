// Threads run one after another on the caller's stack. The first to reach a barrier stays there
// and brings all the others up to it on fibers, so a kernel with no barrier needs no fibers.
#include "thread_block.h"

#include <device_functions.h>
#include <device_launch_parameters.h>
#include <on_demand/warp.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "context.h"
#include "fiber.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulated_cuda {
namespace {

ThreadBody body;
uint3 unstarted;  // the next thread to start

// How far a thread has come: the block's barriers that it has reached, then its warp's since.
using Progress = std::pair<size_t, size_t>;
constexpr Progress kEnd = {size_t(-1), 0};
Progress progress;  // of the running thread

struct WaitingThread {
  uint3 index;
  Progress progress;
  Fiber* fiber;
};

struct Barrier {
  std::vector<WaitingThread> waiting;
  std::deque<Fiber> fibers;  // kept for later blocks
};

void run_body() { body.call(body.closure); }

bool take_unstarted_thread() {
  if (unstarted.z == blockDim.z) return false;
  threadIdx = unstarted;
  progress = {};
  if (++unstarted.x < blockDim.x) return true;
  unstarted.x = 0;
  if (++unstarted.y < blockDim.y) return true;
  unstarted.y = 0;
  ++unstarted.z;
  return true;
}

// Runs the other threads until each has come as far as `goal`, or has ended. Those that are
// furthest behind go first, so none passes a barrier that another has yet to reach.
void advance_other_threads(Progress goal) {
  Barrier& barrier = lasting<Barrier>();
  std::vector<WaitingThread>& waiting = barrier.waiting;
  while (take_unstarted_thread()) {
    if (barrier.fibers.size() == waiting.size()) barrier.fibers.emplace_back(run_body);
    const uint3 index = threadIdx;
    Fiber* fiber = &barrier.fibers[waiting.size()];
    if (fiber->resume()) waiting.push_back({index, progress, fiber});
  }
  for (;;) {
    Progress least = goal;
    for (const WaitingThread& thread : waiting) least = std::min(least, thread.progress);
    if (least == goal) return;
    size_t still_waiting = 0;
    for (const WaitingThread thread : waiting) {
      threadIdx = thread.index;
      progress = thread.progress;
      if (progress == least && !thread.fiber->resume()) continue;
      waiting[still_waiting++] = {thread.index, progress, thread.fiber};
    }
    waiting.resize(still_waiting);
  }
}

void wait_at(Progress barrier) {
  progress = barrier;
  if (Fiber::inside_one()) return Fiber::pause();
  const uint3 own_index = threadIdx;
  advance_other_threads(barrier);
  threadIdx = own_index;
  progress = barrier;
}

}  // namespace

void run_block(ThreadBody thread_body) {
  body = thread_body;
  unstarted = {0, 0, 0};
  while (take_unstarted_thread()) run_body();
  advance_other_threads(kEnd);
}

}  // namespace emulated_cuda

using namespace emulated_cuda;

void __syncthreads() { wait_at({progress.first + 1, 0}); }

// It also waits for threads outside the mask, unless they have gone on to the block's barrier.
void __syncwarp(unsigned) { wait_at({progress.first, progress.second + 1}); }
