"""Each filler on blobs of several shapes. The bounds are wide enough for any random stream."""

from caffe_faults import Check, needs
from caffe_faults.nets import lazy_numpy as np
from caffe_faults.nets.layers import dims, layer

check = Check(id="fillers", title="Fillers give the values that they are documented to")

LATE = needs.field("SolverParameter.weights")  # it came in 2018
# 3,000 values each, so that a deviation is known to 1.3%, and a mean to 0.02 deviations.
SHAPES = [(20, 150), (10, 20, 15), (20, 10, 3, 5), (20, 5, 2, 3, 5), (3000,)]


def filled(job, fillers, shapes):
    """Yields each filler's text, with a blob that it filled."""
    pairs = [(filler, shape) for filler in fillers for shape in shapes]
    bodies = (
        f"dummy_data_param {{ shape {{ {dims(s)} }} data_filler {{ {f} }} }}" for f, s in pairs
    )
    job.net(*(layer(f"top{n}", "DummyData", body=body) for n, body in enumerate(bodies)))
    job.python("np.savez('tops.npz', **caffe.Net('net.prototxt', caffe.TEST).forward())")
    with np.load(job.path("tops.npz")) as tops:
        yield from ((filler, tops[f"top{n}"]) for n, (filler, _) in enumerate(pairs))


def shapes_for(job):
    """Until 2018, some fillers took a blob to have two to four axes."""
    return [shape for shape in SHAPES if LATE.met(job.target) or 2 <= len(shape) <= 4]


def expect_spread(job, filler, values, mean, deviation):
    what = f"{{ {filler} }} on {'x'.join(map(str, values.shape))}"
    job.expect(abs(values.mean() - mean) < 0.15 * deviation, f"the mean of {what} is off")
    job.expect(abs(values.std() / deviation - 1) < 0.1, f"the deviation of {what} is off")


@check.case(devices=["cpu"], needs=[needs.field("DummyDataParameter.shape")])
def plain(job):
    spreads = {
        'type: "gaussian" mean: 3 std: 2': (3, 2),
        'type: "uniform" min: -4 max: 2': (-1, 3**0.5),
    }
    for filler, values in filled(job, spreads, SHAPES):
        expect_spread(job, filler, values, *spreads[filler])
    for _, values in filled(job, ['type: "gaussian" sparse: 5'], SHAPES[:4]):
        share = np.mean(values != 0) * len(values) / 5
        job.expect(0.8 < share < 1.2, f"sparse: 5 leaves {5 * share:.2g} weights for each input")
    for _, values in filled(job, ['type: "positive_unitball"'], shapes_for(job)):
        sums = np.abs(values).reshape(len(values), -1).sum(1)
        job.expect_close(sums, np.ones(len(values)), "the sums of positive_unitball")


@check.case(devices=["cpu"], needs=[needs.field("FillerParameter.variance_norm")])
def scaled_by_fan(job):
    norms = ("FAN_IN", "FAN_OUT", "AVERAGE")
    fillers = {
        f'type: "{kind}" variance_norm: {norm}': (gain, norm)
        for kind, gain in (("xavier", 1), ("msra", 2))
        for norm in norms
    }
    for filler, values in filled(job, fillers, shapes_for(job)):
        gain, norm = fillers[filler]
        into, out = (values.size / side for side in (*values.shape, 1)[:2])
        fan = dict(zip(norms, (into, out, (into + out) / 2), strict=True))[norm]
        expect_spread(job, filler, values, 0, (gain / fan) ** 0.5)


@check.case(devices=["cpu"], needs=[needs.field("FillerParameter.variance_norm")])
def bilinear(job):
    """A kernel of 2f - f % 2 interpolates by a factor of f."""
    job.require(needs.filler("bilinear"))
    sides = range(2, 9) if LATE.met(job.target) else (4, 5, 8)  # others were off centre
    for _, values in filled(job, ['type: "bilinear"'], [(2, 3, side, side) for side in sides]):
        side = values.shape[-1]
        tent = 1 - np.abs(np.arange(side) - (side - 1) / 2) / np.ceil(side / 2)
        right = np.broadcast_to(np.outer(tent, tent), values.shape)
        job.expect_close(values, right, f"a bilinear kernel of {side}")
