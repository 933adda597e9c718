// Layers whose real code is on the GPU.
#include "own.hpp"

namespace caffe {

// One output for each ROI: the mean of its region in the first channel. Only one of the last two
// pointers is given. The kernel trusts the picture's number, as such kernels do.
template <typename Dtype>
__global__ void roi_mean(const Dtype* maps, const Dtype* rois, int size, int width, float scale,
                         Dtype* means, const Dtype* mean_diffs, Dtype* map_diffs) {
  const Dtype* roi = rois + 5 * threadIdx.x;
  const int left = roi[1] * scale, top = roi[2] * scale;
  const int columns = roi[3] * scale - left + 1, rows = roi[4] * scale - top + 1;
  if (means > 0) means[threadIdx.x] = 0;  // as compilers once allowed
  for (int i = 0; i < rows * columns; ++i) {
    const int place = roi[0] * size + (top + i / columns) * width + left + i % columns;
    if (means) means[threadIdx.x] += maps[place] / (rows * columns);
    else atomicAdd(map_diffs + place, mean_diffs[threadIdx.x] / (rows * columns));
  }
}

OWN_LAYER(RoiMean, Layer)
  int ExactNumBottomBlobs() const { return 2; }
  void Reshape(BLOBS bottom, BLOBS top) {
    CHECK_GT(this->layer_param_.roi_mean_param().cells(), 0) << "cells must be set";
    top[0]->Reshape(bottom[1]->num(), 1, 1, 1);
  }
  void Launch(BLOBS bottom, Dtype* means, const Dtype* mean_diffs, Dtype* map_diffs) {
    roi_mean<Dtype><<<1, bottom[1]->num()>>>(
        bottom[0]->gpu_data(), bottom[1]->gpu_data(), bottom[0]->count(1), bottom[0]->width(),
        this->layer_param_.roi_mean_param().spatial_scale(), means, mean_diffs, map_diffs);
  }
  FORWARD(cpu) { NOT_IMPLEMENTED; }
  BACKWARD(cpu) { NOT_IMPLEMENTED; }
  FORWARD(gpu) { Launch(bottom, top[0]->mutable_gpu_data(), nullptr, nullptr); }
  BACKWARD(gpu) {
    CHECK(!down[1]) << "cannot backpropagate to ROIs";
    caffe_gpu_set<Dtype>(bottom[0]->count(), 0, bottom[0]->mutable_gpu_diff());
    Launch(bottom, nullptr, top[0]->gpu_diff(), bottom[0]->mutable_gpu_diff());
  }
END_LAYER(RoiMean);

OWN_LAYER(Double, NeuronLayer)
  FORWARD(cpu) { EACH Y = 2 * X; }
  BACKWARD(cpu) { NOT_IMPLEMENTED; }
  BACKWARD(gpu) {
    caffe_gpu_scale<Dtype>(top[0]->count(), 2, top[0]->gpu_diff(), bottom[0]->mutable_gpu_diff());
  }
END_LAYER(Double);

// Its defect is that the devices disagree, though each is consistent.
OWN_LAYER(Offset, NeuronLayer)
  FORWARD(cpu) { EACH Y = X + 1; }
  FORWARD(gpu) { EACH Y = X + 2; }
  BACKWARD(cpu) { EACH DX = DY; }
END_LAYER(Offset);

__global__ void never_launched() {}

}  // namespace caffe
