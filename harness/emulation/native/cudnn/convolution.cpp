// Convolutions and their biases, straight from the definition: no lowering to a matrix, as Caffe's.
#pragma GCC optimize("O3")  // most of a net's time is spent here, whatever the build's level

#include "algorithms.h"
#include "tensors.h"

using namespace emulated_cuda;

namespace {

// The filter as (rows, outputs, columns, inputs), so that in a Dense its outputs are adjacent.
Layout by_tap(const Layout& filter) {
  const auto reordered = [](Shape s) { return Shape{s[2], s[0], s[3], s[1]}; };
  return {filter.type, reordered(filter.shape), reordered(filter.steps)};
}

// Visits each input element with each filter tap that meets it. `weights` and `outputs` are the
// runs, one element for each output channel, that the pair connects.
template <class Visit>
void for_each_meeting(const Convolution& own, Dense& x, Dense& filter, Dense& y, Visit visit) {
  const int rows = own.filter.shape[2], columns = own.filter.shape[3];
  const bool flipped = own.mode == CUDNN_CONVOLUTION;
  for_each_place({y.shape[0], 1, y.shape[2], y.shape[3]}, [&](Shape out) {
    for_each_place({1, 1, rows, columns}, [&](Shape tap) {
      const int h = out[2] * own.stride[0] - own.pad[0] + tap[2] * own.dilation[0];
      const int w = out[3] * own.stride[1] - own.pad[1] + tap[3] * own.dilation[1];
      if (h < 0 || h >= x.shape[2] || w < 0 || w >= x.shape[3]) return;
      const int row = flipped ? rows - 1 - tap[2] : tap[2];
      const int column = flipped ? columns - 1 - tap[3] : tap[3];
      double *inputs = &x[{out[0], 0, h, w}], *weights = &filter[{row, 0, column, 0}];
      double* outputs = &y[out];
      const int count = y.shape[1];
      for (int c = 0; c < x.shape[1]; ++c) visit(inputs[c], weights + c * count, outputs, count);
    });
  });
}

void take_workspace(const Convolution& own, Pass pass, int algorithm, void* place, size_t bytes) {
  const size_t needed = own.workspace_bytes(pass, algorithm);
  require(bytes >= needed);
  if (needed && reinterpret_cast<size_t>(place) % context().settings.workspace_alignment) {
    context().fail(kMisalignedAddress);
    throw DeviceFailed();
  }
  use_as_scratch(place, needed);
}

void add_scaled(double factor, const double* __restrict from, double* __restrict to, int count) {
  for (int k = 0; k < count; ++k) to[k] += factor * from[k];
}

}  // namespace

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, EMULATED_CUDNN_IN(x),
                                      cudnnFilterDescriptor_t filter_layout, const void* filter,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      size_t bytes, const void* beta, EMULATED_CUDNN_OUT(y)) {
  return device_call(handle, [&] {
    const Convolution own(convolution, x_layout, filter_layout, y_layout);
    take_workspace(own, Pass::kForward, algorithm, workspace, bytes);
    Dense in = load(own.x, x), taps = load(by_tap(own.filter), filter), out(own.y.shape);
    for_each_meeting(own, in, taps, out, [](double input, double* weights, double* outputs, int n) {
      add_scaled(input, weights, outputs, n);
    });
    blend(out, own.y, y, alpha, beta);
  });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                             EMULATED_CUDNN_IN(x), EMULATED_CUDNN_IN(dy),
                                             cudnnConvolutionDescriptor_t convolution,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void* workspace, size_t bytes, const void* beta,
                                             cudnnFilterDescriptor_t filter_layout, void* dfilter) {
  return device_call(handle, [&] {
    const Convolution own(convolution, x_layout, filter_layout, dy_layout);
    take_workspace(own, Pass::kBackwardFilter, algorithm, workspace, bytes);
    Dense in = load(own.x, x), taps(by_tap(own.filter).shape), out = load(own.y, dy);
    for_each_meeting(own, in, taps, out, [](double input, double* weights, double* outputs, int n) {
      add_scaled(input, outputs, weights, n);
    });
    blend(taps, by_tap(own.filter), dfilter, alpha, beta);
  });
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t filter_layout,
                                           const void* filter, EMULATED_CUDNN_IN(dy),
                                           cudnnConvolutionDescriptor_t convolution,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           size_t bytes, const void* beta, EMULATED_CUDNN_OUT(dx)) {
  return device_call(handle, [&] {
    const Convolution own(convolution, dx_layout, filter_layout, dy_layout);
    take_workspace(own, Pass::kBackwardData, algorithm, workspace, bytes);
    Dense in(own.x.shape), taps = load(by_tap(own.filter), filter), out = load(own.y, dy);
    for_each_meeting(own, in, taps, out, [](double& input, double* weights, double* outputs, int n) {
      double sum = 0;
      for (int k = 0; k < n; ++k) sum += weights[k] * outputs[k];
      input += sum;
    });
    blend(in, own.x, dx, alpha, beta);
  });
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* alpha, EMULATED_CUDNN_IN(a),
                             const void* beta, EMULATED_CUDNN_OUT(c)) {
  return device_call(handle, [&] {
    const Layout &from = described(a_layout), &to = described(c_layout);
    require(from.type == to.type);
    for (int axis = 0; axis < 4; ++axis) {
      require(from.shape[axis] == 1 || from.shape[axis] == to.shape[axis]);
    }
    Dense addend = load(from, a), spread(to.shape);
    for_each_place(to.shape, [&](Shape at) { spread[at] = addend.shared(at); });
    blend(spread, to, c, alpha, beta);
  });
}

cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha,
                                           EMULATED_CUDNN_IN(dy), const void* beta,
                                           EMULATED_CUDNN_OUT(db)) {
  return device_call(handle, [&] {
    const Layout &from = described(dy_layout), &to = described(db_layout);
    require(from.type == to.type && to.shape == Shape{1, from.shape[1], 1, 1});
    Dense gradient = load(from, dy), sums(to.shape);
    for_each_place(from.shape, [&](Shape at) { sums.shared(at) += gradient[at]; });
    blend(sums, to, db, alpha, beta);
  });
}
