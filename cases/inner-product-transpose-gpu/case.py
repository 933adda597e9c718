"""For a single row, InnerProduct's GPU code takes a short cut that knows nothing of `transpose`."""

from math import prod

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dense, inputs

SCRAMBLED = Silent("scrambled", "At batch 1 on the GPU, the weights are read as if not transposed")


def condition(scene):
    for each in scene.of_type("InnerProduct") if scene.on_gpu else ():
        settings, shape = each.inner_product_param, scene.input_shape(each)
        is_matrix = min(settings.num_output, prod(shape[settings.axis :])) > 1
        if (
            getattr(settings, "transpose", False)
            and is_matrix
            and prod(shape[: settings.axis]) == 1
        ):
            yield Met(each, "inner_product_param.transpose")


PLACE = "src/caffe/layers/inner_product_layer.cu", "InnerProductLayer<...>::Forward_gpu"
PATCH = Patch(
    "The short cut is taken only without transpose.",
    Hunk(*PLACE, "if (M_ == 1)", "if (M_ == 1 && !transpose_)", unless=["if (transpose_)"]),
    Hunk(*PLACE, "caffe_gpu_gemv...(CblasNoTrans, N_, K_,"),
    Hunk(*PLACE, "transpose_ ? CblasNoTrans : CblasTrans"),
    only_with=needs.field("InnerProductParameter.transpose"),
)

fault = Fault(
    id="inner-product-transpose-gpu",
    title="InnerProduct with transpose gives wrong outputs at batch 1 on the GPU",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6734"),
    cause="With one row, the GPU code ignores transpose.",
    fix="Use a batch of at least 2, or transpose the weights and remove the setting.",
    needs=[needs.field("InnerProductParameter.transpose")],
    condition=condition,
    symptoms=[SCRAMBLED],
    patch=PATCH,
)


@fault.case(trigger=dict(batch=1), fixes={"batch-2": dict(batch=2)}, devices=["gpu"])
def one_sample(job, batch):
    job.net(inputs(data=(batch, 2)), dense("out", "data", 3, "transpose: true bias_term: false"))
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.params["out"][0].data.flat = range(6)
        net.blobs["data"].data[...] = [1, 10]
        report(out=net.forward()["out"][0])
    """)
    weights = np.arange(6)
    job.observe_close(SCRAMBLED, run["out"], weights.reshape(3, 2) @ [1, 10], "2x3 is read as 3x2")
    job.expect_close(run["out"], [1, 10] @ weights.reshape(2, 3), "the output")
