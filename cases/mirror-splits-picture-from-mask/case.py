"""Each data layer draws its own random numbers, so two of them mirror different samples."""

from caffe_faults import Fault, Met, Scene, SetField, Sign, Silent, Source, guessed
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import segmentation, tiny
from caffe_faults.nets.layers import CENTRED, lmdb_feed

MISALIGNED = Silent("misaligned", "Segmentation stays poor, as half the masks face the other way")


def mirrored_apart(scene):
    for blob, masks in scene.label_sources.items() if scene.trains else ():
        is_a_mask = len(scene.shapes[blob]) >= 4 and scene.shapes[blob][3] > 1
        for each in scene.layers:
            if is_a_mask and each.transform_param.mirror:
                yield Met(
                    each,
                    "transform_param.mirror",
                    cause=f"The masks come from a layer of their own, {masks.name}, and each data "
                    "layer draws its own flips, so half the masks do not fit their images.",
                    fix="Remove mirror, and flip each pair when the data is written.",
                )


def edits(job):
    mirrored = (each for each in job.layers if each.transform_param.mirror)
    yield [SetField(each, "transform_param.mirror", False) for each in mirrored]


fault = Fault(
    id="mirror-splits-picture-from-mask",
    title="Images and masks are mirrored by separate data layers",
    family="labels",
    source=Source("DataTransformer::InitRand, src/caffe/data_transformer.cpp"),
    cause="mirror, like a random crop_size, is decided separately in each layer.",
    fix="Remove mirror from both layers, and augment before storing or in one Python layer.",
    symptoms=[MISALIGNED],
    signs=[Sign(Scene, mirrored_apart)],
    edits=guessed(edits),
)


@fault.case(trigger=dict(mirror="mirror: true"), fixes={"no-mirror": dict(mirror="")})
def two_databases(job, mirror):
    images, masks = segmentation.pictures()
    job.lmdb("pictures", images, [0] * 6)
    job.lmdb("masks", masks, [0] * 6)
    feeds = lmdb_feed("pictures", transform=f"{CENTRED} {mirror}", tops="data")
    feeds += lmdb_feed("masks", transform=mirror, tops="label", name="feed_masks")
    tiny.write(job, segmentation.net(feeds))
    data, labels = tiny.fed(job, batches=10)  # 60 draws agree by chance once in 10^18 runs
    bright = data[:, :1] > 0
    same, flipped = ((bright == mask).all((1, 2, 3)) for mask in (labels, labels[..., ::-1]))
    job.observe(
        MISALIGNED, flipped.any() and np.all(same | flipped), "some masks are mirror images"
    )
    job.expect_close(labels, bright, "the masks")
