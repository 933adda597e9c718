"""The test net shares the training net's weights at the first validation, and not at set-up."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import CENTRED, lmdb_feed


def edits(job):
    crops = {each.transform_param.crop_size for each in job.layers} - {0}
    feeds = [each for each in job.of_type("Data", "ImageData") if len(each.top) == 2]
    for crop in sorted(crops):
        yield [SetField(each, "transform_param.crop_size", crop) for each in feeds]


fault = Fault(
    id="test-input-shape-differs",
    title="The test data has another size or channel count than the training data",
    family="shapes",
    source=Source("the check in Net::ShareTrainedLayersWith, src/caffe/net.cpp"),
    record=Recorded("test shape"),
    edits=edits,
)
CROPPED = f"crop_size: 6 {CENTRED}"


@fault.case(trigger=dict(transform=CENTRED), fixes={"same-crop": dict(transform=CROPPED)})
def crop_in_training_only(job, transform):
    feeds = lmdb_feed(transform=CROPPED, phase="TRAIN")
    feeds += lmdb_feed("val_lmdb", transform=transform, phase="TEST", name="feed_val")
    solver = tiny.LONGER | tiny.VALIDATE | {"test_interval": tiny.LONGER["max_iter"]}
    tiny.expect_validation(job, tiny.learn(job, tiny.classifier(feeds), **solver))
