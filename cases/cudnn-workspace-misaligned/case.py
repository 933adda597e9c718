"""The cuDNN convolution cuts one allocation into a workspace for each group and stream.

Each is as long as cuDNN asks, so unless that is a round number the later ones start at addresses
that its kernels cannot load from. The length depends on the shapes, the card and the library.
"""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer

SIDES = (7, 13, 19)
# The report's author found 8 bytes enough.
MODEL = {"EMULATED_CUDNN_ALIGNMENT": "8"}

fault = Fault(
    id="cudnn-workspace-misaligned",
    title="A grouped cuDNN convolution fails with a misaligned address",
    family="gpu",
    source=Source("https://github.com/BVLC/caffe/pull/6548"),
    needs=[needs.cudnn_engine],
    record=Recorded("misaligned workspace"),
)


@fault.case(
    trigger=dict(engine="DEFAULT"), fixes={"caffe-engine": dict(engine="CAFFE")}, devices=["gpu"]
)
def odd_sizes(job, engine):
    if job.target.cudnn == "emulated":
        job.note("The emulated cuDNN's workspace sizes, and the alignment it needs, are a model")
    settings = f"convolution_param {{ num_output: 6 group: 2 kernel_size: 3 engine: {engine} }}"
    job.net(
        "force_backward: true\n",
        inputs(**{f"in{side}": (3, 6, side, side) for side in SIDES}),
        *(layer(f"out{side}", "Convolution", f"in{side}", body=settings) for side in SIDES),
    )
    script = """
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        measure.fill_weights(net)
        for blob in net.blobs.values():
            blob.data.flat = blob.diff.flat = np.cos(np.arange(blob.count))
        net.forward()
        net.backward()
        report(**{name: net.blobs[name].data for name in net.outputs})
        report(**{name: net.blobs[name].diff for name in net.inputs})
    """
    seen, right = job.python(script, env=MODEL), job.python(script, device="cpu")
    for name in right.values:
        job.expect_close(seen[name], right[name], f"{name}, against the CPU")
