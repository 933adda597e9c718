"""EuclideanLoss subtracts its bottoms element by element. It does not broadcast."""

from caffe_faults import Fault, Recorded, Source, general
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import dense, layer

fault = Fault(
    id="euclidean-target-width",
    title="A regression has more outputs than targets",
    family="shapes",
    source=Source("https://github.com/TingsongYu/cascaded_mobilenet-v2/issues/19"),
    record=Recorded("target width"),
    edits=general("number"),
)


@fault.case(trigger=dict(outputs=4), fixes={"one-output": dict(outputs=1)})
def regression(job, outputs):
    loss = layer("loss", "EuclideanLoss", ("score", "label"))
    net = tiny.classifier(score=dense("score", "conv1", outputs), loss=loss)
    run = tiny.learn(job, net, base_lr=0.01, **tiny.LONGER)
    job.expect_close(logged.shape(run, "score"), [6, 1], "the outputs compared with 6 targets")
