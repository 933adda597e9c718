"""One tiny net for each layer type, in nets/. Settings that old forks lack have their own net.

A type that has no net here, such as a fork's own, gets a variant for which one is found.
"""

from pathlib import Path

from caffe_faults import needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer
from caffe_faults.parity import layer_parity, own

check = layer_parity("layer-parity", Path(__file__).parent / "nets", skip_unsupported=True)


@check.case(needs=[needs.layer("Dropout")])
def dropout_in_training(job):
    """The devices draw different masks, so each is held to the definition instead."""
    dropout = layer("kept", "Dropout", "data", body="dropout_param { dropout_ratio: 0.2 }")
    job.net("force_backward: true\n", inputs(data=(4, 1000)), dropout)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].data[...] = 2
        report(output=net.forward()["kept"])
        net.blobs["kept"].diff[...] = 3
        net.backward()
        report(gradient=net.blobs["data"].diff)
    """)
    job.cover("Dropout", "gradient")
    kept = np.array(run["output"]) != 0
    job.expect(0.75 < kept.mean() < 0.85, f"{kept.mean():.0%} were kept")  # 8 standard deviations
    job.expect_close(run["output"], kept * 2 / 0.8, "the output")
    job.expect_close(run["gradient"], kept * 3 / 0.8, "the gradient")


@check.case(devices=["gpu"])
def stochastic_pooling(job):
    """It has no CPU code. Training draws from each window by value, and testing takes the mean."""
    settings = "pool: STOCHASTIC kernel_h: 3 kernel_w: 2 stride_h: 2 stride_w: 1 engine: CAFFE"
    shape = (40, 3, 5, 6)
    pool = layer("drawn", "Pooling", "data", body=f"pooling_param {{ {settings} }}")
    job.net("force_backward: true\n", inputs(data=shape), pool)
    data = 1 + np.random.RandomState(0).permutation(np.prod(shape)).reshape(shape)
    job.array("data.npy", data)
    run = job.python("""
        for name, phase in ("tested", caffe.TEST), ("drawn", caffe.TRAIN):
            net = caffe.Net("net.prototxt", phase)
            net.blobs["data"].data[...] = np.load("data.npy")
            report(**{name: net.forward()["drawn"]})
        net.blobs["drawn"].diff.flat = range(net.blobs["drawn"].count)
        net.backward()
        report(gradient=net.blobs["data"].diff)
        report(blank=caffe.Net("net.prototxt", caffe.TEST).forward()["drawn"])
    """)
    job.expect(not np.any(run["blank"]), "the output for an input of zeros is not 0")
    windows = np.lib.stride_tricks.sliding_window_view(data, (3, 2), axis=(2, 3))[:, :, ::2]
    mean = (windows**2).sum(axis=(4, 5)) / windows.sum(axis=(4, 5))
    job.expect_close(run["tested"], mean, "the output in testing")
    drawn = np.array(run["drawn"])
    is_inside = (windows == drawn[..., None, None]).any(axis=(4, 5))
    job.expect(is_inside.all(), "an output in training is none of its window's values")
    bias = drawn.mean() / mean.mean() - 1  # 0.01 is a standard deviation, and even draws give -0.2
    job.expect(abs(bias) < 0.08, f"the draws are {bias:+.0%} from their expected mean")
    by_value = np.bincount(drawn.astype(int).ravel(), np.arange(drawn.size), data.size + 1)
    job.expect_close(run["gradient"], by_value[data], "the gradient")


@check.case(devices=["cpu"])
def uncovered_types(job):
    """Caffe's own list of its types is the one whose members are checked, or said not to be."""
    job.net(layer("unknown", "NoSuchLayer"))
    run = job.python('caffe.Net("net.prototxt", caffe.TEST)', may_fail=True)
    registered = run.failure.known_types if run.failure else []
    job.expect("InnerProduct" in registered, f"Caffe did not list its layer types: {run.ending}")
    unlisted = job.target.layer_types.symmetric_difference(registered)
    job.expect(not unlisted, f"Caffe and pycaffe disagree on {', '.join(sorted(unlisted))}")
    for remark in own.passed_over(job.target):
        job.note(remark)


check.cases_for(own.variants)(own.check_layer)
