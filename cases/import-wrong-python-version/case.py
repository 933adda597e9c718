"""Python 2 and 3 export other symbols, and look for another entry point in an extension."""

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import FailedImport


def lacks_its_python(seen):
    of_python = seen.lacks == "symbol" and seen.name.startswith(("Py", "_Py"))
    return of_python or seen.lacks == "entry point"


fault = Fault(
    id="import-wrong-python-version",
    title="pycaffe was built for another version of Python",
    family="environment",
    source=Source("the module's definition in python/caffe/_caffe.cpp"),
    record=Recorded("other python"),
    signs=[Sign(FailedImport, lacks_its_python)],
    not_run="it takes an interpreter that cannot import caffe, and that cannot be a target",
)
