"""Except for squares, Power finds its gradient by dividing its output by its input."""

from caffe_faults import Fault, Hunk, Met, Patch, Silent, Source
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import inputs, layer

NOT_A_NUMBER = Silent("nan-gradient", "The gradient is NaN wherever the input is exactly 0")


def condition(scene):
    """A ReLU is sure to give zeros."""
    for each in scene.of_type("Power") if scene.trains else ():
        settings, maker = each.power_param, scene.maker(each)
        has_zeros = maker and maker.type == "ReLU" and not maker.relu_param.negative_slope
        divides = settings.power not in (0, 1, 2) and settings.scale and not settings.shift
        if has_zeros and divides and scene.learns_below(each):
            yield Met(each, "power_param.power")


NO_DIVISION = """else if (power_ > Dtype(1)) {{
  // Dividing the output by the base would give 0 / 0 at a base of 0.
  caffe_{device}_scale(count, scale_, bottom_data, bottom_diff);
  {call}_add_scalar(count, shift_, bottom_diff);
  {call}_powx(count, bottom_diff, power_ - Dtype(1), bottom_diff);
  {call}_scal(count, diff_scale_, bottom_diff);
}} ..."""


def hunks(ending, device, call):
    place = f"src/caffe/layers/power_layer.{ending}", f"PowerLayer<Dtype>::Backward_{device}"
    yield Hunk(*place, f"{call}_div(count, top_data, bottom_data, bottom_diff);")
    yield Hunk(*place, "else if (shift_ == Dtype(0))", NO_DIVISION.format(call=call, device=device))


PATCH = Patch(
    "For powers above 1, the derivative is computed without dividing. Below 1 it is infinite at 0.",
    *hunks("cpp", "cpu", "caffe"),
    *hunks("cu", "gpu", "caffe_gpu"),
)
fault = Fault(
    id="power-gradient-nan-at-zero",
    title="Power's gradient is NaN at an input of 0",
    family="caffe-bugs",
    source=Source("the division in PowerLayer::Backward_cpu, src/caffe/layers/power_layer.cpp"),
    cause="The derivative is computed as power times the output over the input, which is 0 / 0.",
    fix="Add a tiny shift, such as 1e-6.",
    condition=condition,
    symptoms=[NOT_A_NUMBER],
    patch=PATCH,
)


@fault.case(trigger=dict(shift=0), fixes={"shift": dict(shift=1e-6)})
def cube(job, shift):
    cubed = layer("out", "Power", "data", body=f"power_param {{ power: 3 shift: {shift:f} }}")
    job.net("force_backward: true\n", inputs(data=(1, 2)), cubed)
    run = job.python("""
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        net.blobs["data"].data[...] = [0, 2]
        net.forward()
        net.blobs["out"].diff[...] = 1
        net.backward()
        report(gradient=net.blobs["data"].diff[0])
    """)
    job.observe(NOT_A_NUMBER, np.isnan(run["gradient"]).tolist() == [True, False], "it is NaN at 0")
    job.expect_close(run["gradient"], [0, 12], "the gradient")
