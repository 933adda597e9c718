"""OpenCV 2.4 and a later one export the same C++ names, and the one that loaded first wins.

So cv2 hands its matrices to the other version's code. That happens only when groupRectangles has
a cluster to return, which is why training first runs for epochs.

With 2.4 first, the call segfaults. With the later one first, under a 2.4 cv2, the outcome depends
on where 2.4's core was loaded: its _OutputArray starts with a vtable pointer, where later versions
keep their flags. The old-cv2 variants choose that place.
"""

import re

from caffe_faults import Fault, Met, Need, Recorded, Sign, Source, needs, wheel
from caffe_faults.errors import CannotRun
from caffe_faults.nets import detectnet
from caffe_faults.observed.installation import TwoOpenCvs
from caffe_faults.targets import old_cv2
from caffe_faults.targets.opencv import cores, find_old_core, is_old_core

# Not declared downloads, which `build` would fetch for everyone: few have a 2.4 to use them with.
STATIC_CV2 = "opencv-python-headless==4.5.3.56"
OPENCV_3_4 = "opencv 3.4.1 py36_blas_openblash829a850_201"

# Bits 16 to 20 of the flags say what kind of array it is, and bit 31 that its type is fixed.
# Bit 29 means nothing. It keeps the library away from the stray pointer that is read as a Mat.
AS_MAT, AS_MATX = 0x2001_0000, 0x2002_0000


WHERE_FROM = "from Ubuntu 16.04's python-opencv, or from a shared build of OpenCV 2.4's source"
ANY_OLD = Need(
    "OpenCV 2.4",
    lambda target: find_old_core(target) or old_cv2.find_old_cv2(target),
    "give its cv2.so as --old-cv2 with --caffe source-py27, or its core library as --opencv-core "
    f"with --caffe conda. Get them {WHERE_FROM}",
)
OLD_CORE = Need("an OpenCV 2.4 core library", find_old_core, "give one with --opencv-core")
LATER_CV2 = Need(
    "a cv2 that links a later OpenCV dynamically",
    lambda target: not all(map(is_old_core, cores(target.probe("opencv()")["libraries"]))),
    "use --caffe conda",
)
OLD_CV2 = Need(
    "an OpenCV 2.4 cv2 on Python 2.7",
    old_cv2.find_old_cv2,
    f"use --caffe source-py27, and give --old-cv2 a cv2.so {WHERE_FROM}",
)
LATER_CAFFE = Need(
    "a Caffe that links a later OpenCV alone",
    lambda target: {is_old_core(core) for core in cores(target.libraries)} == {False},
    "use --caffe source-py27",
)
OWN_WHEEL = Need(
    "a managed build, whose cv2 is the wheel",
    lambda target: target.kind == "managed",
    "use --caffe source-py27",
)

# By whether Caffe's own cores are 2.4.
ORDERS = {
    (True,): "Caffe loads OpenCV 2.4 and cv2 a later one, so cv2's calls can land in 2.4's code. "
    "DetectNet's validation then dies of SIGSEGV.",
    (False,): "Caffe loads a later OpenCV and cv2 loads 2.4, so cv2's calls can land in the later "
    "one's code. DetectNet's validation then dies of SIGSEGV or of an OpenCV error such as "
    "`mtype == type0`, which changes from run to run.",
}


def by_order(seen):
    yield Met(cause=ORDERS.get(seen.caffes) if len(set(seen.loaded)) > 1 else None)


fault = Fault(
    id="detectnet-two-opencvs",
    title="Two OpenCV versions in one process break DetectNet's validation",
    family="environment",
    source=Source("https://github.com/NVIDIA/DIGITS/issues/1716"),
    record=Recorded("two opencvs"),
    needs=[ANY_OLD, needs.python_layers],
    culprit="cv2.groupRectangles",
    signs=[Sign(TwoOpenCvs, by_order)],
)


def cluster(job, via, old_core=True, static_cv2=False, validate_early=True):
    if not old_core and any(map(is_old_core, cores(job.target.libraries))):
        job.skip("this Caffe links OpenCV 2.4 itself: rebuild it against cv2's OpenCV")
    if static_cv2:
        job.require(detectnet.takes_wheels)
    overlay = [job.download(wheel(STATIC_CV2))] if static_cv2 else []
    loading = [load_first(find_old_core(job.target))] if old_core else []
    train(job, via, loading, validate_early, overlay)


def cluster_with_old_cv2(job, via, flags, later_first=True, static_cv2=False, validate_early=True):
    loading, env = [], {}
    if later_first and via == "tool":
        env["LD_PRELOAD"] = str(later_core(job))  # ahead of the one that the program links
    elif later_first:
        loading.append(load_first(later_core(job)))
    if static_cv2:
        job.require(OWN_WHEEL)
    else:
        old = old_cv2.find_old_cv2(job.target)
        old_cv2.copy_loaders(job.folder)
        loading += [
            "import old_cv2, placing",
            f"placing.load({bytes(old.core)!r}, {old.vtable_offset:#x}, {flags:#x})",
            f"old_cv2.load({bytes(old.module)!r})",
        ]
    train(job, via, loading, validate_early, env=env)


def later_core(job):
    """3.4, as in the report, on a managed build. Someone's own build is tried with its own."""
    own = cores(job.target.libraries)[0]
    if job.target.kind != "managed":
        return own
    # Imported here because `diagnose` reads every case.
    from caffe_faults.builds.conda_forge import ensure_package

    try:
        prefix = ensure_package(OPENCV_3_4, job.target.options.build.offline)
    except CannotRun:
        job.note(f"OpenCV 3.4 could not be downloaded, so {own.name} was loaded first")
        return own
    return prefix / "lib" / "libopencv_core.so.3.4"


def load_first(core):
    """This gives a core the precedence that it has in a caffe program linked to it."""
    return f"import ctypes\nctypes.CDLL({bytes(core)!r}, ctypes.RTLD_GLOBAL)"


def train(job, via, loading, validate_early, overlay=(), env=None):
    job.write("layers.py", "\n".join([*loading, "from clustering import Portable\n"]))
    run = detectnet.train(
        job, "layers.Portable", validate_early, via, python_path=[".", *overlay], env=env
    )
    if "Protocol Buffer runtime library" in run.ending:
        job.skip("this cv2 bundles another protobuf, so the caffe tool cannot import it")
    if refusal := re.search(r"CannotPlace: (.*)", run.log):
        job.skip(f"OpenCV 2.4 cannot be loaded at a chosen address here: {refusal[1]}")
    if validate_early:
        detectnet.expect_the_box(job, run)
    else:
        detectnet.expect_the_snapshot(job, run)


FIXES = {"static-wheel": dict(static_cv2=True), "validate-last": dict(validate_early=False)}
for via in ("pycaffe", "tool"):
    fault.case(
        variant=via,
        trigger=dict(via=via),
        fixes={"one-opencv": dict(old_core=False), **FIXES},
        needs=[OLD_CORE, detectnet.groups_rectangles, LATER_CV2],
    )(cluster)

for outcome, flags in {"segfault": AS_MAT, "mtype": AS_MATX}.items():
    # pycaffe keeps Caffe's own OpenCV to itself, so cv2 can be left with 2.4's code alone.
    # The tool would have to be rebuilt for that.
    for via, more in {"pycaffe": {"own-core": dict(later_first=False)}, "tool": {}}.items():
        fault.case(
            variant=f"old-cv2-{outcome}-{via}",
            trigger=dict(via=via, flags=flags),
            fixes=more | FIXES,
            needs=[OLD_CV2, LATER_CAFFE],
        )(cluster_with_old_cv2)
