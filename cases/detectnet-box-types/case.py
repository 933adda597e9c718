"""DetectNet hands cv2.groupRectangles float boxes, and reads each vote as weight[0].

OpenCV 4.5.4 stopped accepting the first and flattened the second. An untrained net proposes no
boxes, so the call is first made at a validation, epochs in.
"""

import json
from functools import partial
from pathlib import Path

from caffe_faults import Fault, Need, Recorded, Source, needs
from caffe_faults.catalogue.prefetch import Download
from caffe_faults.nets import detectnet


def fetch_cv2(release, minors, python, offline):
    """The wheel, which fits these Python 3 releases. Any other calls it in a Python 3.8."""
    # Imported here because `diagnose` reads every case.
    from caffe_faults.builds.cache import cache_root, digest, ensure_folder
    from caffe_faults.builds.conda_forge import Environment, ensure_environment
    from caffe_faults.builds.wheels import ensure_wheel, tags_of

    requirement = f"opencv-python-headless=={release}"
    if tags_of(python).version in [f"3{minor}" for minor in minors]:
        return ensure_wheel(python, requirement, offline)
    other = ensure_environment(Environment("python3.8", ("python 3.8.*",)), offline) / "bin/python"
    real = {
        "version": release.rpartition(".")[0],
        "python": str(other),
        "cv2": str(ensure_wheel(other, requirement, offline)),
        "numpy": str(ensure_wheel(other, "numpy==1.24.4", offline)),
    }
    module = Path(__file__).with_name("forwarding.py").read_bytes()

    def fill(folder):
        (folder / "cv2").mkdir()
        (folder / "cv2/__init__.py").write_bytes(module)
        (folder / "cv2/real.json").write_text(json.dumps(real))

    return ensure_folder(cache_root() / "wheels" / digest(module, repr(real)), fill)


WHEELS = {
    "4.5.3": Download(partial(fetch_cv2, "4.5.3.56", range(6, 10))),
    "4.5.4": Download(partial(fetch_cv2, "4.5.4.60", range(6, 11))),
    "4.10.0": Download(partial(fetch_cv2, "4.10.0.84", range(7, 100))),
}

fault = Fault(
    id="detectnet-box-types",
    title="DetectNet's clustering passes boxes that this OpenCV does not take",
    family="python",
    source=Source(
        "https://forums.developer.nvidia.com/t/train-caffe-model-task-failed-with-error-code-9/65779"
    ),
    record=Recorded("box types"),
    needs=[needs.python_layers],
    culprit="cv2.groupRectangles",
)


def cluster(job, layer, cv2, via="pycaffe", validate_early=True):
    overlay = [job.download(WHEELS[cv2])] if cv2 else []
    if cv2 and (overlay[0] / "cv2/real.json").exists():
        job.note(f"cv2 {cv2} has no wheel for this Python, so a Python 3.8 made its calls")
    run = detectnet.train(job, layer, validate_early, via, python_path=[".", *overlay])
    if cv2:
        job.expect(f"Clustering with cv2 {cv2}" in run.log, f"cv2 {cv2} was not the one loaded")
    if validate_early:
        detectnet.expect_the_box(job, run)
    else:
        detectnet.expect_the_snapshot(job, run)


def variant(name, layer, cv2=None, via="pycaffe", more_fixes=(), more_needs=()):
    fault.case(
        variant=name,
        trigger=dict(layer=layer, cv2=cv2, via=via),
        fixes={"integer-list": dict(layer="clustering.Portable"), **dict(more_fixes)},
        needs=[*more_needs, detectnet.takes_wheels if cv2 else detectnet.groups_rectangles],
    )(cluster)


WORKAROUND = {"validate-last": dict(validate_early=False)}
ITS_OWN = Need(
    "the target's own DetectNet layer",
    lambda target: target.has_module(detectnet.NVIDIA_LAYER.rpartition(".")[0]),
    "only NVIDIA's fork has one",
    is_scope=True,
)

variant("floats", "clustering.FloatList")
variant("array", "clustering.FloatArray", more_fixes=WORKAROUND)
variant("own-layer", detectnet.NVIDIA_LAYER, more_needs=[ITS_OWN])
variant("own-layer-tool", detectnet.NVIDIA_LAYER, via="tool", more_needs=[ITS_OWN])
variant("floats-4.5.3", "clustering.FloatList", "4.5.3")
variant("floats-4.5.4", "clustering.FloatList", "4.5.4", more_fixes=WORKAROUND)
variant("floats-4.10-tool", "clustering.FloatList", "4.10.0", via="tool")
variant("weights-4.10", "clustering.IntList", "4.10.0")
