"""Pooling rounds (size - kernel) / stride up and adds one, so a small input gives it size 0.

Nothing checks that. Blob::Reshape divides INT_MAX by the count so far, which is then 0; with the
guard against that, the next layer to ask for the blob's data finds none.
"""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.nets import classics, tiny
from caffe_faults.nets.layers import lmdb_feed
from caffe_faults.observed.job import EmptyOutput

fault = Fault(
    id="crop-too-small",
    title="The input is too small for the net's pooling",
    family="shapes",
    source=Source(
        'NVIDIA forums, "Caffe training on Tegra K80 with DIGITS 5 breaks with SIGFPE", April 2017'
    ),
    record=Recorded("pooled to nothing"),
    upstream="BVLC/caffe da004d7c4, the zero-count guard in Blob::Reshape",
    signs=[Sign(EmptyOutput, fix="Use a larger input, or strides and kernels suited to its size.")],
)


def train(job, net, crop, via):
    job.lmdb("train_lmdb", *tiny.pictures(count=3, size=crop))
    job.net(
        lmdb_feed(batch=3, transform=f"crop_size: {crop} scale: 0.0078125 mean_value: 128"), net
    )
    job.solver(**tiny.adaptive(job), max_iter=12)
    job.expect_learning(job.train(via), to=0.9)


for name, smallest in (("alexnet", 39), ("googlenet", 223)):
    build = getattr(classics, name)
    reported = dict(net=build(), crop=32, via="pycaffe")
    suited = {"smaller-strides": dict(net=build(small=True))}
    fault.case(
        variant=name, trigger=reported, fixes=suited | {"lenet": dict(net=classics.lenet())}
    )(train)
    fault.case(variant=f"{name}-tool", trigger=reported | dict(via="tool"), fixes=suited)(train)
    fault.case(
        variant=f"{name}-{smallest - 1}",
        trigger=reported | dict(crop=smallest - 1),
        fixes={f"input-{smallest}": dict(crop=smallest)},
    )(train)
