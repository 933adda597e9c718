"""With kernel 3 and stride 2 on 8 pixels, pooling rounds up to 4 and convolution down to 3."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, layer, pool

fault = Fault(
    id="concat-pool-conv-rounding",
    title="Pooling and convolution branches reach Concat with different sizes",
    family="shapes",
    source=Source("https://github.com/smichalowski/google_inception_v3_for_caffe/issues/4"),
    record=Recorded("pooling rounds up"),
)


@fault.case(trigger=dict(size=8, pad=0), fixes={"pad": dict(pad=1), "odd-input": dict(size=9)})
def two_branches(job, size, pad):
    job.lmdb("train_lmdb", *tiny.pictures(size=size))
    branches = conv("branch_conv", "data", stride=2, pad=pad) + pool("branch_pool", "data", 3, 2)
    join = layer("join", "Concat", ("branch_conv", "branch_pool"))
    run = tiny.learn(job, tiny.classifier(hidden=branches + join, score=dense("score", "join")))
    sizes = [logged.shape(run, name)[2:] for name in ("branch_conv", "branch_pool")]
    job.expect_close(*sizes, "the convolution's size beside the pooling's")
