// Shorthand for the tests' layers, which exist for float and double like any other.
#include "caffe/layer.hpp"
#include "caffe/layers/loss_layer.hpp"
#include "caffe/layers/neuron_layer.hpp"

#define BLOBS const vector<Blob<Dtype>*>&
#define OWN_LAYER(name, Base)                                             \
  template <typename Dtype>                                               \
  class name##Layer : public Base<Dtype> {                                \
   public:                                                                \
    explicit name##Layer(const LayerParameter& p) : Base<Dtype>(p) {}     \
    const char* type() const { return #name; }
#define END_LAYER(name) \
  };                    \
  REGISTER_LAYER_CLASS(name)
#define FORWARD(device) void Forward_##device(BLOBS bottom, BLOBS top)
#define BACKWARD(device) void Backward_##device(BLOBS top, const vector<bool>& down, BLOBS bottom)
#define EACH for (int i = 0; i < bottom[0]->count(); ++i)
#define X bottom[0]->cpu_data()[i]
#define Y top[0]->mutable_cpu_data()[i]
#define DX bottom[0]->mutable_cpu_diff()[i]
#define DY top[0]->cpu_diff()[i]
