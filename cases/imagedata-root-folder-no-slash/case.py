"""root_folder and each entry of the list are joined as strings, with nothing between them."""

from caffe_faults import Fault, Recorded, SetField, Sign, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed
from caffe_faults.observed.files import MissingPicture


def edits(job):
    roots = ((each, each.image_data_param.root_folder) for each in job.of_type("ImageData"))
    yield [
        SetField(each, "image_data_param.root_folder", f"{root}/")
        for each, root in roots
        if root and not root.endswith("/")
    ]


fault = Fault(
    id="imagedata-root-folder-no-slash",
    title="ImageData builds paths that do not exist",
    family="data",
    source=Source("https://github.com/BVLC/caffe/issues/1982"),
    record=Recorded("no such picture"),
    needs=[needs.opencv],
    signs=[
        Sign(MissingPicture, lambda seen: seen.lacks_slash, fix="End root_folder with a slash.")
    ],
    edits=edits,
)


@fault.case(trigger=dict(root="pictures"), fixes={"slash": dict(root="pictures/")})
def joined(job, root):
    images, labels = tiny.pictures()
    tiny.picture_files(job, images)
    job.write("train.txt", "".join(f"{n}.png {label}\n" for n, label in enumerate(labels)))
    tiny.learn(job, tiny.classifier(image_feed(more=f'root_folder: "{root}"')))
