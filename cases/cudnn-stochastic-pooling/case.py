"""cuDNN has no stochastic pooling, and Caffe gives it every pooling but the maximum."""

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer


def condition(scene):
    for pooling in scene.of_type("Pooling"):
        own = pooling.pooling_param
        if own.pool == own.STOCHASTIC and scene.on_cudnn(pooling, "pooling_param"):
            yield Met(pooling, "pooling_param.engine")


fault = Fault(
    id="cudnn-stochastic-pooling",
    title="Stochastic pooling is an unknown method in a cuDNN build",
    family="gpu",
    source=Source("createPoolingDesc, include/caffe/util/cudnn.hpp"),
    record=Recorded("cudnn stochastic pooling"),
    needs=[needs.cudnn_engine],
    condition=condition,
)


@fault.case(
    trigger=dict(engine="DEFAULT"), fixes={"caffe-engine": dict(engine="CAFFE")}, devices=["gpu"]
)
def one_window(job, engine):
    settings = f"pooling_param {{ pool: STOCHASTIC kernel_size: 2 engine: {engine} }}"
    job.net(inputs(data=(1, 1, 2, 2)), layer("out", "Pooling", "data", body=settings))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data.flat = [1, 2, 3, 4]
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [30 / 10], "the mean, with each value weighted by itself")
