"""Python's headers are in a folder that bears its version, which no compiler searches by itself."""

from pathlib import Path

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <Python.h>

    int main(void) { printf("%d.%d\\n", PY_MAJOR_VERSION, PY_MINOR_VERSION); }
"""


fault = Fault(
    id="python-header-not-found",
    title="The compiler does not find Python.h or pyconfig.h",
    family="building",
    source=Source("PYTHON_INCLUDE in Caffe's Makefile.config.example"),
    record=Recorded("python header folder"),
    needs=[*programs.system_toolchain],
)


@fault.case(trigger=dict(ask=False), fixes={"sysconfig": dict(ask=True)}, devices=["cpu"])
def other_version(job, ask):
    own = job.python('import sysconfig; report(folder=sysconfig.get_path("include"))')["folder"]
    if not Path(own, "Python.h").exists():
        job.skip("needs this Python's headers: install python3-dev")
    programs.build(job, "main.c", SOURCE, f"-I{own if ask else '/usr/include/python3.5m'}")
    programs.expect_output(job, job.target.python_version.rpartition(".")[0])
