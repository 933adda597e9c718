"""Caffe neither pads nor broadcasts where branches meet, and a convolution's pad is 0 if unset."""

from itertools import permutations

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, layer


def edits(job):
    """Only for a branch that ends in a convolution. The other has the shape that is wanted."""
    convolutions = {each.top[0]: each for each in job.of_type("Convolution")}
    for blob, other in permutations(job.layer.bottom if job.layer else (), 2):
        if blob in convolutions and {blob, other} <= {*job.shapes}:
            conv, wanted = convolutions[blob], job.shapes[other]
            kernel = max(conv.convolution_param.kernel_size, default=1)
            if job.shapes[blob][2:] == wanted[2:]:
                yield SetField(conv, "convolution_param.num_output", wanted[1])
            elif job.shapes.get(conv.bottom[0], ())[2:] == wanted[2:]:
                same = {"pad": kernel // 2 or None, "stride": None}
                yield [SetField(conv, f"convolution_param.{k}", v) for k, v in same.items()]


fault = Fault(
    id="branches-differ-in-shape",
    title="A residual or Inception branch changes the shape that it must keep",
    family="shapes",
    source=Source("the checks in eltwise_layer.cpp and concat_layer.cpp"),
    record=Recorded("unlike branches"),
    edits=guessed(edits),
)


@fault.case(trigger=dict(join="Eltwise", pad=0), fixes={"pad": dict(pad=1)}, variant="residual")
@fault.case(
    trigger=dict(join="Eltwise", outputs=4),
    fixes={"same-channels": dict(outputs=3)},
    variant="wider",
)
@fault.case(trigger=dict(join="Concat", pad=0), fixes={"pad": dict(pad=1)}, variant="inception")
def beside_a_shortcut(job, join, pad=1, outputs=3):
    bottoms = ("data", "branch")
    hidden = conv("branch", "data", outputs, pad=pad) + layer("merge", join, bottoms)
    net = tiny.classifier(hidden=hidden, score=dense("score", "merge"))
    run = tiny.learn(job, net, base_lr=0.01)
    job.expect_close(logged.shape(run, "branch"), (6, 3, 8, 8), "the branch's shape")
