"""A solver file is parsed as a SolverParameter, which has none of a net's fields."""

from pathlib import Path

from caffe_faults import Fault, Recorded, SetFlag, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.files import WrongFile


def edits(job):
    net = Path(job.flags.get("--solver", ""))
    for path in sorted((job.folder / net.parent).glob("*solver*.p*t*")):
        if any(f'{start}{net.name}"' in job.text(str(path)) for start in '"/'):
            yield SetFlag("--solver", str(net.with_name(path.name)))


fault = Fault(
    id="net-given-as-solver",
    title="The net's prototxt is given as the solver",
    family="solver",
    source=Source(
        "the check in ReadSolverParamsFromTextFileOrDie, src/caffe/util/upgrade_proto.cpp"
    ),
    record=Recorded("net as solver"),
    signs=[Sign(WrongFile, lambda file: file == WrongFile("solver", "net"))],
    edits=edits,
)


@fault.case(trigger=dict(file="net.prototxt"), fixes={"solver": dict(file="solver.prototxt")})
def swapped(job, file):
    tiny.write(job)
    job.expect_learning(job.train(solver=file))
