"""An object is reused exactly when nothing that went into it has changed."""

from dataclasses import replace

import pytest

from caffe_faults.builds.recipe.flavour import CudnnHeaders, Flavour
from caffe_faults.builds.recipe.sources import Sources
from caffe_faults.builds.recipe.toolchain import Toolchain
from caffe_faults.builds.recipe.units import PRELUDE, PRELUDE_TEXT, Planner

FILES = {
    PRELUDE: PRELUDE_TEXT,
    "build/src/caffe/proto/caffe.pb.h": b"",
    "include/caffe/blob.hpp": b" #  include <caffe/common.hpp>\n",
    "include/caffe/common.hpp": b'#include "caffe/blob.hpp"\n',
    "include/caffe/other.hpp": b"",
    "src/caffe/blob.cpp": b'#include "caffe/blob.hpp"\n#include "../private.inc"\n',
    "src/caffe/factory.cpp": b"#include <boost/python.hpp>\n",
    "src/caffe/macro.cpp": b"#include HEADER\n",
    "src/private.inc": b"",
}
SYSTEM = Toolchain("g++", (), (), "protoc", (3, 21), "versions")
PLAIN = Flavour("plain")


def keys(edit=None, text=b"// edited", **changes):
    sources = Sources()
    sources.files = FILES | ({edit: FILES[edit] + text} if edit else {})
    planner = replace(Planner(sources, PLAIN, SYSTEM, "1.0", ("/py3",), "numpy"), **changes)
    return {
        name: planner.unit(f"src/caffe/{name}.cpp").key for name in ("blob", "factory", "macro")
    }


def recompiled(before, after):
    return [name for name in before if before[name] != after[name]]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ("src/caffe/blob.cpp", ["blob"]),
        ("src/private.inc", ["blob"]),
        ("include/caffe/common.hpp", ["blob", "macro"]),
        ("include/caffe/other.hpp", ["macro"]),
        ("build/src/caffe/proto/caffe.pb.h", ["blob", "macro"]),
    ],
)
def test_an_edit_recompiles_what_may_include_it(edit, expected):
    assert recompiled(keys(), keys(edit)) == expected


@pytest.mark.parametrize(
    "changes",
    [
        dict(flavour=replace(PLAIN, gpu=True)),
        dict(flavour=replace(PLAIN, defines=("USE_CUDNN",))),
        dict(flavour=replace(PLAIN, externals="CUDA 12")),
        dict(toolchain=replace(SYSTEM, versions="upgraded")),
    ],
)
def test_other_settings_recompile_everything(changes):
    assert recompiled(keys(), keys(**changes)) == ["blob", "factory", "macro"]


def test_another_interpreter_recompiles_only_what_uses_python():
    assert recompiled(keys(), keys(python_include_dirs=("/py2",))) == ["factory"]


def test_a_flavours_name_recompiles_nothing():
    assert keys() == keys(flavour=Flavour("another"))


def test_objects_of_conda_forges_toolchain_serve_in_any_cache(monkeypatch):
    def in_cache(cache, folder):
        monkeypatch.setenv("CAFFE_FAULTS_CACHE", cache)
        at = f"{cache}/conda/{folder}"
        toolchain = replace(SYSTEM, compiler=f"{at}/g++", include_dirs=[f"{at}/include"], prefix=at)
        return keys(toolchain=toolchain, python_include_dirs=(f"{at}/include/python3.8",))

    assert in_cache("/one (1)", "toolchain-a") == in_cache("/other", "toolchain-b") != keys()


def test_a_header_that_is_forced_on_a_file_counts(monkeypatch):
    forced = "build/src/opencv_names.hpp"
    monkeypatch.setitem(FILES, forced, b"")
    monkeypatch.setitem(FILES, "src/private.inc", b"#include <opencv2/core.hpp>\n")
    assert recompiled(keys(), keys(forced)) == ["blob", "macro"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b'#ifdef USE_CUDNN // why\n#include "caffe/util/cudnn.hpp"\n#endif\n', []),
        (b"#ifdef USE_CUDNN\nint member;\n#endif\n", ["blob", "macro"]),
        (b"cudnnHandle_t handle;", ["blob", "macro"]),
    ],
)
def test_cudnn_recompiles_only_the_files_that_it_changes(text, expected):
    edit, with_cudnn = "include/caffe/common.hpp", replace(PLAIN, cudnn=CudnnHeaders(("/dnn",)))
    assert recompiled(keys(edit, text), keys(edit, text, flavour=with_cudnn)) == expected


def test_a_cpp_file_that_includes_thrust_goes_to_nvcc():
    sources = Sources()
    sources.files = FILES | {"src/caffe/sums.cpp": b'#include "thrust/device_vector.h"\n'}
    planner = Planner(sources, replace(PLAIN, cuda_compiler=("nvcc",)), SYSTEM, "1.0", (), "")
    compilers = [planner.unit(f"src/caffe/{name}.cpp").command[0] for name in ("sums", "blob")]
    assert compilers == ["nvcc", "g++"]
