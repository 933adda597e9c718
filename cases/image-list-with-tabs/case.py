"""Since 2016 each line is split at its last space, so that file names may hold spaces."""

from caffe_faults import Fault, Recorded, Rewrite, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed


def edits(job):
    lists = {each.image_data_param.source for each in job.of_type("ImageData")}
    yield [Rewrite(name, job.text(name).replace("\t", " ")) for name in sorted(lists)]


fault = Fault(
    id="image-list-with-tabs",
    title="The image list has a tab before each label",
    family="data",
    source=Source("ImageDataLayer::DataLayerSetUp, src/caffe/layers/image_data_layer.cpp"),
    record=Recorded("label in path"),
    needs=[needs.opencv],
    edits=edits,
)


@fault.case(trigger=dict(separator="\t"), fixes={"space": dict(separator=" ")})
def tabs(job, separator):
    images, labels = tiny.pictures()
    entries = zip(tiny.picture_files(job, images), labels, strict=True)
    job.write("train.txt", "".join(f"{path}{separator}{label}\n" for path, label in entries))
    tiny.write(job, tiny.classifier(image_feed()))
    tiny.expect_the_pictures(job)
