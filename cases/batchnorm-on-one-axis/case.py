"""BatchNorm's set-up allows for a blob of one axis, and its Reshape then asks for a second."""

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import inputs


def condition(scene):
    return (Met(each) for each in scene.of_type("BatchNorm") if len(scene.input_shape(each)) == 1)


fault = Fault(
    id="batchnorm-on-one-axis",
    title="BatchNorm is given one number for each sample, in a blob of one axis",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/pull/7101"),
    record=Recorded("batchnorm on one axis"),
    needs=[needs.layer("BatchNorm")],
    condition=condition,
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
