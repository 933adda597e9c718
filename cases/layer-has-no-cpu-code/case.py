"""Stochastic pooling was only ever written for the GPU, as are many of the forks' own layers."""

from caffe_faults import Fault, Met, Recorded, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense, layer, relu
from caffe_faults.observed.job import NoCpuCode


def which_pass(missing):
    cause = (
        f"{missing.layer.type} has no {'backward' if missing.backward else 'forward'} pass for the "
        "CPU with these settings, and the job runs on the CPU."
    )
    if missing.runs_on:
        cause += f" The same pass runs on the {missing.runs_on}."
    elif missing.backward:
        cause += " It may have none for the GPU either: that could not be tried."
    fix = "Run on a GPU (solver_mode: GPU, or --gpu), or use a layer that has CPU code."
    yield Met(cause=cause, fix=fix)


fault = Fault(
    id="layer-has-no-cpu-code",
    title="A layer that has only GPU code is run on the CPU",
    family="environment",
    source=Source("PoolingLayer::Forward_cpu, src/caffe/layers/pooling_layer.cpp"),
    record=Recorded("no cpu code"),
    signs=[Sign(NoCpuCode, which_pass)],
)


@fault.case(trigger=dict(method="STOCHASTIC"), fixes={"max": dict(method="MAX")}, devices=["cpu"])
def stochastic_pooling(job, method):
    settings = f"pooling_param {{ pool: {method} kernel_size: 2 stride: 2 engine: CAFFE }}"
    hidden = (
        conv("conv1", "data") + relu("conv1") + layer("pool1", "Pooling", "conv1", body=settings)
    )
    tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "pool1")))
