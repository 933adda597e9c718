// The three calls that choose a convolution's algorithm within a workspace limit. cuDNN 8 removed
// them, and kept those that list the algorithms, fastest first.
#if defined(USE_CUDNN) && !defined(COMPAT_CUDNN_ALGORITHMS_HPP_)
#define COMPAT_CUDNN_ALGORITHMS_HPP_

#include <cudnn.h>

#if CUDNN_MAJOR >= 8

#include <map>
#include <vector>

inline void compat_cudnn_describe(cudnnFilterDescriptor_t, std::vector<size_t>*) {}
inline void compat_cudnn_describe(cudnnTensorDescriptor_t tensor, std::vector<size_t>* question) {
  cudnnDataType_t type;
  int n[8] = {0};
  cudnnGetTensor4dDescriptor(tensor, &type, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7);
  question->insert(question->end(), n, n + 8);
}

// Caffe asks before every forward pass, and listing is slow, so each layer's last answer is kept.
// The list's own figure for memory can be another kind of arithmetic's, so it is asked again.
#define COMPAT_CUDNN_CHOICE(Pass, Short, SHORT, First, Second, Last)                             \
  enum cudnnConvolution##Short##Preference_t {                                                   \
    CUDNN_CONVOLUTION_##SHORT##_NO_WORKSPACE,                                                    \
    CUDNN_CONVOLUTION_##SHORT##_PREFER_FASTEST,                                                  \
    CUDNN_CONVOLUTION_##SHORT##_SPECIFY_WORKSPACE_LIMIT                                          \
  };                                                                                             \
  inline cudnnStatus_t cudnnGetConvolution##Pass##Algorithm(                                     \
      cudnnHandle_t handle, cudnn##First##Descriptor_t a, cudnn##Second##Descriptor_t b,         \
      cudnnConvolutionDescriptor_t convolution, cudnn##Last##Descriptor_t c,                     \
      cudnnConvolution##Short##Preference_t preference, size_t limit,                            \
      cudnnConvolution##Short##Algo_t* chosen) {                                                 \
    if (preference == CUDNN_CONVOLUTION_##SHORT##_NO_WORKSPACE) limit = 0;                       \
    if (preference == CUDNN_CONVOLUTION_##SHORT##_PREFER_FASTEST) limit = size_t(-1);            \
    const auto fits = [&](cudnnConvolution##Short##Algo_t algorithm) {                           \
      size_t bytes;                                                                              \
      return cudnnGetConvolution##Pass##WorkspaceSize(handle, a, b, convolution, c, algorithm,   \
                                                      &bytes) == CUDNN_STATUS_SUCCESS &&         \
             bytes <= limit;                                                                     \
    };                                                                                           \
    std::vector<size_t> question(1, limit);                                                      \
    compat_cudnn_describe(a, &question);                                                         \
    compat_cudnn_describe(b, &question);                                                         \
    compat_cudnn_describe(c, &question);                                                         \
    static thread_local std::map<void*, std::pair<std::vector<size_t>, int> > answers;           \
    auto& last = answers[convolution];                                                           \
    *chosen = cudnnConvolution##Short##Algo_t(last.second);                                      \
    if (last.first == question && fits(*chosen)) return CUDNN_STATUS_SUCCESS;                    \
    const int most = 2 * CUDNN_CONVOLUTION_##SHORT##_ALGO_COUNT; /* also with tensor cores */    \
    cudnnConvolution##Short##AlgoPerf_t listed[most];                                            \
    int count = 0;                                                                               \
    const cudnnStatus_t status = cudnnGetConvolution##Pass##Algorithm_v7(                        \
        handle, a, b, convolution, c, most, &count, listed);                                     \
    if (status != CUDNN_STATUS_SUCCESS) return status;                                           \
    for (int i = 0; i < count; ++i) {                                                            \
      if (listed[i].status == CUDNN_STATUS_SUCCESS && fits(listed[i].algo)) {                    \
        last = {question, *chosen = listed[i].algo};                                             \
        return CUDNN_STATUS_SUCCESS;                                                             \
      }                                                                                          \
    }                                                                                            \
    return CUDNN_STATUS_NOT_SUPPORTED;                                                           \
  }

COMPAT_CUDNN_CHOICE(Forward, Fwd, FWD, Tensor, Filter, Tensor)
COMPAT_CUDNN_CHOICE(BackwardFilter, BwdFilter, BWD_FILTER, Tensor, Tensor, Filter)
COMPAT_CUDNN_CHOICE(BackwardData, BwdData, BWD_DATA, Filter, Tensor, Tensor)
#undef COMPAT_CUDNN_CHOICE

#endif
#endif
