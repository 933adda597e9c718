"""A param's name is no label: all the params of one name are one blob."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, dense, layer


def edits(job):
    taken = {spec.name for each in job.before(job.layer) for spec in each.param}
    yield [
        SetField(job.layer, f"param.{number}.name", f"{job.layer.name}_{number}")
        for number, spec in enumerate(job.layer.param if job.layer else ())
        if spec.name and spec.name in taken
    ]


fault = Fault(
    id="param-name-copied-to-other-layer",
    title="Two layers of different shapes have the same param name",
    family="wiring",
    source=Source("the check in Net::AppendParam, src/caffe/net.cpp"),
    record=Recorded("shared name"),
    edits=guessed(edits),
)


def named_conv(name, bottom, weights):
    settings = f"convolution_param {{ num_output: 4 kernel_size: 3 {XAVIER} }}"
    return layer(name, "Convolution", bottom, body=f'param {{ name: "{weights}" }}\n{settings}')


@fault.case(trigger=dict(weights="conv1_w"), fixes={"own-name": dict(weights="conv2_w")})
def copied(job, weights):
    hidden = named_conv("conv1", "data", "conv1_w") + named_conv("conv2", "conv1", weights)
    tiny.learn(
        job,
        tiny.classifier(hidden=hidden, score=dense("score", "conv2")),
        base_lr=0.01,
        **tiny.LONGER,
    )
