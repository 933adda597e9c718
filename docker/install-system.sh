#!/bin/sh
# Installs what compiles Caffe, and a Python for the controller in /opt/controller.
set -eu

set -- ca-certificates g++ protobuf-compiler \
    libboost-filesystem-dev libboost-python-dev libboost-thread-dev \
    libgflags-dev libgoogle-glog-dev libhdf5-dev libleveldb-dev liblmdb-dev libopenblas-dev \
    libprotobuf-dev python3-dev python3-venv \
    python3-numpy python3-protobuf python3-scipy python3-six python3-skimage
# JetPack images come with NVIDIA's OpenCV. A second one is a fault in our own catalogue.
if [ ! -d /usr/include/opencv4 ] && [ ! -d /usr/include/opencv2 ]; then
    set -- "$@" libopencv-core-dev libopencv-highgui-dev libopencv-imgproc-dev
    # JetPack 4 is Ubuntu 18.04, whose NumPy is too old for every arm64 wheel of cv2.
    if grep -q '^VERSION_ID="18.04"' /etc/os-release; then
        set -- "$@" python3-opencv
    fi
fi
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
apt-get clean
rm -rf /var/lib/apt/lists/*

# The controller stays off PATH, so `python3` is always the interpreter that Caffe is built for.
if python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    python3 -m venv /opt/controller
elif command -v micromamba >/dev/null; then
    export MAMBA_ROOT_PREFIX=/tmp/micromamba
    micromamba create --yes --prefix /opt/controller --channel conda-forge python=3.11 pip
    rm -rf "$MAMBA_ROOT_PREFIX"
else
    echo "This stage needs a base image with Python 3.10 or later, such as Ubuntu 22.04." >&2
    exit 1
fi
