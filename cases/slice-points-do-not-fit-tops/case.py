"""N tops take N - 1 cuts. With none given, the axis is cut into equal parts."""

from caffe_faults import Fault, Recorded, SetField, Source
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, layer, lmdb_feed


def edits(job):
    """The axis's two ends are no cuts."""
    if job.layer and (shape := job.shapes.get(job.layer.bottom[0])):
        own = job.layer.slice_param
        ends = (0, shape[own.slice_dim if own.HasField("slice_dim") else own.axis])
        cuts = [point for point in own.slice_point if point not in ends]
        yield SetField(job.layer, "slice_param.slice_point", cuts)


fault = Fault(
    id="slice-points-do-not-fit-tops",
    title="A Slice layer's slice_points do not go with its tops",
    family="shapes",
    source=Source("the checks in SliceLayer::Reshape, src/caffe/layers/slice_layer.cpp"),
    record=Recorded("slice points"),
    edits=edits,
)


@fault.case(
    trigger={},
    fixes={"one-cut": dict(points=[2])},
    variants={"end-given": dict(points=[2, 3]), "uneven": dict(points=[])},
)
def channels(job, points):
    cuts = " ".join(f"slice_point: {point}" for point in points)
    cut = layer("cut", "Slice", "data", ("two", "third"), f"slice_param {{ {cuts} }}")
    feed = lmdb_feed() + cut + layer("unused", "Silence", "third", ())
    run = tiny.learn(job, tiny.classifier(feed, conv("conv1", "two")))
    job.expect_close(logged.shape(run, "cut"), [6, 2, 8, 8], "the first part's shape")
