"""A Parameter layer's top is its weights' own memory, and a top's gradient is always replaced."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dense, layer

LAST_ONLY = Silent("overwritten", "The layer learns from the last pass of each update alone")


def condition(scene):
    for each in scene.of_type("Parameter") if scene.accumulates else ():
        yield from [] if each.param and each.param[0].lr_mult == 0 else [Met(each, "type")]


FILE = "include/caffe/layers/parameter_layer.hpp"
ADD = """{
  Blob<Dtype>& weights = *this->blobs_[0];
#ifndef CPU_ONLY
  if (Caffe::mode() == Caffe::GPU) {
    caffe_gpu_axpy(weights.count(), Dtype(1), top[0]->gpu_diff(),
        weights.mutable_gpu_diff());
    return;
  }
#endif
  caffe_axpy(weights.count(), Dtype(1), top[0]->cpu_diff(),
      weights.mutable_cpu_diff());
}"""
PATCH = Patch(
    "The top has a gradient of its own, which the backward pass adds to that of the weights.",
    Hunk(FILE, "", "class ParameterLayer : public Layer<Dtype>", unless=["Forward_gpu"]),
    Hunk(FILE, "Forward_cpu", "top[0]->ShareDiff(...);", "// The top keeps its own diff."),
    Hunk(FILE, "Backward_cpu", "{ }", ADD),
    only_with=needs.layer("Parameter"),
)

fault = Fault(
    id="parameter-gradient-overwritten",
    title="A Parameter layer's gradient does not add up over iter_size",
    family="caffe-bugs",
    source=Source("ParameterLayer::Forward_cpu, include/caffe/layers/parameter_layer.hpp"),
    cause="The layer above writes its bottom's gradient, which here is the weights' own.",
    fix="Use iter_size 1, or keep the weights in a Bias layer.",
    needs=[needs.layer("Parameter", "Bias")],
    condition=condition,
    symptoms=[LAST_ONLY],
    patch=PATCH,
)
APART = layer("offset", "Parameter", body="parameter_param { shape { dim: 6 dim: 3 } }")
APART += layer("score", "Eltwise", ("raw", "offset"))
IN_BIAS = layer("offset", "Bias", "raw", "score", "bias_param { axis: 0 num_axes: 2 }")


@fault.case(trigger=dict(offset=APART), fixes={"bias": dict(offset=IN_BIAS)})
def learned_offset(job, offset):
    tiny.write(job, tiny.classifier(score=dense("raw", "conv1") + offset), iter_size=2)
    run = gradients.measured(job, "offset", passes=2)
    job.expect(np.any(run["once"]), "no gradient reaches it")
    job.observe_close(LAST_ONLY, run["summed"], run["once"], "two passes leave one's gradient")
    job.expect_close(run["summed"], 2 * np.array(run["once"]), "the gradient of two passes")
