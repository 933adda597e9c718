// What Caffe's own tests and the parity checks do not ask of cuDNN. The numbers are worked by hand.
#include <cudnn.h>
#include <math.h>

#include <map>
#include <vector>

#include "scenario.h"

// The recipe's stand-ins for the calls that cuDNN 8 removed.
#undef CUDNN_MAJOR
#define CUDNN_MAJOR 8
#define USE_CUDNN
namespace since_8 {
static int listings;
template <class... Arguments>
cudnnStatus_t counted(Arguments... arguments) {
  return ++listings, cudnnGetConvolutionForwardAlgorithm_v7(arguments...);
}
#define cudnnGetConvolutionForwardAlgorithm_v7 counted
#include "cudnn_algorithms.hpp"
}

static const float kOne = 1, kTwo = 2, kZero = 0;
static const auto kNoWorkspace = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM;
static const auto kWithWorkspace = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

static cudnnHandle_t new_handle() {
  cudnnHandle_t handle;
  OK(cudnnCreate(&handle));
  return handle;
}

static cudnnTensorDescriptor_t tensor(int n, int c, int h, int w,
                                      cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW) {
  cudnnTensorDescriptor_t made;
  OK(cudnnCreateTensorDescriptor(&made));
  OK(cudnnSetTensor4dDescriptor(made, format, CUDNN_DATA_FLOAT, n, c, h, w));
  return made;
}

static bool is_near(const float* pointer, std::initializer_list<double> values) {
  for (double value : values) {
    if (!(fabs(fetch(pointer++) - value) < 1e-5)) return false;
  }
  return true;
}

// The filter [1 10] on the row [1 2 3].
struct Row {
  explicit Row(cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION, int dilation = 1)
      : y(tensor(1, 1, 1, 3 - dilation)) {
    OK(cudnnCreateFilterDescriptor(&filter));
    OK(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 1, 2));
    OK(cudnnCreateConvolutionDescriptor(&own));
    OK(cudnnSetConvolution2dDescriptor(own, 0, 0, 1, 1, 1, dilation, mode, CUDNN_DATA_FLOAT));
  }
  cudnnStatus_t forward(const float& alpha = kOne, const float& beta = kZero,
                        cudnnConvolutionFwdAlgo_t algorithm = kNoWorkspace, void* workspace = nullptr,
                        size_t bytes = 0) {
    return cudnnConvolutionForward(handle, &alpha, x, in, filter, taps, own, algorithm, workspace,
                                   bytes, &beta, y, out);
  }
  cudnnHandle_t handle = new_handle();
  cudnnTensorDescriptor_t x = tensor(1, 1, 1, 3), y;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t own;
  float *in = holding<float>({1, 2, 3}), *taps = holding<float>({1, 10});
  float* out = on_device<float>(2);  // NaN, which a beta of 0 must not read
};

SCENARIO(a_result_is_blended_by_alpha_and_beta) {
  Row row;
  OK(row.forward());
  EXPECT(holds(row.out, {21, 32}));
  OK(row.forward(kTwo, kOne));
  EXPECT(holds(row.out, {63, 96}));
}

SCENARIO(a_convolution_flips_and_dilates) {
  Row flipped(CUDNN_CONVOLUTION), dilated(CUDNN_CROSS_CORRELATION, 2);
  OK(flipped.forward());
  EXPECT(holds(flipped.out, {12, 23}));
  OK(dilated.forward());
  EXPECT(holds(dilated.out, {31}));
}

SCENARIO(a_workspace_must_be_large_enough_and_is_overwritten) {
  Row row;
  size_t bytes;
  OK(cudnnGetConvolutionForwardWorkspaceSize(row.handle, row.x, row.filter, row.own, row.y,
                                             kWithWorkspace, &bytes));
  float* workspace = on_device<float>(bytes / 4);
  OK(cudaMemset(workspace, 0, bytes));
  EXPECT(row.forward(kOne, kZero, kWithWorkspace, workspace, bytes - 1) == CUDNN_STATUS_BAD_PARAM);
  OK(row.forward(kOne, kZero, kWithWorkspace, workspace, bytes));
  EXPECT(holds(row.out, {21, 32}) && isnan(fetch(workspace)));
  OK(row.forward(kOne, kZero, kWithWorkspace, workspace + 1, bytes));
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  EXPECT(row.forward() == CUDNN_STATUS_EXECUTION_FAILED);
}

SCENARIO(an_algorithm_is_chosen_within_its_limit_before_cudnn_8_and_since) {
  Row row;
  for (size_t limit : {0, 1 << 20}) {
    cudnnConvolutionFwdAlgo_t before, since;
    OK(cudnnGetConvolutionForwardAlgorithm(row.handle, row.x, row.filter, row.own, row.y,
                                           CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT, limit,
                                           &before));
    OK(since_8::cudnnGetConvolutionForwardAlgorithm(
        row.handle, row.x, row.filter, row.own, row.y,
        since_8::CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT, limit, &since));
    EXPECT(before == since && since == (limit ? kWithWorkspace : kNoWorkspace));
  }
  EXPECT(row.forward(kOne, kZero, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD) == CUDNN_STATUS_NOT_SUPPORTED);
}

SCENARIO(algorithms_are_listed_again_only_for_another_shape) {
  Row row;
  const auto listings_after_asking = [&] {
    cudnnConvolutionFwdAlgo_t chosen;
    OK(since_8::cudnnGetConvolutionForwardAlgorithm(row.handle, row.x, row.filter, row.own, row.y,
                                                    since_8::CUDNN_CONVOLUTION_FWD_PREFER_FASTEST,
                                                    0, &chosen));
    EXPECT(chosen == kWithWorkspace);
    return since_8::listings;
  };
  EXPECT(listings_after_asking() == 1 && listings_after_asking() == 1);
  row.x = tensor(2, 1, 1, 3), row.y = tensor(2, 1, 1, 2);
  EXPECT(listings_after_asking() == 2);
}

SCENARIO(a_tensor_larger_than_its_memory_fails_the_device) {
  Row row;
  row.in = on_device<float>(2);
  OK(row.forward());
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(destroyed_handles_and_descriptors_are_refused) {
  Row first, second;
  OK(cudnnDestroy(first.handle));
  OK(cudnnDestroyFilterDescriptor(second.filter));
  EXPECT(first.forward() == CUDNN_STATUS_BAD_PARAM && second.forward() == CUDNN_STATUS_BAD_PARAM);
}

SCENARIO(tensors_are_added_by_broadcasting_in_any_layout) {
  float* sum = holding<float>({1, 2, 3, 4});
  OK(cudnnAddTensor(new_handle(), &kTwo, tensor(1, 2, 1, 1), holding<float>({10, 20}), &kOne,
                    tensor(1, 2, 1, 2, CUDNN_TENSOR_NHWC), sum));
  EXPECT(holds(sum, {21, 42, 23, 44}));
}

SCENARIO(padding_counts_in_one_mean_and_not_in_the_other) {
  cudnnPoolingDescriptor_t pooling;
  OK(cudnnCreatePoolingDescriptor(&pooling));
  float *in = holding<float>({2, 4, 9}), *out = on_device<float>(2);
  const auto mean = [&](cudnnPoolingMode_t mode) {
    OK(cudnnSetPooling2dDescriptor(pooling, mode, CUDNN_PROPAGATE_NAN, 1, 3, 0, 1, 1, 3));
    OK(cudnnPoolingForward(new_handle(), pooling, &kOne, tensor(1, 1, 1, 3), in, &kZero,
                           tensor(1, 1, 1, 2), out));
    return out;
  };
  EXPECT(holds(mean(CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING), {2, 4.5}));
  EXPECT(holds(mean(CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING), {3, 9}));
}

SCENARIO(clipped_relu_and_elu_have_their_values_and_slopes) {
  cudnnActivationDescriptor_t activation;
  OK(cudnnCreateActivationDescriptor(&activation));
  const auto row = tensor(1, 1, 1, 3);
  float *x = holding<float>({-1, 1, 3}), *dy = holding<float>({5, 5, 5});
  float *y = on_device<float>(3), *dx = on_device<float>(3);
  const auto both_passes = [&](cudnnActivationMode_t mode) {
    const cudnnHandle_t h = new_handle();
    OK(cudnnSetActivationDescriptor(activation, mode, CUDNN_PROPAGATE_NAN, 2));
    OK(cudnnActivationForward(h, activation, &kOne, row, x, &kZero, row, y));
    OK(cudnnActivationBackward(h, activation, &kOne, row, y, row, dy, row, x, &kZero, row, dx));
  };
  both_passes(CUDNN_ACTIVATION_CLIPPED_RELU);
  EXPECT(holds(y, {0, 1, 2}) && holds(dx, {0, 5, 0}));
  both_passes(CUDNN_ACTIVATION_ELU);
  EXPECT(is_near(y, {2 / M_E - 2, 1, 3}) && is_near(dx, {10 / M_E, 5, 5}));
}

SCENARIO(log_softmax_over_a_whole_sample) {
  const cudnnHandle_t h = new_handle();
  const auto row = tensor(1, 1, 1, 2);
  float *y = holding<float>({0, logf(3)}), *dx = holding<float>({1, 1});
  const auto whole = CUDNN_SOFTMAX_MODE_INSTANCE;
  OK(cudnnSoftmaxForward(h, CUDNN_SOFTMAX_LOG, whole, &kOne, row, y, &kZero, row, y));
  OK(cudnnSoftmaxBackward(h, CUDNN_SOFTMAX_LOG, whole, &kOne, row, y, row, dx, &kZero, row, dx));
  EXPECT(is_near(y, {log(0.25), log(0.75)}) && is_near(dx, {0.5, -0.5}));
}

SCENARIO(batch_normalization_trains_and_infers) {
  const cudnnHandle_t h = new_handle();
  const auto batch = tensor(3, 1, 1, 1), one = tensor(1, 1, 1, 1);
  const auto mode = CUDNN_BATCHNORM_SPATIAL;
  float *x = holding<float>({1, 4, 7}), *y = on_device<float>(3);  // mean 4, variance 6
  float *scale = holding<float>({6}), *bias = holding<float>({1});
  float *mean = holding<float>({0}), *variance = holding<float>({3});
  OK(cudnnBatchNormalizationForwardTraining(h, mode, &kOne, &kZero, batch, x, batch, y, one, scale,
                                            bias, 0.5, mean, variance, 3, nullptr, nullptr));
  EXPECT(is_near(y, {-5, 1, 7}) && is_near(mean, {2}) && is_near(variance, {(3 + 9) / 2}));
  OK(cudnnBatchNormalizationForwardInference(h, mode, &kOne, &kZero, batch, x, batch, y, one, scale,
                                             bias, mean, variance, 3));
  EXPECT(is_near(y, {-1, 5, 11}));
  float *dx = holding<float>({0, 0, 3}), *dscale = holding<float>({10}), *dbias = holding<float>({10});
  OK(cudnnBatchNormalizationBackward(h, mode, &kOne, &kZero, &kOne, &kOne, batch, x, batch, dx, batch,
                                     dx, one, scale, dscale, dbias, 3, nullptr, nullptr));
  EXPECT(is_near(dx, {0, -2, 2}) && is_near(dscale, {13}) && is_near(dbias, {13}));
}

DIRECTED_SCENARIO(two_small_devices_and_their_handles) {
  Row row;
  cudnnHandle_t another;
  EXPECT(cudnnCreate(&another) == CUDNN_STATUS_INTERNAL_ERROR);
  OK(cudaSetDevice(1));
  EXPECT(row.forward() == CUDNN_STATUS_EXECUTION_FAILED);
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  EXPECT(cudnnSetStream(row.handle, stream) == CUDNN_STATUS_MAPPING_ERROR);
  OK(cudaSetDevice(0));
  OK(cudnnDestroy(row.handle));
  OK(cudnnCreate(&another));
}

DIRECTED_SCENARIO(create_a_cudnn_handle) {
  cudnnHandle_t handle;
  printf("%zu %s", cudnnGetCudartVersion(), cudnnGetErrorString(cudnnCreate(&handle)));
}
