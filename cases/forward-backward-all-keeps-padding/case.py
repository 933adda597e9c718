"""forward_backward_all trims its outputs and its diffs in pairs, so the unpaired stay long."""

from caffe_faults import Fault, Hunk, Patch, Silent, Source
from caffe_faults.nets.layers import inputs, layer

PADDED = Silent("padded", "Some arrays have more rows than there were samples")

PLACE = "python/caffe/pycaffe.py", "_Net_forward_backward_all"
IN_PAIRS = "for out, diff in zip(all_outs, all_diffs): all_outs[out] = {} all_diffs[diff] = {}"
EACH = """for arrays in (all_outs, all_diffs):
    for name in arrays:
        arrays[name] = {}"""
PATCH = Patch(
    "Every output and every diff is trimmed.",
    *(
        Hunk(
            *PLACE,
            IN_PAIRS.format(step.format("all_outs[out]"), step.format("all_diffs[diff]")),
            EACH.format(step.format("arrays[name]")),
        )
        for step in ("np.asarray({})", "{}[:-pad]")
    ),
)

fault = Fault(
    id="forward-backward-all-keeps-padding",
    title="forward_backward_all returns the padding of its last batch",
    family="caffe-bugs",
    source=Source("the zip in _Net_forward_backward_all, python/caffe/pycaffe.py"),
    cause="It asks for more outputs than diffs, or fewer, and trims only those that pair up.",
    fix="Cut each returned array to the number of samples.",
    symptoms=[PADDED],
    patch=PATCH,
)


@fault.case(trigger=dict(rows=None), fixes={"cut": dict(rows=3)})
def three_samples_in_twos(job, rows):
    layers = layer("a", "Power", "x") + layer("b", "Power", "a")
    job.net("force_backward: true\n", inputs(x=(2, 1, 1, 1)), layers)
    run = job.python(f"""
        net = caffe.Net("net.prototxt", caffe.TEST)
        x = np.ones((3, 1, 1, 1), "f")
        outputs, _ = net.forward_backward_all(x=x, b=x, blobs=["a"])
        report(lengths=sorted(len(each[:{rows}]) for each in outputs.values()))
    """)
    job.observe(PADDED, run["lengths"] == [3, 4], "of two outputs for 3 samples, one has 4 rows")
    job.expect(run["lengths"] == [3, 3], f"the outputs have {run['lengths']} rows")
