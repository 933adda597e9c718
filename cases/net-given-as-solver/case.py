"""A solver file is parsed as a SolverParameter, which has none of a net's fields."""

import re
from pathlib import Path

from caffe_faults import Error, Fault, SetFlag, Sign, Source
from caffe_faults.nets import tiny
from caffe_faults.observed.files import WrongFile
from caffe_faults.observed.log import LoggedCause, of_kind

NET_FIELD = re.compile(r'"caffe\.SolverParameter" has no field named "(name|layers?|input)"')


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
    cause="--solver and get_solver() take the solver's file, which in turn names the net.",
    fix="Give solver.prototxt.",
    symptoms=[
        Error(
            "unparsable",
            "Failed to parse SolverParameter file: {net.prototxt}",
            context=[NET_FIELD],
        )
    ],
    signs=[
        Sign(WrongFile, lambda file: file == WrongFile("solver", "net")),
        Sign(LoggedCause, of_kind("net as solver")),
    ],
    edits=edits,
)


@fault.case(trigger=dict(file="net.prototxt"), fixes={"solver": dict(file="solver.prototxt")})
def swapped(job, file):
    tiny.write(job)
    job.expect_learning(job.train(solver=file))
