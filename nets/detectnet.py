"""A DetectNet-shaped job: a 4x4 grid learns one box, and validation clusters the cells' votes."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import lazy_numpy as np
from .layers import conv, hdf5_feed, layer, only_in, python_layer

if TYPE_CHECKING:  # mypy knows the package by its folder's name
    from harness import Job, Need, Run
else:
    from caffe_faults import Job, Need, Run

SIZE, STRIDE, ITERATIONS = 64, 16, 40
BOX = (18, 21, 46, 43)  # its corners
CELLS = ((1, 1), (1, 2), (2, 1), (2, 2))  # that it covers, as row and column

NVIDIA_LAYER = "caffe.layers.detectnet.clustering.ClusterDetections"
_NVIDIA_SETTINGS = f"{SIZE},{SIZE},{STRIDE},0.6,1,0.1,8"

groups_rectangles = Need(
    "a cv2 with groupRectangles",
    lambda target: target.probe("opencv()").values.get("groups_rectangles"),
    "install OpenCV 3 or 4 for the target's interpreter",
)
# A wheel laid over someone's own build would say nothing about that build.
takes_wheels = Need(
    "a managed build, to lay an opencv-python wheel over",
    lambda target: target.is_ours,
    "use --caffe emulated-gpu",
)


def _network() -> str:
    unlikely = 'bias_filler { type: "constant" value: -2 }'
    return "".join(
        [
            hdf5_feed(batch=1, tops=("data", "covered", "offsets", "inside")),
            conv("logits", "data", 1, STRIDE, STRIDE, more=unlikely),
            layer("coverage", "Sigmoid", "logits"),
            conv("bboxes", "data", 4, STRIDE, STRIDE, more=""),
            layer(
                "masked", "Eltwise", ("bboxes", "inside"), body="eltwise_param { operation: PROD }"
            ),
            layer("loss_bbox", "EuclideanLoss", ("masked", "offsets")),
            layer("loss_coverage", "EuclideanLoss", ("coverage", "covered"), body="loss_weight: 9"),
        ]
    )


def _write_data(job: Job) -> None:
    # Each cell has a texture of its own, from which one convolution can learn its offsets.
    picture = np.random.RandomState(0).randn(1, 1, SIZE, SIZE) / STRIDE
    covered, offsets = np.zeros((1, 1, 4, 4)), np.zeros((1, 4, 4, 4))
    for row, column in CELLS:
        covered[0, 0, row, column] = 1
        offsets[0, :, row, column] = np.subtract(BOX, STRIDE * np.array([column, row] * 2))
    job.hdf5("train", data=picture, covered=covered, offsets=offsets, inside=covered.repeat(4, 1))


def train(job: Job, clustering: str, validate_untrained: bool, via: str, **how: Any) -> Run:
    """Trains, snapshots and validates. The run may have failed."""
    _write_data(job)
    job.write("clustering.py", Path(__file__).with_name("clustering_layer.py").read_bytes())
    settings = _NVIDIA_SETTINGS if clustering == NVIDIA_LAYER else ""
    job.net(
        _network(),
        python_layer(
            "cluster", clustering, ("coverage", "bboxes"), "boxes", settings, only_in("TEST")
        ),
    )
    job.solver(
        base_lr=0.25,
        max_iter=ITERATIONS,
        display=ITERATIONS // 4,
        test_iter=1,
        test_interval=ITERATIONS,
        test_initialization=validate_untrained,
        snapshot=ITERATIONS,
        snapshot_prefix="model",
    )
    return job.train(via, may_fail=True, **how)


def _trained(run: Run) -> bool:
    return any(each.iteration == ITERATIONS for each in run.progress.validations)


def expect_the_box(job: Job, run: Run) -> None:
    """The untrained net found nothing, and the trained one finds the box with four votes."""
    if "name 'xrange' is not defined" in run.ending:
        job.skip("the fork's DetectNet layers work only on Python 2: use --caffe source-py27")
    before = [each for each in run.progress.validations if (each.iteration or 0) < ITERATIONS]
    nothing = [value for each in before for value in each.outputs.get("boxes", [])]
    job.expect(
        _trained(run) and nothing and not any(nothing), f"before any box clustered: {run.ending}"
    )
    job.finished(run)
    first, second = run.test_outputs("boxes")[len(nothing) :][:5], run.test_outputs("boxes")[-5:]
    job.expect_close(first[:4], BOX, "the box's corners", 1.01 / max(BOX))
    job.expect_close([first[4], *second], [math.log(len(CELLS))] + [0] * 5, "the votes", 1e-2)


def expect_the_snapshot(job: Job, run: Run) -> None:
    """Validation died, and the weights that Caffe saved just before it are the trained ones."""
    if run.ok:
        job.skip("validation does not fail on this build, so there is nothing to work around")
    job.expect(_trained(run), f"in training: {run.ending}")
    reloaded = job.python(f"""
        net = caffe.Net("net.prototxt", "model_iter_{ITERATIONS}.caffemodel", caffe.TRAIN)
        net.forward()
        blobs = net.blobs
        report(masked=blobs["masked"].data, offsets=blobs["offsets"].data)
        report(found=blobs["coverage"].data > 0.6, covered=blobs["covered"].data)
    """)
    job.expect_close(reloaded["masked"], reloaded["offsets"], "the reloaded net's boxes", 0.02)
    job.expect_close(reloaded["found"], reloaded["covered"], "the reloaded net's coverage")
