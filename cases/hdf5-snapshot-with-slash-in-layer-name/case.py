"""Each layer becomes an HDF5 group of its name, and a slash there names a parent group."""

from caffe_faults import Fault, Recorded, SetField, Source, guessed, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense

fault = Fault(
    id="hdf5-snapshot-with-slash-in-layer-name",
    title="An HDF5 snapshot is taken of a net with a slash in a layer's name",
    family="weights",
    source=Source("the check in Net::ToHDF5, src/caffe/net.cpp"),
    record=Recorded("slash in name"),
    culprit="snapshot_format",
    needs=[needs.field("SolverParameter.snapshot_format")],
    edits=guessed(lambda job: [SetField(job.solver, "snapshot_format", "BINARYPROTO")]),
)


@fault.case(
    trigger=dict(name="stem/3x3", form="HDF5"),
    fixes={"binaryproto": dict(form="BINARYPROTO"), "renamed": dict(name="stem_3x3")},
)
def snapshot(job, name, form):
    net = tiny.classifier(hidden=conv(name, "data"), score=dense("score", name))
    saving = dict(snapshot_after_train=True, snapshot_prefix="base", snapshot_format=form)
    tiny.write(job, net, max_iter=10, **saving)
    saved_loss = job.train().losses[-1]
    job.solver(max_iter=2)
    model = "base_iter_10.caffemodel" + (".h5" if form == "HDF5" else "")
    tiny.expect_loaded(job, job.train(weights=model), saved_loss)
