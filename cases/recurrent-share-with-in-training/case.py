"""A recurrent layer hands newly shared weights on to its later steps only in the TEST phase."""

from caffe_faults import Fault, Hunk, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer

FIRST_STEP_ONLY = Silent("first-step-only", "Only the first step has the shared weights")

PATCH = Patch(
    "The weights are handed on in both phases.",
    *(
        Hunk(
            f"src/caffe/layers/recurrent_layer.{ending}",
            f"RecurrentLayer<...>::Forward_{device}",
            "if (this->phase_ == TEST) { unrolled_net_->ShareWeights(); }",
            "unrolled_net_->ShareWeights();  // share_with may be used in any phase",
        )
        for ending, device in (("cpp", "cpu"), ("cu", "gpu"))
    ),
)

fault = Fault(
    id="recurrent-share-with-in-training",
    title="After share_with, LSTM and RNN in the TRAIN phase keep their old weights",
    family="caffe-bugs",
    source=Source("RecurrentLayer::Forward_cpu, src/caffe/layers/recurrent_layer.cpp"),
    cause="share_with reaches the weights of the first step. In the TRAIN phase, the later steps "
    "go on using those that the layer was made with.",
    fix="Copy the weights with copy_from, or make the net in the TEST phase.",
    needs=[needs.layer("RNN")],
    symptoms=[FIRST_STEP_ONLY],
    patch=PATCH,
)


@fault.case(
    trigger=dict(take="share_with(trained)"), fixes={"copy": dict(take="copy_from('weights')")}
)
def two_steps(job, take):
    rnn = layer("out", "RNN", ("data", "cont"), body="recurrent_param { num_output: 1 }")
    job.net(inputs(data=(2, 1, 1), cont=(2, 1)), rnn)
    run = job.python(f"""
        trained, net = (caffe.Net("net.prototxt", caffe.TRAIN) for _ in range(2))
        for blob in trained.params["out"]:
            blob.data[...] = 0.5
        trained.save("weights")
        net.{take}
        report(out=net.forward()["out"].ravel())
    """)
    step = np.tanh(0.5 * np.tanh(0.5) + 0.5)
    job.observe_close(FIRST_STEP_ONLY, run["out"], [step, 0], "the second step gives 0")
    job.expect_close(run["out"], [step, step], "the output")
