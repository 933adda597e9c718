"""A deployed model whose right answers numpy knows: one layer that matches each class's colour."""

from typing import TYPE_CHECKING, Any

from . import lazy_numpy as np
from . import tiny
from .layers import dense, inputs

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from harness import Job, Run  # mypy knows the package by its folder's name

LOAD = 'net = caffe.Net("net.prototxt", "model.caffemodel", caffe.TEST)'


def weights() -> "list[NDArray[Any]]":
    """Each row is one image of a class, so an image scores highest on its own class."""
    templates = tiny.scaled(tiny.pictures(tiny.CLASSES, seed=7)[0]).reshape(tiny.CLASSES, -1)
    return [templates / 16, np.array([0.1, 0.2, 0.3])]


def scores(batch: "NDArray[Any]") -> "NDArray[Any]":
    matrix, bias = weights()
    answers: NDArray[Any] = batch.reshape(len(batch), -1) @ matrix.T + bias
    return answers


def expect_scores(job: "Job", run: "Run", batch: "NDArray[Any]") -> None:
    """The run reported the model's `scores` of this batch."""
    job.expect_close(run["scores"], scores(batch), "the scores")


def net(batch: int = 3) -> str:
    return inputs(data=(batch, 3, 8, 8)) + dense("score", "data", more="")


def write(job: "Job", text: str = net()) -> "NDArray[Any]":
    """net.prototxt, model.caffemodel, and batch.npy with an image of each class, as returned."""
    batch = tiny.scaled(tiny.pictures(tiny.CLASSES)[0])
    job.net(text)
    job.model("model.caffemodel", score=weights())
    job.array("batch.npy", batch)
    return batch


def through_transformer(job: "Job", settings: str) -> "tuple[NDArray[Any], NDArray[Any]]":
    """The scores of an image that caffe.io.Transformer prepared, and the image as trained on.

    The script gets it as caffe.io.load_image gives images: HxWxC, RGB, from 0 to 1.
    """
    write(job, net(batch=1))
    picture = tiny.pictures(1)[0]
    job.array("loaded.npy", picture[0, ::-1].transpose(1, 2, 0) / 255)
    run = job.python(f"""
        {LOAD}
        transformer = caffe.io.Transformer(dict(data=net.blobs["data"].data.shape))
        transformer.set_transpose("data", (2, 0, 1))
        transformer.set_mean("data", np.array([128.0, 128.0, 128.0]))
        transformer.set_input_scale("data", 1 / 128.0)
        {settings}
        net.blobs["data"].data[0] = transformer.preprocess("data", np.load("loaded.npy"))
        report(scores=net.forward()["score"])
    """)
    return np.array(run["scores"]), picture
