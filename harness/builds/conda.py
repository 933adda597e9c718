"""The `conda` build: conda-forge's Caffe 1.0, which needs no compiler and no root."""

import platform
import subprocess
from pathlib import Path

from ..errors import CannotRun
from .conda_forge import Environment, ensure_environment
from .installation import BuildOptions, Installation
from .recipe import pycaffe

ENVIRONMENT = Environment(
    name="caffe-1.0",
    # The caffe package does not pin the OpenCV it links, so its own dependencies solve to an
    # environment in which it cannot be imported. These are the versions it was built with.
    specs=(
        "python 3.8.*",
        "libopencv 4.3.0.*",
        "hdf5 1.10.6.*",
        "boost 1.72.*",
        "libprotobuf 3.12.*",
        "protobuf",
        "glog 0.4.*",
        "gflags 2.2.*",
        "lmdb 0.9.*",  # 1.0 has another file format
        "leveldb",
        "snappy",
        "libblas * *openblas",
        "numpy",
        "scipy",
        "scikit-image",
        "six",
        "h5py",
        "libgl",  # cv2 loads Qt, which expects the system to have it; servers do not
    ),
    alone=("caffe 1.0 py38h651ffd7_210",),
    # Only Qt's tools and plug-ins use these.
    omit=("libclang", "mysql-libs", "libpq", "gst-plugins-base", "gstreamer", "nss", "nspr"),
)


def is_available() -> bool:
    return platform.system() == "Linux" and platform.machine() == "x86_64"


def ensure_conda(options: BuildOptions) -> Installation:
    if not is_available():
        raise CannotRun(
            f"conda-forge has Caffe only for Linux on x86-64, and this is {platform.system()} on "
            f"{platform.machine()}. On Linux, compile it with `--caffe source` (or `--caffe cuda` "
            "on a Jetson). Elsewhere, use the Docker image."
        )
    if options.source_tree:
        raise CannotRun(
            "The conda build is ready-made, so it would not test --source-tree. "
            "Compile that tree with `--caffe source`, `--caffe emulated-gpu` or `--caffe cuda`."
        )
    prefix = ensure_environment(ENVIRONMENT, options.offline, finish=_finish)
    return Installation(
        python=prefix / "bin" / "python",
        tool=prefix / "bin" / "caffe",
        env={
            # The user's own Python 3.8 packages would come before the environment's.
            "PYTHONNOUSERSITE": "1",
            # The Python inside the tool finds its standard library by searching PATH.
            "PATH": str(prefix / "bin"),
        },
    )


def _finish(prefix: Path) -> None:
    package = prefix / "lib/python3.8/site-packages/caffe"
    files = {name: (package / name).read_bytes() for name in pycaffe.FILES}
    for name, text in pycaffe.mended(files).items():
        (package / name).unlink(missing_ok=True)  # it is a hard link into the downloads
        (package / name).write_bytes(text)
    # This writes the byte code that runs may not write. The first probe explains any failure.
    command = [str(prefix / "bin" / "python"), "-I", "-c", "import caffe, cv2"]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
