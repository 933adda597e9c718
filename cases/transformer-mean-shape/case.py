"""A mean image has the stored images' size, and the net's input has the crop's."""

from caffe_faults import Fault, Recorded, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets import tiny

fault = Fault(
    id="transformer-mean-shape",
    title="Transformer.set_mean gets a mean image of another size",
    family="python",
    source=Source("https://github.com/BVLC/caffe/issues/2075", fix_confirmed=True),
    record=Recorded("transformer mean"),
    upstream="BVLC/caffe bfc638d50, after which set_mean resizes the mean",
)


@fault.case(
    trigger=dict(mean="mean"),
    fixes={
        "per-channel": dict(mean="mean.mean(1).mean(1)"),
        "crop": dict(mean="mean[:, 1:9, 1:9]"),
    },
    devices=["cpu"],  # no net runs
)
def larger_mean(job, mean):
    picture, colour = tiny.pictures()[0][0], np.array([104.0, 117, 123]).reshape(3, 1, 1)
    job.array("picture.npy", picture.transpose(1, 2, 0))
    job.array("mean.npy", np.tile(colour, (1, 10, 10)))
    run = job.python(f"""
        mean = np.load("mean.npy")
        transformer = caffe.io.Transformer(dict(data=(1, 3, 8, 8)))
        transformer.set_transpose("data", (2, 0, 1))
        transformer.set_mean("data", {mean})
        report(centred=transformer.preprocess("data", np.load("picture.npy")))
    """)
    # A build that resizes the mean may blend its border with black.
    inner = np.s_[:, 1:-1, 1:-1]
    job.expect_close(np.array(run["centred"])[inner], (picture - colour)[inner], "the input", 1e-3)
