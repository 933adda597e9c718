"""Crop takes the size of its second bottom, from the corner unless it is given an offset."""

from caffe_faults import Fault, Silent, Source, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import conv, inputs, layer

SHIFTED = Silent(
    "shifted", "The output has the right size, and lies down and right of the ground truth"
)

fault = Fault(
    id="crop-layer-without-offset",
    title="An FCN's Crop layer has no offset",
    family="shapes",
    source=Source("CropLayer::Reshape, src/caffe/layers/crop_layer.cpp"),
    cause="Padding moved the map, and Crop does not centre it again.",
    fix="Set crop_param's offset to the padding's shift. caffe.coord_map works it out.",
    needs=[needs.layer("Crop"), needs.field("CropParameter.offset")],
    symptoms=[SHIFTED],
)


@fault.case(trigger=dict(setting=""), fixes={"offset": dict(setting="crop_param { offset: 2 }")})
def padded(job, setting):
    picture = np.arange(1.0, 65).reshape(8, 8)
    job.array("picture.npy", picture[None, None])
    identity = 'weight_filler { type: "constant" value: 1 }'
    job.net(
        inputs(data=(1, 1, 8, 8)),
        conv("padded", "data", 1, kernel=1, pad=2, more=identity),
        layer("score", "Crop", ("padded", "data"), body=setting),
    )
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TEST)
        report(score=net.forward(data=np.load("picture.npy"))["score"][0, 0])
    """)
    job.observe_close(SHIFTED, run["score"], np.pad(picture, 2)[:8, :8], "the map is 2 pixels off")
    job.expect_close(run["score"], picture, "the map")
