"""Parity notices wrong layers, takes a fork's nets, and says what it leaves out."""

import pytest

from caffe_faults.catalogue.experiment.outcome import perform
from caffe_faults.catalogue.experiment.trial import scratch_job
from caffe_faults.parity import coverage, layer_parity

INPUT = 'force_backward: true\ninput: "data" input_shape { dim: 1 dim: 2 dim: 3 dim: 3 }\n'
SQUARE = """
import caffe

class Square(caffe.Layer):
    def setup(self, bottom, top):
        pass
    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].data.shape)
    def forward(self, bottom, top):
        top[0].data[...] = {output}
    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] {gradient} * bottom[0].data * top[0].diff
"""


def net_of(kind, settings=""):
    return INPUT + f'layer {{ name: "out" type: "{kind}" bottom: "data" top: "out" {settings} }}'


@pytest.fixture
def perform_net(tmp_path, monkeypatch):
    monkeypatch.setattr(coverage, "_nets", [])

    def run(target, net, device="cpu", **options):
        (tmp_path / "own.prototxt").write_text(net)
        [form] = layer_parity("own", tmp_path, **options).forms
        with scratch_job(target, device) as job:
            return perform(form, job), job

    return run


@pytest.mark.parametrize(
    ("output", "gradient", "complaint"),
    [
        ("bottom[0].data ** 2", "= 2", None),
        ("bottom[0].data ** 2", "= 2.04", "gradient data against finite differences"),
        ("bottom[0].data ** 2", "+= 2", "gradient data must be replaced by each pass"),
        ("bottom[0].data ** 2 * [1000, 1, 1]", "= [2000, 2, 2]", None),
        ("bottom[0].data ** 2 * [1000, 1, 1]", "= [2000, 0, 0]", "gradient data against finite"),
        ("bottom[0].data ** 2 + [0, 0, -float('inf')]", "= [2, 2, 0]", None),
        ("bottom[0].data ** 2 + [0, 0, -float('inf')]", "= [2, 0, 0]", "gradient data against"),
        ("bottom[0].data ** 2 + [0, 0, float('inf')]", "= [2, 2, 0]", "output out is not finite"),
        ("0", "= 0", "output out is all zeros"),
        ("float('nan')", "= 2", "output out is not finite"),
    ],
)
def test_a_wrong_layer_fails(conda, perform_net, tmp_path, output, gradient, complaint):
    net = net_of("Python", 'python_param { module: "square" layer: "Square" }')
    layer = SQUARE.format(output=output, gradient=gradient)
    (tmp_path / "square.py").write_text(layer)  # beside the prototxt
    outcome, job = perform_net(conda, net)
    assert (job.layers["Python"] == "none") == ("not finite" in (complaint or ""))
    assert outcome.kind == ("wrong" if complaint else "right")
    assert (outcome.detail or "").startswith(complaint or "")


@pytest.mark.parametrize(
    ("net", "named"),
    [(net_of("Mish"), "Mish"), (net_of("ReLU", "mish_param { }"), "mish_param")],
)
def test_what_the_target_lacks_fails_a_forks_net_and_skips_ours(conda, perform_net, net, named):
    own, _ = perform_net(conda, net)
    ours, _ = perform_net(conda, net, skip_unsupported=True)
    assert own.kind in ("wrong", "died") and named in own.detail
    assert ours.kind == "skipped" and named in ours.detail


@pytest.mark.parametrize("top", ["out", "data"])
@pytest.mark.parametrize(("gradient", "error"), [("= 2", 0), ("= [2, 2, 3]", 0.5), ("= 0", 1)])
def test_gradient_error_checks_the_input_of_a_layer_without_weights(conda, top, gradient, error):
    net = net_of("Python", 'python_param { module: "square" layer: "Square" }')
    layer = SQUARE.format(output="2 * bottom[0].data", gradient=gradient)
    with scratch_job(conda, "cpu") as job:
        job.write("net.prototxt", net.replace('top: "out"', f'top: "{top}"'))
        job.write("square.py", layer.replace("* bottom[0].data * top", "* top"))
        run = job.python("""
            net = caffe.Net("net.prototxt", caffe.TEST)
            net.blobs["data"].data.flat = np.linspace(-1, 1, 18)
            report(error=measure.gradient_error(net, "out"))
        """)
    assert run["error"] == pytest.approx(error, abs=1e-3)


def test_a_net_without_gradients_says_so(conda, perform_net):
    _, job = perform_net(conda, net_of("TanH").replace("force_backward: true", ""))
    assert job.notes == ["own.prototxt has no force_backward, so no gradient was checked"]


def test_a_cudnn_build_runs_both_engines(managed, perform_net):
    outcome, job = perform_net(managed("emulated-cudnn"), net_of("TanH"), "gpu")
    assert outcome.kind == "right"
    cpu, first, second = ("engine: CAFFE" in run.log for run in job.runs)
    assert cpu and first and not second


@pytest.mark.parametrize(
    ("name", "device", "complaint"),
    [
        ("contrastiveloss-legacy", "gpu", "the GPU against the CPU"),
        ("parameter", "cpu", "must add up over passes"),
        ("prelu", "gpu", "it died after reshaping"),
    ],
)
def test_caffes_own_disagreements_are_real(
    managed, catalogue, perform_net, name, device, complaint
):
    """Without the comment that excuses it, each of these nets fails."""
    text = (catalogue.files["layer-parity"].parent / "nets" / f"{name}.prototxt").read_text()
    outcome, _ = perform_net(managed("emulated-gpu"), text.split("\n", 1)[1], device)
    assert outcome.kind == "wrong" and complaint in outcome.detail


def test_every_layer_type_of_caffe_is_covered(managed, catalogue):
    assert coverage.uncovered(managed("emulated-gpu")) == []


def test_a_fork_adds_a_layer_with_one_prototxt(conda, cli, own_case):
    cases = own_case(
        """
        from pathlib import Path
        from caffe_faults.parity import layer_parity

        check = layer_parity("our-layers", Path(__file__).parent)
        """
    )
    (cases / "own" / "steep.prototxt").write_text(
        net_of("ReLU", "relu_param { negative_slope: 3 }")
    )
    done = cli("run", "--caffe=conda", "--cases", cases, "-k", "our-layers", "--json=report.json")
    [result] = done.json()["results"]
    assert (result["variant"], result["verdict"]) == ("steep", "confirmed")
    assert set(result["numbers"]) == {"output out", "gradient data"}


def test_a_folder_without_nets_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"holds no \.prototxt"):
        layer_parity("own", tmp_path)
