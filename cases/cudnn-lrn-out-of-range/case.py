"""cuDNN takes an LRN window of 1 to 16, a k from 0.00001 and a beta from 0.01.

Caffe steers round the first limit across channels, and round none of the others.
"""

from caffe_faults import Fault, Met, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

LARGEST_WINDOW, LEAST_K, LEAST_BETA = 16, 1e-5, 0.01


def condition(scene):
    for lrn in scene.of_type("LRN"):
        own = lrn.lrn_param
        too_wide = own.local_size > LARGEST_WINDOW
        if not scene.on_cudnn(lrn, "lrn_param") or (too_wide and not own.norm_region):
            continue
        limits = {"local_size": too_wide, "k": own.k < LEAST_K, "beta": own.beta < LEAST_BETA}
        yield from (Met(lrn, f"lrn_param.{name}") for name, broken in limits.items() if broken)


fault = Fault(
    id="cudnn-lrn-out-of-range",
    title="An LRN's settings are outside what cuDNN takes",
    family="gpu",
    source=Source("CUDNN_LRN_MAX_N, CUDNN_LRN_MIN_K and CUDNN_LRN_MIN_BETA in NVIDIA's cudnn.h"),
    record=Recorded("cudnn lrn"),
    needs=[needs.cudnn_engine],
    condition=condition,
)

# Each with what it makes of a lone 2.
SETTINGS = {
    "k": ("local_size: 1 alpha: 1 beta: 1 k: 0", 2 / 4),
    "window": ("local_size: 17 alpha: 289 beta: 1 norm_region: WITHIN_CHANNEL", 2 / 5),
}


def one_value(job, limit, engine):
    settings, expected = SETTINGS[limit]
    lrn = layer("out", "LRN", "data", body=f"lrn_param {{ {settings} {engine} }}")
    job.net(inputs(data=(1, 1, 1, 1)), lrn)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        net.blobs["data"].data[...] = 2
        report(out=net.forward()["out"].ravel())
    """)
    job.expect_close(run["out"], [expected], "the output")


for limit in SETTINGS:
    fault.case(
        variant=limit,
        trigger=dict(limit=limit, engine=""),
        fixes={"caffe-engine": dict(engine="engine: CAFFE")},
    )(one_value)
