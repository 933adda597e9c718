"""The label is read with atoi, which gives 0 for a word."""

from caffe_faults import Fault, Recorded, Sign, Silent, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed
from caffe_faults.observed.data import OddRecord

ALL_ZERO = Silent("all-class-0", "The loss drops to 0 and accuracy is 1, almost at once")

fault = Fault(
    id="image-list-with-class-names",
    title="The image list has words as labels",
    family="labels",
    source=Source("ImageDataLayer::DataLayerSetUp, src/caffe/layers/image_data_layer.cpp"),
    record=Recorded("class names in list"),
    needs=[needs.opencv],
    symptoms=[ALL_ZERO],
    signs=[
        Sign(
            OddRecord,
            lambda record: record.defect == "label",
            fix="Write whole numbers, or use HDF5Data for other targets.",
        )
    ],
)


@fault.case(trigger=dict(names=("cat", "dog", "owl")), fixes={"numbers": dict(names=(0, 1, 2))})
def words(job, names):
    images, labels = tiny.pictures()
    entries = zip(tiny.picture_files(job, images), labels, strict=True)
    job.write("train.txt", "".join(f"{path} {names[label]}\n" for path, label in entries))
    tiny.write(job, tiny.classifier(image_feed()))
    seen = tiny.fed(job)[1]
    job.observe_close(ALL_ZERO, seen, 0, "images of 3 classes all have label 0")
    job.expect_close(seen, labels, "the labels")
