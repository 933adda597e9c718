"""The list is opened unchecked, so a missing one reads as empty."""

from caffe_faults import Fault, Recorded, Source, general, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed

fault = Fault(
    id="image-list-not-found",
    title="ImageData's list does not exist",
    family="data",
    source=Source(
        "the check in ImageDataLayer::DataLayerSetUp, src/caffe/layers/image_data_layer.cpp"
    ),
    record=Recorded("no list"),
    upstream="BVLC/caffe a355f9c9d, which checks for an empty list",
    needs=[needs.opencv],
    edits=general("path"),
)


@fault.case(trigger=dict(source="train.txt"), fixes={"path": dict(source="pictures/train.txt")})
def inside_root_folder(job, source):
    images, labels = tiny.pictures()
    tiny.picture_files(job, images)
    job.write("pictures/train.txt", "".join(f"{n}.png {label}\n" for n, label in enumerate(labels)))
    tiny.write(job, tiny.classifier(image_feed(source, more='root_folder: "pictures/"')))
    tiny.expect_the_pictures(job)
