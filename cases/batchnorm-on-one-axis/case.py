"""BatchNorm's set-up allows for a blob of one axis, and its Reshape then asks for a second."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import inputs


def condition(scene):
    return (Met(each) for each in scene.of_type("BatchNorm") if len(scene.input_shape(each)) == 1)


FILE = "src/caffe/layers/batch_norm_layer.cpp"
PATCH = Patch(
    "Reshape takes a blob of one axis as one channel, as the set-up does.",
    Hunk(FILE, "BatchNormLayer<...>::LayerSetUp", "channels_ = 1;"),
    Hunk(FILE, "BatchNormLayer<...>::Reshape", "spatial_dim = bottom[0]->count() /"),
    Hunk(
        FILE,
        "BatchNormLayer<...>::Reshape",
        "if (bottom[0]->num_axes() >= 1)",
        "if (bottom[0]->num_axes() == 1)\n  CHECK_EQ(1, channels_);\nelse",
        unless=["else"],
    ),
    only_with=needs.layer("BatchNorm"),
)

fault = Fault(
    id="batchnorm-on-one-axis",
    title="BatchNorm is given one number for each sample, in a blob of one axis",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/pull/7101"),
    record=Recorded("batchnorm on one axis"),
    needs=[needs.layer("BatchNorm")],
    condition=condition,
    patch=PATCH,
)


@fault.case(trigger=dict(shape=(4,)), fixes={"column": dict(shape=(4, 1))})
def scores(job, shape):
    job.net(inputs(data=shape), tiny.batch_norm(job, "out", "data"))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].data.flat = [1, 1, 3, 3]
        report(out=net.forward()["out"])
    """)
    job.expect_close(np.ravel(run["out"]), [-1, -1, 1, 1], "the output", 1e-3)
