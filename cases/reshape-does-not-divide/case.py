"""The axis that is -1 takes what the others leave, which must be a whole number."""

from caffe_faults import Fault, Recorded, Source, needs
from caffe_faults.nets import logged, tiny
from caffe_faults.nets.layers import conv, dense, dims, layer

fault = Fault(
    id="reshape-does-not-divide",
    title="A Reshape's fixed sizes do not divide its input",
    family="shapes",
    source=Source("https://github.com/haochen-rye/LSTD/issues/4"),
    record=Recorded("reshape remainder"),
    needs=[needs.layer("Reshape")],
)


@fault.case(trigger=dict(classes=21), fixes={"new-count": dict(classes=4)})
def old_class_count(job, classes):
    shape = f"reshape_param {{ shape {{ {dims([0, classes, -1])} }} }}"
    hidden = conv("conv1", "data") + layer("rows", "Reshape", "conv1", body=shape)
    run = tiny.learn(job, tiny.classifier(hidden=hidden, score=dense("score", "rows")))
    job.expect_close(logged.shape(run, "rows"), [6, 4, 36], "the new shape")
