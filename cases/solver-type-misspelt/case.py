"""Solver types are looked up by their exact names."""

from caffe_faults import Fault, Recorded, Source, general, needs
from caffe_faults.nets import tiny

fault = Fault(
    id="solver-type-misspelt",
    title="The solver's type is written in the wrong case",
    family="solver",
    source=Source("the check in SolverRegistry::CreateSolver, include/caffe/solver_factory.hpp"),
    record=Recorded("solver misspelt"),
    needs=[needs.field("SolverParameter.type")],
    culprit="type",
    edits=general("name"),
)


@fault.case(trigger=dict(kind="ADAM"), fixes={"exact-name": dict(kind="Adam")})
def capitals(job, kind):
    tiny.learn(job, type=kind, base_lr=0.01, momentum=0.9)
