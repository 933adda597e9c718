"""DetectNet hands cv2.groupRectangles float boxes, and reads each vote as weight[0].

OpenCV 4.5.4 stopped accepting the first and flattened the second. An untrained net proposes no
boxes, so the call is first made at a validation, epochs in.
"""

from caffe_faults import Fault, Need, Recorded, Source, needs, wheel
from caffe_faults.nets import detectnet

WHEELS = {
    "4.5.3": wheel("opencv-python-headless==4.5.3.56", minors=range(6, 10)),
    "4.5.4": wheel("opencv-python-headless==4.5.4.60", minors=range(6, 11)),
    "4.10.0": wheel("opencv-python-headless==4.10.0.84", minors=range(7, 100)),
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
    run = detectnet.train(job, layer, validate_early, via, python_path=[".", *overlay])
    if cv2:
        job.expect(f"Clustering with cv2 {cv2}" in run.log, f"cv2 {cv2} was not the one loaded")
    if validate_early:
        detectnet.expect_the_box(job, run)
    else:
        detectnet.expect_the_snapshot(job, run)


def with_wheel(cv2):
    fits = Need(
        f"a Python that cv2 {cv2} has a wheel for",
        lambda target: WHEELS[cv2].suits(target.python),
        "use --caffe conda, or build for Python 3 with CAFFE_FAULTS_TOOLCHAIN=conda-forge",
    )
    return [detectnet.takes_wheels, fits]


def variant(name, layer, cv2=None, via="pycaffe", more_fixes=(), more_needs=()):
    fault.case(
        variant=name,
        trigger=dict(layer=layer, cv2=cv2, via=via),
        fixes={"integer-list": dict(layer="clustering.Portable"), **dict(more_fixes)},
        needs=[*more_needs, *(with_wheel(cv2) if cv2 else [detectnet.groups_rectangles])],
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
