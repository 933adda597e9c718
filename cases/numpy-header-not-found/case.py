"""pip and conda keep NumPy's headers inside the package, where only NumPy can say."""

from pathlib import Path

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import programs

SOURCE = """
    #include <stdio.h>
    #include <numpy/arrayobject.h>

    int main(void) { printf("%d\\n", NPY_FLOAT32); }
"""
ASK = """
    import sysconfig
    report(python=sysconfig.get_path("include"), numpy=np.get_include(), code=np.dtype("f4").num)
"""


fault = Fault(
    id="numpy-header-not-found",
    title="`make pycaffe` does not find numpy/arrayobject.h",
    family="building",
    source=Source("https://github.com/alexgkendall/caffe-segnet/issues/72"),
    record=Recorded("numpy header folder"),
    needs=[*programs.system_toolchain],
)


@fault.case(
    trigger=dict(folders=["python"]),
    fixes={"get-include": dict(folders=["numpy", "python"])},
    devices=["cpu"],
)
def example_path(job, folders):
    asked = job.python(ASK)
    if not Path(asked["python"], "Python.h").exists():
        job.skip("needs this Python's headers: install python3-dev")
    # With -O1, the unused import_array() is dropped, and libpython is not needed.
    programs.build(job, "main.c", SOURCE, "-O1", *(f"-I{asked[name]}" for name in folders))
    programs.expect_output(job, asked["code"])
