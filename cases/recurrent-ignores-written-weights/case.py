"""Every other layer keeps the blobs that its definition holds. LSTM and RNN throw them away."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dims, inputs, layer

FILLED_AFRESH = Silent("filled-afresh", "The layer has its fillers' weights")
SHAPES = [(4, 2), (4,), (4, 1)]  # for the input, the bias and the hidden state


def condition(scene):
    return (Met(each, "blobs") for each in scene.of_type("LSTM", "RNN") if each.blobs)


PLACE = "src/caffe/layers/recurrent_layer.cpp", "RecurrentLayer<Dtype>::LayerSetUp"
LOAD = """// The weights in the definition, if any, replace those of the fillers.
for (int i = 0; i < this->layer_param_.blobs_size(); ++i) {
  CHECK_EQ(this->layer_param_.blobs_size(), this->blobs_.size());
  this->blobs_[i]->FromProto(this->layer_param_.blobs(i), false);
}
..."""
PATCH = Patch(
    "The set-up ends by loading those weights.",
    Hunk(*PLACE, "this->blobs_.push_back(unrolled_net_->params()[i]);"),
    Hunk(*PLACE, "this->param_propagate_down_.clear();", LOAD),
    only_with=needs.layer("LSTM"),
)

fault = Fault(
    id="recurrent-ignores-written-weights",
    title="LSTM and RNN ignore weights that are written in the prototxt",
    family="caffe-bugs",
    source=Source("RecurrentLayer::LayerSetUp, src/caffe/layers/recurrent_layer.cpp"),
    cause="The layer replaces the `blobs` of its definition with newly filled ones.",
    fix="Put the weights in a caffemodel, and load that.",
    needs=[needs.layer("LSTM")],
    condition=condition,
    symptoms=[FILLED_AFRESH],
    patch=PATCH,
)


@fault.case(trigger=dict(loads=False), fixes={"caffemodel": dict(loads=True)})
def written(job, loads):
    blobs = [f"blobs {{ shape {{ {dims(s)} }} data: {[0.5] * int(np.prod(s))} }}" for s in SHAPES]
    body = "\n".join(["recurrent_param { num_output: 1 }", *([] if loads else blobs)])
    job.net(inputs(data=(1, 1, 2), cont=(1, 1)), layer("lstm", "LSTM", ("data", "cont"), body=body))
    job.model("net.caffemodel", lstm=[np.full(shape, 0.5) for shape in SHAPES])
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        {'net.copy_from("net.caffemodel")' * loads}
        report(weights=measure.weights(net))
    """)
    job.observe(FILLED_AFRESH, not np.any(run["weights"]), "every weight is 0, and not 0.5")
    job.expect_close(run["weights"], [0.5] * 16, "the weights")
