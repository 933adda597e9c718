"""With nothing before its axis to sum over, Scale writes its gradient where it should add it."""

from math import prod

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source, needs
from caffe_faults.nets import gradients, tiny
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import conv, dense, layer, lmdb_feed

LAST_ONLY = Silent("overwritten", "Scale learns from the last pass of each update alone")


def condition(scene):
    for scale in scene.of_type("Scale") if scene.trains else ():
        shape, settings = scene.input_shape(scale), scale.scale_param
        start = settings.axis % len(shape) if settings.num_axes else 0
        end = len(shape) if settings.num_axes == -1 else start + settings.num_axes
        is_summed = prod(shape[:start]) > 1 or prod(shape[start:end]) == 1 < prod(shape)
        first = scale.param[0] if scale.param else None
        learns = len(scale.bottom) == 1 and not (first and first.lr_mult == 0)
        if learns and not is_summed and (scene.accumulates or (first and first.name)):
            yield Met(scale)


PATCH = Patch(
    "Every way of summing adds to the factors' gradient.",
    *(
        Hunk(f"src/caffe/layers/scale_layer.{end}", f"ScaleLayer<Dtype>::Backward_{device}", *edit)
        for end, device in (("cpp", "cpu"), ("cu", "gpu"))
        for edit in (
            ("is_eltwise = (bottom[0]", "is_eltwise = !scale_param &&\n    (bottom[0]"),
            ("if (inner_dim_ == 1) { sum_result = product; }",),
            (", Dtype(0), sum_result)", ",\nDtype(scale_param && outer_dim_ == 1), sum_result)"),
            ("if (outer_dim_ != 1)", "if (outer_dim_ != 1 || inner_dim_ == 1)"),
            ("sum_mult, Dtype(scale_param),",),
        )
    ),
    only_with=needs.layer("Scale"),
)

fault = Fault(
    id="scale-gradient-at-batch-1",
    title="At batch 1, Scale's gradient does not add up over iter_size",
    family="caffe-bugs",
    source=Source("https://github.com/BVLC/caffe/issues/6604"),
    cause="With one sample in the batch, each pass replaces the gradient of Scale's factors.",
    fix="Use a batch of at least 2, or iter_size 1, or freeze the factors with lr_mult: 0.",
    needs=[needs.layer("Scale")],
    condition=condition,
    symptoms=[LAST_ONLY],
    patch=PATCH,
)


@fault.case(trigger=dict(batch=1), fixes={"batch-2": dict(batch=2)})
def two_passes(job, batch):
    job.lmdb("train_lmdb", *tiny.pictures(1))
    hidden = conv("conv1", "data") + layer("scaled", "Scale", "conv1")
    net = tiny.classifier(lmdb_feed(batch=batch), hidden, dense("score", "scaled"))
    tiny.write(job, net, iter_size=2)
    run = gradients.measured(job, "scaled", passes=2)
    gradients.expect_right(job, run)
    job.observe_close(LAST_ONLY, run["summed"], run["once"], "two passes leave one's gradient")
    job.expect_close(run["summed"], 2 * np.array(run["once"]), "the gradient of two passes")
