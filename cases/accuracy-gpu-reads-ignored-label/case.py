"""Accuracy's kernel fetches the label's score before it asks whether the label is ignored."""

from caffe_faults import Error, Fault, Met, Source, needs
from caffe_faults.nets.layers import inputs, layer

FRAME = ["AccuracyLayer<>::Forward_gpu"]


def condition(scene):
    for each in scene.of_type("Accuracy") if scene.on_gpu else ():
        settings = each.accuracy_param
        classes = scene.input_shape(each)[settings.axis]
        if settings.HasField("ignore_label") and not 0 <= settings.ignore_label < classes:
            # The value is never used, so it does harm only where nothing is mapped.
            yield Met(each, "accuracy_param.ignore_label", advice=True)


fault = Fault(
    id="accuracy-gpu-reads-ignored-label",
    title="Accuracy on the GPU reads outside its scores for an ignored label",
    family="caffe-bugs",
    source=Source("AccuracyForwardGPU, src/caffe/layers/accuracy_layer.cu"),
    cause="The kernel indexes the scores with the ignored label too, which may be far outside.",
    fix="Give the ignored label an output of its own, or compute the accuracy on the CPU.",
    needs=[needs.field("AccuracyParameter.ignore_label")],
    condition=condition,
    symptoms=[
        Error(
            "cublas", "Check failed: status == CUBLAS_STATUS_SUCCESS ({11} vs. 0)", context=FRAME
        ),
        Error("illegal-access", "({700} vs. 0) an illegal memory access", context=FRAME),
    ],
)


@fault.case(trigger=dict(void=65535), fixes={"own-output": dict(void=2)}, devices=["gpu"])
def void_of_a_16_bit_mask(job, void):
    settings = f"accuracy_param {{ ignore_label: {void} }}"
    accuracy = layer("accuracy", "Accuracy", ("score", "label"), body=settings)
    job.net(inputs(score=(1, 3, 64, 64), label=(1, 1, 64, 64)), accuracy)
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["score"].data[0] = np.reshape([3, 2, 1], (3, 1, 1))
        net.blobs["label"].data[...] = [0, 0, 1, {void}] * 16
        report(accuracy=net.forward()["accuracy"])
    """)
    job.expect_close(run["accuracy"], 2 / 3, "the accuracy")
