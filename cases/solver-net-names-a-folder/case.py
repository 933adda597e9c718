"""A folder opens like a file and reads as no text, which is a sound net of no layers."""

from caffe_faults import Fault, Recorded, SetField, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.job import BadSetting


def edits(job):
    for field in ("net", "train_net"):
        folder = getattr(job.solver, field, "")
        for path in sorted((job.folder / folder).glob("*.prototxt")) if folder else ():
            yield SetField(job.solver, field, f"{folder.rstrip('/')}/{path.name}")


fault = Fault(
    id="solver-net-names-a-folder",
    title="The solver's net is a folder, or has no layers",
    family="solver",
    source=Source("the check in Net::ForwardFromTo, src/caffe/net.cpp"),
    record=Recorded("no layers"),
    culprit="net",
    edits=edits,
    signs=[Sign(BadSetting, lambda bad: bad.name == "net")],
)


@fault.case(trigger=dict(path="model"), fixes={"file": dict(path="model/net.prototxt")})
def folder(job, path):
    job.lmdb("train_lmdb", *tiny.pictures())
    job.net(tiny.classifier(), name="model/net.prototxt")
    job.solver(net=path)
    job.expect_learning(job.train())
