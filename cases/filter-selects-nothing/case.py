"""Filter's backward pass finds the size of a sample by dividing by how many were selected."""

from caffe_faults import Fault, Hunk, Met, Patch, Recorded, Source, needs
from caffe_faults.nets.layers import inputs, layer


def condition(scene):
    for each in scene.of_type("Filter") if scene.trains else ():
        if 0 in scene.shapes.get(each.top[0], ()) and scene.learns_below(each):
            yield Met(each)


PATCH = Patch(
    "The size of a sample is taken from the input.",
    *(
        Hunk(
            f"src/caffe/layers/filter_layer.{ending}",
            f"FilterLayer<...>::Backward_{device}",
            "top[i]->count() / top[i]->shape(0)",
            "bottom[i]->count(1)",
        )
        for ending, device in (("cpp", "cpu"), ("cu", "gpu"))
    ),
    only_with=needs.layer("Filter"),
)

fault = Fault(
    id="filter-selects-nothing",
    title="Filter crashes in the backward pass when it selects no sample",
    family="caffe-bugs",
    source=Source("FilterLayer::Backward_cpu, src/caffe/layers/filter_layer.cpp"),
    record=Recorded("nothing selected"),
    needs=[needs.layer("Filter"), needs.empty_blobs],
    condition=condition,
    patch=PATCH,
)


@fault.case(trigger=dict(selected=[0, 0]), fixes={"keep-one": dict(selected=[0, 1])})
def batch(job, selected):
    shift = layer("shifted", "PReLU", "data")
    choose = layer("kept", "Filter", ("shifted", "selector"), body="loss_weight: 1")
    job.net(inputs(data=(2, 1), selector=(2,)), shift, choose)
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["selector"].data[...] = {selected}
        net.forward()
        if {any(selected)}:
            net.blobs["kept"].diff[...] = 1  # a fork may lose the loss weight on a reshape
        net.backward()
        report(gradient=net.blobs["shifted"].diff.ravel())
    """)
    job.expect_close(run["gradient"], selected, "the gradient")
