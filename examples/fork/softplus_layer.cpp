// A layer that stock Caffe lacks: y = log(1 + exp(x)).
#include <algorithm>
#include <cmath>
#include <vector>

#include "caffe/layers/neuron_layer.hpp"

namespace caffe {

template <typename Dtype>
class SoftplusLayer : public NeuronLayer<Dtype> {
 public:
  explicit SoftplusLayer(const LayerParameter& param) : NeuronLayer<Dtype>(param) {}
  virtual const char* type() const { return "Softplus"; }

 protected:
  virtual void Forward_cpu(const vector<Blob<Dtype>*>& bottom, const vector<Blob<Dtype>*>& top) {
    const Dtype* x = bottom[0]->cpu_data();
    Dtype* y = top[0]->mutable_cpu_data();
    for (int i = 0; i < bottom[0]->count(); ++i) {
      y[i] = std::max(x[i], Dtype(0)) + std::log1p(std::exp(-std::abs(x[i])));
    }
  }

  virtual void Backward_cpu(const vector<Blob<Dtype>*>& top, const vector<bool>& propagate_down,
                            const vector<Blob<Dtype>*>& bottom) {
    if (!propagate_down[0]) return;
    const Dtype* y = top[0]->cpu_data();
    const Dtype* dy = top[0]->cpu_diff();
    Dtype* dx = bottom[0]->mutable_cpu_diff();
    for (int i = 0; i < bottom[0]->count(); ++i) {
      dx[i] = -dy[i] * std::expm1(-y[i]);
    }
  }
};

INSTANTIATE_CLASS(SoftplusLayer);
REGISTER_LAYER_CLASS(Softplus);

}  // namespace caffe
