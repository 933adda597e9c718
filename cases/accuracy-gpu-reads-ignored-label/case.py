"""Accuracy's kernel fetches the label's score before it asks whether the label is ignored."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer


def condition(scene):
    for each in scene.of_type("Accuracy") if scene.on_gpu else ():
        settings = each.accuracy_param
        classes = scene.input_shape(each)[settings.axis]
        if settings.HasField("ignore_label") and not 0 <= settings.ignore_label < classes:
            # The value is never used, so it does harm only where nothing is mapped.
            yield Met(each, "accuracy_param.ignore_label", advice=True)


FILE = "src/caffe/layers/accuracy_layer.cu"
READ = "prob_of_true_class = bottom_data["
GUARDED = """prob_of_true_class =
    has_ignore_label_ && label_value == ignore_label_ ? Dtype(0) :
    bottom_data["""
PATCH = Patch(
    "Both kernels skip the read for an ignored label.",
    Hunk(FILE, "AccuracyForwardGPU", READ, GUARDED, unless=[f"else {{ ... {READ}"]),
    Hunk(FILE, "AccuracyForwardGPU", "if (has_ignore_label_ && label_value == ignore_label_)"),
    Hunk(FILE, "AccuracyForwardWithPerClassGPU", READ, GUARDED),
    only_with=needs.field("AccuracyParameter.ignore_label"),
)

fault = Fault(
    id="accuracy-gpu-reads-ignored-label",
    title="Accuracy on the GPU reads outside its scores for an ignored label",
    family="caffe-bugs",
    source=Source("AccuracyForwardGPU, src/caffe/layers/accuracy_layer.cu"),
    record=Recorded("ignored label read"),
    needs=[needs.field("AccuracyParameter.ignore_label")],
    condition=condition,
    patch=PATCH,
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
