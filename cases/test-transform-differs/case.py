"""Each data layer has its own transform_param, and nothing compares the two."""

from caffe_faults import Fault, Met, Scene, SetField, Sign, Silent, Source
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import CENTRED, lmdb_feed

UNSCALED = Silent("test-differs", "The training loss falls, and the test loss is large")


def feeds(scene):
    return {each.top[0]: each for each in scene.of_type("Data", "ImageData", "WindowData")}


def scaling(feed):
    transform = feed.transform_param
    centred = transform.mean_file or any(transform.mean_value)
    return f"scale {transform.scale:.3g} and {'a' if centred else 'no'} mean"


def scaled_differently(scene):
    trained = feeds(scene.training) if scene.training else {}
    for top, feed in feeds(scene).items():
        if top in trained and scaling(feed) != scaling(trained[top]):
            other = f"{scene.training.locate(trained[top])} has {scaling(trained[top])}"
            cause = f"It has {scaling(feed)}, and {other}."
            yield Met(feed, "transform_param", cause=cause, inferred=True)


def edits(job):
    twins = [each for each in job.layers if job.layer and each.top[:1] == job.layer.top[:1]]
    if len(twins) != 2:
        return
    own = twins[twins[0] is job.layer].transform_param
    mean = {"mean_file": own.mean_file or None, "mean_value": list(own.mean_value)}
    settings = {"scale": float(f"{own.scale:.7g}"), **mean}
    yield [SetField(job.layer, f"transform_param.{name}", each) for name, each in settings.items()]


fault = Fault(
    id="test-transform-differs",
    title="The test data is not scaled as the training data is",
    family="data",
    source=Source("BaseDataLayer's constructor, src/caffe/layers/base_data_layer.cpp"),
    cause="scale or the mean was set in one of the two data layers only.",
    fix="Give both the same scale and mean.",
    tell_apart="It looks like overfitting, but also shows when validating on the training data.",
    symptoms=[UNSCALED],
    signs=[Sign(Scene, scaled_differently)],
    edits=edits,
)


@fault.case(trigger=dict(transform=""), fixes={"same": dict(transform=CENTRED)})
def no_transform(job, transform):
    job.lmdb("val_lmdb", *tiny.pictures())  # the training images, so the losses must agree
    feeds = lmdb_feed(phase="TRAIN") + lmdb_feed("val_lmdb", 6, transform, "TEST", "feed_val")
    tiny.write(job, tiny.classifier(feeds), **tiny.VALIDATE)
    run = job.python("""
        solver = caffe.get_solver("solver.prototxt")
        solver.solve()
        report(train=solver.net.blobs["data"].data, test=solver.test_nets[0].blobs["data"].data)
    """)
    job.expect_learning(run)
    job.expect_close(run["train"], tiny.scaled(tiny.pictures()[0]), "the training batch")
    job.observe_close(UNSCALED, run["test"], tiny.pictures()[0], "the test net gets raw pixels")
    job.expect_close(run.test_outputs("loss")[-1], run.losses[-1], "the test loss", 1e-3)
