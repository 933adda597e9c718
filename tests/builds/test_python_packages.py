"""The packages that a source build lays over its interpreter."""

from dataclasses import replace

import pytest

from caffe_faults.builds.recipe.flavour import PythonKit
from caffe_faults.builds.recipe.interpreter import SYSTEM_PYTHON, describe, supply_packages
from caffe_faults.builds.recipe.toolchain import Toolchain
from caffe_faults.builds.source import python_27
from caffe_faults.builds.wheels import ensure_wheel
from caffe_faults.errors import CannotRun

PROTOC = (3, 21)
TOOLCHAIN = Toolchain("", (), (), "", PROTOC, "", prefix="/with no libraries")


@pytest.mark.parametrize(("numpy", "suits"), [("1.9.3", False), ("1.16.6", True)])
def test_cv2_is_supplied_only_where_it_imports(managed, tmp_path, capsys, numpy, suits):
    """Python 2.7 has wheels of a NumPy that is too old for its cv2, as JetPack 4's is."""
    managed("source-py27")
    kit = python_27(offline=False)
    own = ensure_wheel(kit.executable, f"numpy=={numpy}", offline=False) / "numpy"
    (tmp_path / "numpy").symlink_to(own)
    python = replace(describe(kit, TOOLCHAIN), numpy_include=own / "core/include", has_cv2=False)
    supply_packages(python, PROTOC, tmp_path, offline=False)
    assert (tmp_path / "cv2").exists() == suits
    assert ("numpy.core.multiarray failed to import" in capsys.readouterr().err) != suits


def test_the_systems_packages_are_named_where_wheels_cannot_be_had(empty_cache, tmp_path):
    python = replace(describe(PythonKit(SYSTEM_PYTHON), TOOLCHAIN), numpy_include=None)
    with pytest.raises(CannotRun, match=r"apt-get install .* python3-skimage"):
        supply_packages(python, PROTOC, tmp_path, offline=True)
