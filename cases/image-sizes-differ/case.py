"""ImageData shapes a batch after its first image, and resizes only when told to."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed

fault = Fault(
    id="image-sizes-differ",
    title="The listed images differ in size",
    family="data",
    source=Source("the checks in DataTransformer::Transform, src/caffe/data_transformer.cpp"),
    record=Recorded("mixed sizes"),
    needs=[needs.opencv],
)


@fault.case(trigger=dict(resize=""), fixes={"resize": dict(resize="new_height: 8 new_width: 8")})
def one_larger(job, resize):
    images, labels = tiny.pictures()
    doubled = images[3].repeat(2, axis=1).repeat(2, axis=2)
    entries = zip(tiny.picture_files(job, [*images[:3], doubled, *images[4:]]), labels, strict=True)
    job.write("train.txt", "".join(f"{path} {label}\n" for path, label in entries))
    tiny.write(job, tiny.classifier(image_feed(more=resize)))
    tiny.expect_the_pictures(job)
