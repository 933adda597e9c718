"""Each layer type says how many tops it makes. ImageData always makes the labels too."""

from caffe_faults import Fault, Recorded, SetField, Source, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import image_feed


def edits(job):
    if job.layer and job.numbers:
        tops, (wanted, _) = list(job.layer.top), job.numbers
        read = [blob for each in job.layers for blob in each.bottom]
        made = {top for each in job.layers for top in each.top}
        spare = [*(blob for blob in read if blob not in made), f"{job.layer.name}_top"]
        yield SetField(job.layer, "top", [*tops, *dict.fromkeys(spare)][:wanted])


fault = Fault(
    id="wrong-number-of-tops",
    title="A layer has more or fewer tops than its type makes",
    family="wiring",
    source=Source("https://github.com/liruoteng/FlowNet/issues/23"),
    record=Recorded("top count"),
    needs=[needs.opencv],
    edits=edits,
)
LABEL = '  top: "label"\n'


@fault.case(trigger=dict(label=""), fixes={"both-tops": dict(label=LABEL)})
def pictures_alone(job, label):
    images, labels = tiny.pictures()
    paths = tiny.picture_files(job, images)
    job.write("train.txt", "".join(f"{p} {n}\n" for p, n in zip(paths, labels, strict=True)))
    job.net(image_feed().replace(LABEL, label))
    tiny.expect_the_pictures(job)
