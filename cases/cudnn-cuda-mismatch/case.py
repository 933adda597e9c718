"""cuDNN carries its own copy of the CUDA runtime, which must suit the driver as Caffe's does.

The check compares the versions that the target loads, and needs no GPU. The fault's cases use a
cuDNN that is too new for the driver, and one that is not: one creates a handle, and one trains.
"""

import os

from caffe_faults import Check, Fault, Need, Recorded, Sign, Silent, Source, needs
from caffe_faults.machine.cuda import cuda_version, dotted, mismatches
from caffe_faults.nets import tiny
from caffe_faults.nets.layers import conv
from caffe_faults.observed.installation import CudaMismatch
from caffe_faults.targets.cuda import READER, from_report

LIBRARIES = "CAFFE_FAULTS_CUDNN_LIBRARIES"
CREATE_FAILS = Silent("no-handle", "cudnnCreate returns an error, which a program may ignore")

fault = Fault(
    id="cudnn-cuda-mismatch",
    title="cuDNN was built for another CUDA",
    family="gpu-set-up",
    source=Source(
        'NVIDIA forums, "ERROR: Cannot create cuDNN handle. cuDNN won\'t be available", April 2018',
        fix_confirmed=True,
    ),
    record=Recorded("cudnn for another cuda"),
    symptoms=[CREATE_FAILS],
    signs=[Sign(CudaMismatch, lambda seen: seen.part == "cudnn")],
)
check = Check(id="cudnn-matches-cuda", title="The cuDNN, CUDA and driver in use go together")


@check.case(needs=[needs.cudnn], devices=["cpu"])
def versions(job):
    job.copy(READER)
    ask = "import cuda_versions\nreport(**cuda_versions.read())"
    stack = from_report(job.python(ask, set_device=False).values).stack
    if not (stack.cudnn_cuda and stack.runtime):
        job.skip("needs cuDNN 6 or later and a shared CUDA runtime, which say their versions")
    job.note("cuDNN, level 1 of 2: the loaded libraries' versions were compared")
    found = mismatches(stack)
    job.expect(not found, " ".join(finding.cause for finding in found.values()))


def choose_library(job, supported):
    """The first of the user's cuDNN libraries that the driver supports, or that it does not."""
    job.copy(READER)
    for path in map(os.path.abspath, os.environ[LIBRARIES].split(os.pathsep)):
        if not os.path.isfile(path):
            job.skip(f"{LIBRARIES} names {path}, which is not a file")
        ask = f"import cuda_versions\nreport(**cuda_versions.cudnn({path!r}))"
        number = job.python(ask, set_device=False)["cuda"]
        if number and job.target.cuda.stack.driver_runs(cuda_version(number)) is supported:
            return path, dotted(cuda_version(number))
    job.skip(
        f"{LIBRARIES} names no cuDNN that {'suits' if supported else 'is too new for'} the driver"
    )


two_libraries = Need(
    "two cuDNN libraries",
    lambda target: os.environ.get(LIBRARIES) or target.cudnn == "emulated",
    f"set {LIBRARIES} to one that is too new for the driver and one that suits it",
)


@fault.case(
    trigger=dict(supported=False),
    fixes={"matching-cudnn": dict(supported=True)},
    needs=[needs.physical_gpu, two_libraries],
    devices=["gpu"],
)
def handle(job, supported):
    path, cuda = choose_library(job, supported)
    job.note("cuDNN, level 2 of 2: handle creation was tried on the GPU")
    run = job.python(f"""
        import ctypes
        cudnn, handle = ctypes.CDLL({path!r}), ctypes.c_void_p()
        cudnn.cudnnGetErrorString.restype = ctypes.c_char_p
        status = cudnn.cudnnCreate(ctypes.byref(handle))
        report(status=status, words=cudnn.cudnnGetErrorString(status).decode(), handle=handle.value)
    """)
    detail = f"cudnnCreate of a cuDNN for CUDA {cuda} returned {run['words']}"
    not_initialized = run["words"] == "CUDNN_STATUS_NOT_INITIALIZED"
    job.observe(CREATE_FAILS, not_initialized and not supported, detail)
    job.expect(run["status"] == 0 and run["handle"], detail)


def training(job, via, supported):
    if job.target.cudnn == "emulated":
        job.note("The emulated cuDNN refuses a handle by NVIDIA's version rule, as modelled")
        env = {"EMULATED_CUDNN_CUDA": "10020" if supported else "11000"}
    else:
        env = {"LD_PRELOAD": choose_library(job, supported)[0]}
    job.lmdb("train_lmdb", *tiny.pictures())
    job.net(tiny.classifier(hidden=conv("conv1", "data")))
    job.solver(base_lr=0.01)
    job.expect_learning(job.train(via, env=env))


for via in ("pycaffe", "tool"):
    fault.case(
        variant=via,
        trigger=dict(via=via, supported=False),
        fixes={"matching-cudnn": dict(supported=True)},
        needs=[needs.cudnn_engine, two_libraries],
        devices=["gpu"],
    )(training)
