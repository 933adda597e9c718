"""Each layer becomes an HDF5 group of its name, and a slash there names a parent group."""

from caffe_faults import Error, Fault, SetField, Sign, Source, guessed, needs
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv, dense
from caffe_faults.observed.log import LoggedCause, of_kind

fault = Fault(
    id="hdf5-snapshot-with-slash-in-layer-name",
    title="An HDF5 snapshot is taken of a net with a slash in a layer's name",
    family="weights",
    source=Source("the check in Net::ToHDF5, src/caffe/net.cpp"),
    cause="HDF5 reads a name such as GoogLeNet's conv1/7x7 as a path, whose parent does not exist.",
    fix="Remove snapshot_format: HDF5, or take the slashes out of the layers' names.",
    culprit="snapshot_format",
    needs=[needs.field("SolverParameter.snapshot_format")],
    symptoms=[Error("no-group", "layer_data_hid >= 0 (-1 vs. 0) Error saving weights to")],
    edits=guessed(lambda job: [SetField(job.solver, "snapshot_format", "BINARYPROTO")]),
    signs=[Sign(LoggedCause, of_kind("slash in name"))],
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
