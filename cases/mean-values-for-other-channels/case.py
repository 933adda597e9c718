"""mean_value is repeated once, or once for each channel."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import lmdb_feed


def edits(job):
    means = ((each, each.transform_param.mean_value) for each in job.layers)
    yield [
        SetField(each, "transform_param.mean_value", round(sum(mean) / len(mean), 2))
        for each, mean in means
        if len(mean) > 1
    ]


fault = Fault(
    id="mean-values-for-other-channels",
    title="Three mean values are given for grey images",
    family="data",
    source=Source("https://github.com/weiliu89/caffe/issues/723"),
    record=Recorded("mean channels"),
    culprit="mean_value",
    edits=guessed(edits),
)


@fault.case(trigger=dict(means=(104, 117, 123)), fixes={"one-value": dict(means=(128,))})
def grey(job, means):
    images, labels = tiny.pictures(channels=1)
    job.lmdb("train_lmdb", images, labels)
    transform = " ".join(["scale: 0.0078125", *(f"mean_value: {mean}" for mean in means)])
    tiny.write(job, tiny.classifier(lmdb_feed(transform=transform)))
    job.expect_close(tiny.fed(job)[0], tiny.scaled(images), "the first batch")
