// Each of these layers has one defect.
#include <signal.h>
#include <unistd.h>

#include "own.hpp"

namespace caffe {

// With a gain for each channel, the input's gradient takes the first channel's.
OWN_LAYER(Gain, NeuronLayer)
  int Channel(BLOBS bottom, int i) { return i / bottom[0]->count(2) % this->blobs_[0]->count(); }
  void LayerSetUp(BLOBS bottom, BLOBS top) {
    const int gains = this->layer_param_.gain_param().shared() ? 1 : bottom[0]->channels();
    this->blobs_.emplace_back(new Blob<Dtype>(vector<int>(1, gains)));
  }
  FORWARD(cpu) { EACH Y = X * this->blobs_[0]->cpu_data()[Channel(bottom, i)]; }
  BACKWARD(cpu) {
    EACH this->blobs_[0]->mutable_cpu_diff()[Channel(bottom, i)] += X * DY;
    EACH DX = DY * this->blobs_[0]->cpu_data()[0];
  }
END_LAYER(Gain);

OWN_LAYER(Forgetful, NeuronLayer)
  void LayerSetUp(BLOBS, BLOBS) { this->blobs_.emplace_back(new Blob<Dtype>(1, 1, 1, 1)); }
  FORWARD(cpu) { EACH Y = X + this->blobs_[0]->cpu_data()[0]; }
  BACKWARD(cpu) {
    this->blobs_[0]->mutable_cpu_diff()[0] = 0;
    EACH this->blobs_[0]->mutable_cpu_diff()[0] += DX = DY;
  }
END_LAYER(Forgetful);

OWN_LAYER(Stale, NeuronLayer)
  FORWARD(cpu) { EACH Y = X > 0 ? 2 * X : 0; }
  BACKWARD(cpu) { EACH if (X > 0) DX = 2 * DY; }
END_LAYER(Stale);

OWN_LAYER(Scribble, NeuronLayer)
  FORWARD(cpu) { EACH Y = bottom[0]->mutable_cpu_data()[i] = std::abs(X); }
  BACKWARD(cpu) {}
END_LAYER(Scribble);

OWN_LAYER(Sized, NeuronLayer)
  int count;
  void LayerSetUp(BLOBS bottom, BLOBS) { count = bottom[0]->count(); }
  FORWARD(cpu) { for (int i = 0; i < count; ++i) Y = 2 * X; }
  BACKWARD(cpu) { EACH DX = 2 * DY; }
END_LAYER(Sized);

OWN_LAYER(Brittle, NeuronLayer)
  FORWARD(cpu) { EACH Y = (std::exp(2 * X) - 1) / (std::exp(2 * X) + 1); }
  BACKWARD(cpu) { EACH DX = DY * (1 - Y * Y); }
END_LAYER(Brittle);

// Every sample is scaled by the first sample's first value.
OWN_LAYER(First, NeuronLayer)
  FORWARD(cpu) { EACH Y = X * bottom[0]->cpu_data()[0]; }
  BACKWARD(cpu) {}
END_LAYER(First);

OWN_LAYER(Needy, Layer)
  int ExactNumBottomBlobs() const { return 2; }
  void Reshape(BLOBS bottom, BLOBS top) { top[0]->ReshapeLike(*bottom[0]); }
  FORWARD(cpu) { EACH Y = X - bottom[1]->cpu_data()[i]; }
  BACKWARD(cpu) {
    if (!down[0]) return;
    EACH bottom[1]->mutable_cpu_diff()[i] = -(DX = DY);
  }
END_LAYER(Needy);

OWN_LAYER(Crash, NeuronLayer)
  FORWARD(cpu) { raise(SIGSEGV); }
  BACKWARD(cpu) {}
END_LAYER(Crash);

OWN_LAYER(Hang, NeuronLayer)
  FORWARD(cpu) { for (;;) pause(); }
  BACKWARD(cpu) {}
END_LAYER(Hang);

// Its gradient is wrong with either of two switches, whose names have "dir" and "save" in them.
OWN_LAYER(Cumulative, NeuronLayer)
  FORWARD(cpu) {
    const SweepParameter& settings = this->layer_param_.sweep_param();
    EACH Y = X * X * (1 + settings.bidir() + 2 * settings.save_memory());
  }
  BACKWARD(cpu) { EACH DX = 2 * X * DY; }
END_LAYER(Cumulative);

}  // namespace caffe
