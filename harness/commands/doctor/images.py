"""pycaffe's image helpers, which most scripts that use a trained net go through."""

import numpy as np

from ...catalogue.experiment.trial import scratch_job
from ...catalogue.loading import load_catalogue
from ...diagnosis.explain import explain
from ...finding import Culprit, Finding
from ...logs.log import read_log
from ...targets.running.run import Run
from ...targets.target import Target
from .examination import Examination

_IMAGE = np.arange(48).reshape(4, 4, 3) ** 2 % 251 / 255  # RGB
_CROPS = [_IMAGE[y : y + 2, x : x + 2] for y, x in [(0, 0), (0, 2), (2, 0), (2, 2), (1, 1)]]
_NET = """
input: "data" input_dim: 1 input_dim: 3 input_dim: 2 input_dim: 2
layer { name: "same" type: "Power" bottom: "data" top: "same" }
"""
_PREDICT = "caffe.Classifier('net.prototxt', 'none.caffemodel', image_dims=(4, 4)).predict"
# Each one's call, and its right result.
_CALLS = {
    "caffe.io.load_image": ("caffe.io.load_image('image.png')", _IMAGE),
    "Classifier.predict": (
        f"{_PREDICT}([np.load('image.npy')])",
        np.mean([*_CROPS, *(crop[:, ::-1] for crop in _CROPS)], axis=0).transpose(2, 0, 1),
    ),
    "Classifier.predict(oversample=False)": (
        f"{_PREDICT}([np.load('image.npy')], False)",
        _CROPS[-1].transpose(2, 0, 1),
    ),
}


def examine(target: Target) -> Examination:
    working, findings = [], []
    with scratch_job(target, "cpu") as job:
        job.write("net.prototxt", _NET)
        job.write("none.caffemodel", b"")
        job.write("image.png", job.png(np.rint(255 * _IMAGE).transpose(2, 0, 1)[::-1]))
        np.save(job.path("image.npy"), _IMAGE)
        for name, (call, right) in _CALLS.items():
            run = job.python(f"report(result={call})", may_fail=True)
            if finding := _mismatch(run, right) if run.ok else _failure(run):
                finding.culprit = Culprit(component=name, file=str(target.package))
                findings.append(finding)
            else:
                working.append(name)
    return Examination({"Image helpers": f"{len(working)} of {len(_CALLS)} calls work"}, findings)


def _mismatch(run: Run, right: np.ndarray) -> Finding | None:
    result = np.ravel(run["result"])
    if result.size == right.size and np.allclose(result, right.ravel(), atol=1e-5):
        return None
    return Finding(
        cause="For a 4x4 image, it does not give the numbers that stock Caffe's gives.",
        fix="Compare caffe/io.py and caffe/classifier.py with stock Caffe's.",
        evidence=[f"It starts {result[:3]}, and not {right.ravel()[:3]}"],
        advice=True,  # a fork may mean it
    )


def _failure(run: Run) -> Finding:
    unknown = Finding(cause="It fails.", fix="Call it yourself for the whole traceback.")
    known = next(iter(explain(read_log(run.log), load_catalogue(), run.signal)), unknown)
    return Finding(fault=known.fault, cause=known.cause, fix=known.fix, evidence=[run.ending])
