"""Reshape passes a gradient on by sharing its bottom's array, and Flatten swaps that array away.

The same goes for every layer that shares its top's gradient: LSTM, RNN, and a Concat or Slice that
has nothing to join or cut.
"""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, in_place
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import conv, dense, layer

BLOCKED = Silent("no-gradient", "The layers below get a gradient of zero, and never learn")


def condition(scene):
    for flatten in scene.of_type("Flatten") if scene.trains else ():
        maker = scene.maker(flatten) if len(scene.readers(flatten)) == 1 else None
        while maker and in_place(maker):
            maker = scene.maker(maker)
        idle = maker and maker.type in ("Concat", "Slice") and len(maker.bottom) == len(maker.top)
        shares = idle or (maker and maker.type in ("Reshape", "LSTM", "RNN"))
        if shares and scene.learns_below(flatten):
            yield Met(flatten, "type")


FILE = "src/caffe/layers/flatten_layer.cpp"
SHARE = """...
// The layer below may share this diff, so it must never be replaced.
if (bottom[0]->count()) { top[0]->ShareDiff(*bottom[0]); }"""
PATCH = Patch(
    "Flatten's top takes its bottom's gradient array, as Reshape's does.",
    Hunk(FILE, "FlattenLayer<Dtype>::Backward_cpu", "{ bottom[0]->ShareDiff(*top[0]); }"),
    Hunk(
        FILE, "FlattenLayer<Dtype>::Reshape", "top[0]->Reshape(...);", SHARE, unless=["ShareDiff"]
    ),
)

fault = Fault(
    id="flatten-after-reshape",
    title="Flatten directly follows Reshape or a recurrent layer, and no gradient gets past",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6769"),
    cause="Flatten replaces the gradient array that the layer before it was sharing.",
    fix="Use a Reshape with dims 0 and -1 in place of the Flatten.",
    condition=condition,
    symptoms=[BLOCKED],
    patch=PATCH,
)


@fault.case(trigger=dict(kind="Flatten"), fixes={"reshape": dict(kind="Reshape")})
def rows(job, kind):
    hidden = conv("conv1", "data")
    hidden += layer(
        "rows", "Reshape", "conv1", body="reshape_param { shape { dim: 0 dim: 2 dim: -1 } }"
    )
    hidden += layer("flat", kind, "rows", body="reshape_param { shape { dim: 0 dim: -1 } }")
    tiny.write(job, tiny.classifier(hidden=hidden, score=dense("score", "flat")))
    run = gradients.measured(job)
    job.observe(BLOCKED, not np.any(run["once"]), "conv1's gradient is all zeros")
    gradients.expect_right(job, run)
