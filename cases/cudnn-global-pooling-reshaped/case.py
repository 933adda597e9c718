"""The cuDNN pooling layer tells cuDNN its window once, at set-up. A global one's window changes.

On larger images it then averages only their top left corner.
"""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets.layers import inputs, layer

CORNER = Silent("corner", "After a reshape, global average pooling sees only part of each image")


def condition(scene):
    for pooling in scene.of_type("Pooling") if scene.set_up_with and scene.on_gpu else ():
        own, now = pooling.pooling_param, scene.input_shape(pooling)
        is_global = own.global_pooling and own.pool == own.AVE
        resized = now[2:] != scene.set_up_with[pooling.bottom[0]][2:]
        if is_global and resized and scene.on_cudnn(pooling, "pooling_param"):
            yield Met(pooling, "pooling_param.engine")


FILE = "src/caffe/layers/cudnn_pooling_layer.cpp"
NEW_WINDOW = """...
if (this->global_pooling_) {  // its window follows the input
  CUDNN_CHECK(cudnnDestroyPoolingDescriptor(pooling_desc_));
  cudnn::createPoolingDesc<Dtype>(&pooling_desc_,
      this->layer_param_.pooling_param().pool(), &mode_,
      this->kernel_h_, this->kernel_w_, 0, 0, 1, 1);
}"""
PATCH = Patch(
    "Reshape gives cuDNN the new window.",
    Hunk("src/caffe/layers/pooling_layer.cpp", "PoolingLayer<Dtype>::Reshape", "global_pooling_"),
    Hunk(
        FILE,
        "CuDNNPoolingLayer<Dtype>::LayerSetUp",
        "createPoolingDesc<Dtype>(&pooling_desc_, ... &mode_, this->kernel_h_, ... pad_w_, ...);",
    ),
    Hunk(
        FILE,
        "CuDNNPoolingLayer<Dtype>::Reshape",
        "PoolingLayer<Dtype>::Reshape(bottom, top);",
        NEW_WINDOW,
        unless=["pooling_desc_"],
    ),
)

fault = Fault(
    id="cudnn-global-pooling-reshaped",
    title="cuDNN's global average pooling keeps its first size after a reshape",
    family="caffe-bugs",
    source=Source("CuDNNPoolingLayer::Reshape, src/caffe/layers/cudnn_pooling_layer.cpp"),
    cause="The window that cuDNN is given is that of the images that the net was set up with.",
    fix="Set engine: CAFFE in the layer's pooling_param.",
    needs=[needs.cudnn_engine],
    condition=condition,
    symptoms=[CORNER],
    patch=PATCH,
)


@fault.case(
    trigger=dict(engine="DEFAULT"), fixes={"caffe-engine": dict(engine="CAFFE")}, devices=["gpu"]
)
def larger_picture(job, engine):
    settings = f"pooling_param {{ pool: AVE global_pooling: true engine: {engine} }}"
    job.net(inputs(data=(1, 1, 2, 2)), layer("out", "Pooling", "data", body=settings))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].reshape(1, 1, 3, 3)
        net.blobs["data"].data.flat = range(9)
        report(out=net.forward()["out"].ravel())
    """)
    job.observe_close(CORNER, run["out"], [(0 + 1 + 3 + 4) / 4], "it is the mean of a 2x2 corner")
    job.expect_close(run["out"], [4], "the mean")
