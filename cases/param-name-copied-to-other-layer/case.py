"""A param's name is no label: all the params of one name are one blob."""

from caffe_faults import Error, Fault, SetField, Sign, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import XAVIER, dense, layer
from caffe_faults.observed.log import LoggedCause, of_kind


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
    cause="A layer was copied with its param's name, which makes Caffe share the weights.",
    fix="Give each param a name of its own, or none. Params that are shared need one shape.",
    symptoms=[
        Error(
            "shapes",
            "Cannot share param '{conv1_w}' owned by layer '{conv1}' with layer '{conv2}'; "
            "shape mismatch",
        )
    ],
    edits=guessed(edits),
    signs=[Sign(LoggedCause, of_kind("shared name"))],
)


def named_conv(name, bottom, weights):
    settings = f"convolution_param {{ num_output: 4 kernel_size: 3 {XAVIER} }}"
    return layer(name, "Convolution", bottom, body=f'param {{ name: "{weights}" }}\n{settings}')


@fault.case(trigger=dict(weights="conv1_w"), fixes={"own-name": dict(weights="conv2_w")})
def copied(job, weights):
    hidden = named_conv("conv1", "data", "conv1_w") + named_conv("conv2", "conv1", weights)
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "conv2")), base_lr=0.01)
