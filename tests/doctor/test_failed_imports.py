"""The engine says what an import lacked, and the catalogue which fault that is."""

from pathlib import Path

import pytest

from caffe_faults.diagnosis.refusals import explained
from caffe_faults.targets.import_failure import explain_import_failure
from caffe_faults.targets.running.supervisor import SupervisorLost


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        ("No module named 'caffe'", "pycaffe-not-on-path"),
        ("No module named 'caffe._caffe'", "pycaffe-not-built"),
        ("No module named proto", "pycaffe-not-built"),
        ("No module named skimage.io", "pycaffe-dependency-missing"),
        ("libglog.so.0: cannot open shared object file", "shared-library-not-found"),
        ("_caffe.so: undefined symbol: _ZN5boost6python6detailE", "import-boost-python-symbol"),
        ("_caffe.so: undefined symbol: PyString_Size", "import-wrong-python-version"),
        ("dynamic module does not define init function", "import-wrong-python-version"),
        ("libcaffe.so: undefined symbol: _ZN2cv6resizeE", None),
        ("libcaffe.so: undefined symbol: _ZN7leveldb2DB4OpenERKSs", "cxx-string-abi-differs"),
        ("numpy.core.multiarray failed to import", "numpy-differs-from-build"),
        ("something else", None),
    ],
)
def test_what_is_lacking_names_the_fault(catalogue, error, fault):
    lost = SupervisorLost(log=f"ImportError: {error}\n", returncode=1, spoke=True)
    failure = explain_import_failure(Path("python"), lost, timeout=1)
    assert explained(failure.finding, failure, catalogue.faults).fault == fault
