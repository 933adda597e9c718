"""ImageData resizes to a fixed size or not at all. It cannot keep an image's proportions."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed


def edits(job):
    yield [
        SetField(each, f"image_data_param.{side}", size)
        for each in job.of_type("ImageData")
        if (size := each.image_data_param.new_height or each.image_data_param.new_width)
        for side in ("new_height", "new_width")
        if not getattr(each.image_data_param, side)
    ]


fault = Fault(
    id="new-height-without-new-width",
    title="ImageData has only one of new_height and new_width",
    family="data",
    source=Source("the check in ImageDataLayer::DataLayerSetUp, image_data_layer.cpp"),
    record=Recorded("one side"),
    needs=[needs.opencv],
    edits=guessed(edits),
)


@fault.case(
    trigger=dict(size="new_height: 8"),
    fixes={"both": dict(size="new_height: 8 new_width: 8"), "neither": dict(size="")},
)
def height_alone(job, size):
    images, labels = tiny.pictures()
    paths = tiny.picture_files(job, images)
    job.write("train.txt", "".join(f"{p} {n}\n" for p, n in zip(paths, labels, strict=True)))
    tiny.write(job, tiny.classifier(image_feed(more=size)))
    tiny.expect_the_pictures(job)
