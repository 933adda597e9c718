// The limits of each algorithm are NVIDIA's. Their order and their sizes are a model: the choice
// is always one that needs a workspace, if that fits, so that a program's handling of it is tried.
#include "algorithms.h"

#include <algorithm>
#include <vector>

#include "tensors.h"

using namespace emulated_cuda;

namespace {

enum Method { kImplicit, kLowered, kFourier, kWinograd, kNotImplemented };

// By the algorithms' numbers.
std::vector<Method> methods(Pass pass) {
  if (pass == Pass::kForward) {
    return {kImplicit, kLowered, kLowered,  kNotImplemented,
            kFourier,  kFourier, kWinograd, kWinograd};
  }
  if (pass == Pass::kBackwardFilter) {
    return {kImplicit, kLowered, kFourier, kLowered, kNotImplemented, kWinograd, kFourier};
  }
  return {kImplicit, kLowered, kFourier, kFourier, kWinograd, kWinograd};
}

struct Choice {
  int algorithm;
  size_t bytes;
};

// The best first. The last always fits.
std::vector<Choice> within(size_t limit, const Convolution& convolution, Pass pass) {
  const Choice lowered = {1, convolution.workspace_bytes(pass, 1)}, implicit = {0, 0};
  if (lowered.bytes > limit) return {implicit};
  return {lowered, implicit};
}

template <class Algorithm>
void choose(const Convolution& convolution, Pass pass, int preference, size_t limit,
            Algorithm* chosen) {
  const size_t limits[] = {0, size_t(-1), limit};
  require(chosen && 0 <= preference && preference < 3);
  *chosen = Algorithm(within(limits[preference], convolution, pass)[0].algorithm);
}

template <class Entry>
void list(const std::vector<Choice>& choices, int wanted, int* found, Entry* entries) {
  require(wanted > 0 && found && entries);
  *found = std::min<int>(wanted, choices.size());
  for (int i = 0; i < *found; ++i) {
    const auto algorithm = decltype(entries->algo)(choices[i].algorithm);
    entries[i] = {algorithm, CUDNN_STATUS_SUCCESS, float(i + 1), choices[i].bytes};
  }
}

// Trying the algorithms overwrites the result.
void spoil(const Layout& layout, void* result) {
  Dense rubbish(layout.shape);
  std::fill(rubbish.values.begin(), rubbish.values.end(), __builtin_nan(""));
  store(rubbish, layout, result);
}

}  // namespace

Convolution::Convolution(cudnnConvolutionDescriptor_t own, cudnnTensorDescriptor_t x_layout,
                         cudnnFilterDescriptor_t filter_layout, cudnnTensorDescriptor_t y_layout)
    : cudnnConvolutionStruct(described(own)),
      x(described(x_layout)),
      filter(described(filter_layout)),
      y(described(y_layout)) {
  require(x.type == filter.type && x.type == y.type);
  require(y.shape == convolved_shape(*this, x, filter));
  require(type == x.type, CUDNN_STATUS_NOT_SUPPORTED);
}

size_t Convolution::workspace_bytes(Pass pass, int algorithm) const {
  const std::vector<Method> all = methods(pass);
  require(0 <= algorithm && algorithm < int(all.size()));
  const Method method = all[algorithm];
  const bool dense = stride == Pair{1, 1} && dilation == Pair{1, 1};
  const bool three_by_three = filter.shape[2] == 3 && filter.shape[3] == 3;
  require(method <= kLowered || (method == kFourier && dense) ||
              (method == kWinograd && dense && three_by_three),
          CUDNN_STATUS_NOT_SUPPORTED);
  if (method == kImplicit) return 0;
  // The windows of one row of one picture.
  const size_t taps = size_t(filter.shape[1]) * filter.shape[2] * filter.shape[3];
  return taps * y.shape[3] * element_size(type);
}

#define DEFINE_CHOICE(Name, Short, A, B, C, x, filter, y)                                        \
  cudnnStatus_t cudnnGetConvolution##Name##Algorithm(                                            \
      cudnnHandle_t handle, cudnn##A##Descriptor_t a, cudnn##B##Descriptor_t b,                  \
      cudnnConvolutionDescriptor_t own, cudnn##C##Descriptor_t c,                                \
      cudnnConvolution##Short##Preference_t preference, size_t limit,                            \
      cudnnConvolution##Short##Algo_t* chosen) {                                                 \
    return host_call([&] {                                                                       \
      existing(handle);                                                                          \
      choose({own, x, filter, y}, Pass::k##Name, preference, limit, chosen);                     \
    });                                                                                          \
  }                                                                                              \
  cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(                                         \
      cudnnHandle_t handle, cudnn##A##Descriptor_t a, cudnn##B##Descriptor_t b,                  \
      cudnnConvolutionDescriptor_t own, cudnn##C##Descriptor_t c, int wanted, int* found,        \
      cudnnConvolution##Short##AlgoPerf_t* entries) {                                            \
    return host_call([&] {                                                                       \
      existing(handle);                                                                          \
      list(within(size_t(-1), {own, x, filter, y}, Pass::k##Name), wanted, found, entries);      \
    });                                                                                          \
  }                                                                                              \
  cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                                         \
      cudnnHandle_t handle, cudnn##A##Descriptor_t a, const void* a_data,                        \
      cudnn##B##Descriptor_t b, const void* b_data, cudnnConvolutionDescriptor_t own,            \
      cudnn##C##Descriptor_t c, void* result, int wanted, int* found,                            \
      cudnnConvolution##Short##AlgoPerf_t* entries, void* workspace, size_t bytes) {             \
    return device_call(handle, [&] {                                                             \
      const auto choices = within(workspace ? bytes : 0, {own, x, filter, y}, Pass::k##Name);    \
      list(choices, wanted, found, entries);                                                     \
      load(described(a), a_data);                                                                \
      load(described(b), b_data);                                                                \
      use_as_scratch(workspace, choices[0].bytes);                                               \
      spoil(described(c), result);                                                               \
    });                                                                                          \
  }                                                                                              \
  cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                                        \
      cudnnHandle_t handle, cudnn##A##Descriptor_t a, cudnn##B##Descriptor_t b,                  \
      cudnnConvolutionDescriptor_t own, cudnn##C##Descriptor_t c,                                \
      cudnnConvolution##Short##Algo_t algorithm, size_t* bytes) {                                \
    return host_call([&] {                                                                       \
      existing(handle);                                                                          \
      require(bytes);                                                                            \
      *bytes = Convolution(own, x, filter, y).workspace_bytes(Pass::k##Name, algorithm);         \
    });                                                                                          \
  }

DEFINE_CHOICE(Forward, Fwd, Tensor, Filter, Tensor, a, b, c)
DEFINE_CHOICE(BackwardFilter, BwdFilter, Tensor, Tensor, Filter, a, c, b)
DEFINE_CHOICE(BackwardData, BwdData, Filter, Tensor, Tensor, c, a, b)
