"""What `trace` reads besides the job: inputs, and saved traces."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from caffe_faults.commands.trace.request import InputFile
from caffe_faults.errors import CannotRun
from caffe_faults.nets.layers import conv, dense, inputs, layer, relu

MODEL = {"model": "net.prototxt"}
NET = inputs(data=(5, 3, 4, 4)) + conv("conv", "data") + relu("conv")


@pytest.fixture
def saved(job, trace, tmp_path):
    job.net(NET)
    trace(save=tmp_path / "kept.trace", **MODEL)
    return tmp_path / "kept.trace"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_pictures_and_arrays_make_a_batch(job, trace, tmp_path):
    job.net(NET)
    job.write(
        "blue.png", job.png(np.uint8([200, 20, 10]).reshape(3, 1, 1).repeat(9, 1).repeat(7, 2))
    )
    job.array("two.npy", np.full((2, 3, 4, 4), 7))
    files = (InputFile(None, job.path("blue.png")), InputFile("data", job.path("two.npy")))
    trace(inputs=files, mean=(100, 10, 10), scale=0.5, save=tmp_path / "kept", **MODEL)
    fed = np.load(tmp_path / "kept")["0-fed-0"]
    assert fed.shape == (3, 3, 4, 4)
    assert fed[:, :, 0, 0].tolist() == [[50, 5, 0], [7, 7, 7], [7, 7, 7]]


@pytest.mark.parametrize("what", ["values", "weights"])
def test_the_seed_chooses_the_inputs_and_the_fillers_weights(job, trace, what):
    job.net(inputs(data=(1, 4)), layer("same", "Power", "data"), dense("fc", "same"))
    at = what == "weights"
    seen = [trace(seed=seed, **MODEL).layers[at].ranges["last"][what] for seed in (1, 1, 2)]
    assert seen[0] == seen[1] != seen[2]


@pytest.mark.parametrize(
    ("blob", "name", "message"),
    [
        (None, "last.npy", "is 4x4x3, and the input data is 5x3x4x4.*channels before"),
        ("picture", "last.npy", "no input named picture. Its inputs are data"),
        (None, "objects.npy", "not a whole .npy file of numbers"),
        (None, "net.prototxt", "does not decode as an image"),
        (None, "missing.png", "No such file"),
    ],
)
def test_a_bad_input_is_refused(job, trace, blob, name, message):
    job.net(NET)
    job.array("last.npy", np.zeros((4, 4, 3)))
    np.save(job.path("objects.npy"), np.array([{}]))
    with pytest.raises(CannotRun, match=message):
        trace(inputs=(InputFile(blob, job.path(name)),), **MODEL)


def test_a_saved_trace_needs_no_data_on_the_other_machine(job, trace, tmp_path, managed):
    trace(save=tmp_path / "kept")
    job.path("train_lmdb").rename(tmp_path / "elsewhere")
    found = trace(tmp_path / "kept", managed("source-py27"))
    assert found.verdict == "No layer differs between conda (saved in kept) and source-py27."


def test_a_trace_that_a_user_stored_still_opens(job, trace):
    stored = Path(__file__).with_name("format-1")
    job.copy(stored / "net.prototxt")
    found = trace(stored / "training.trace")
    assert found.status == 0
    assert all({"forward", "backward"} <= row.gaps.keys() for row in found.layers)


def test_other_weights_are_named(job, trace, tmp_path):
    job.net(NET)
    for name, bias in (("a", 0), ("b", 1)):
        job.model(name, conv=[np.ones((4, 3, 3, 3)), np.full(4, bias)])
    trace(save=tmp_path / "kept", weights="a", **MODEL)
    assert trace(tmp_path / "kept", weights="a", **MODEL).report.findings == []
    (finding,) = trace(tmp_path / "kept", weights="b", **MODEL).report.findings
    assert "Once --weights is loaded, its weight blob 1 differs" in finding.cause


def test_weights_in_half_precision_show_the_errors_that_they_cause(job, trace, tmp_path):
    job.net(NET)
    weights = np.random.RandomState(0).randn(4, 3, 3, 3)
    for name, kind in (("full", np.float32), ("half", np.float16)):
        job.model(name, conv=[weights.astype(kind).astype(float), np.zeros(4)])
    trace(save=tmp_path / "kept", weights="full", **MODEL)
    convolution, rectified = trace(tmp_path / "kept", weights="half", **MODEL).layers
    assert all(convolution.gaps[kind].differs for kind in ("loaded", "forward"))
    assert (rectified.gaps["forward"].excess, rectified.gaps["inherited"].differs) == (0, True)
    assert trace(tmp_path / "kept", weights="half", rtol=1e-3, atol=1e-2, **MODEL).status == 0


@pytest.mark.parametrize(("row", "error", "status"), [(0, 0.005, 0), (0, 0.5, 1), (1, 0.005, 1)])
def test_a_sum_is_allowed_the_rounding_of_its_own_terms(job, trace, tmp_path, row, error, status):
    def spoil(members):
        top, out = np.load(io.BytesIO(members["0-top-0-0.npy"])), io.BytesIO()
        top[row] += error
        np.save(out, top)
        members["0-top-0-0.npy"] = out.getvalue()

    job.net(inputs(data=(2, 3)), dense("fc", "data", 1))
    job.array("x.npy", np.array([[1e4, -1e4, 1], [0.5, -0.5, 1]]))
    job.model("ones", fc=[np.ones((1, 3)), np.zeros(1)])
    files = (InputFile(None, job.path("x.npy")),)
    trace(save=tmp_path / "kept", inputs=files, weights="ones", **MODEL)
    rewrite(tmp_path / "kept", spoil)
    assert trace(tmp_path / "kept", **MODEL).status == status


def test_a_saved_trace_that_lacks_gradients_is_no_pass(trace, tmp_path):
    def drop_gradients(members):
        index = json.loads(members["trace.json"])
        index["arrays"] = [name for name in index["arrays"] if "gradient" not in name]
        members["trace.json"] = json.dumps(index)

    trace(save=tmp_path / "kept")
    rewrite(tmp_path / "kept", drop_gradients)
    assert trace(tmp_path / "kept").status == 2


@pytest.mark.parametrize(
    ("net", "message"),
    [
        (
            NET.replace("kernel_size: 3", "kernel_size: 1"),
            r"kernel_size .* is \[3\] there, and \[1",
        ),
        (NET + layer("more", "TanH", "conv"), "it lacks layer more"),
        (NET.replace("ReLU", "TanH"), r"it has conv_relu \(ReLU\) in place of TanH"),
        (NET.replace("dim: 4 dim: 4", "dim: 6 dim: 6"), "data is 2x3x4x4 there, and 5x3x6x6 here"),
    ],
)
def test_a_trace_of_another_net_is_refused(job, trace, saved, net, message):
    job.net(net)
    with pytest.raises(CannotRun, match=f"is of another net than net.prototxt: .*{message}"):
        trace(saved, **MODEL)


def test_a_damaged_trace_is_refused(trace, saved):
    whole = saved.read_bytes()
    flipped = whole.replace(b"'descr'", b"'descR'", 1)
    for content, message in [
        (whole[:-200], "truncated"),
        (flipped, "damaged"),
        (b"", "not a saved"),
    ]:
        saved.write_bytes(content)
        with pytest.raises(CannotRun, match=message):
            trace(saved, **MODEL)


def test_a_saved_trace_runs_no_code(trace, saved, tmp_path, managed):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    pickled = io.BytesIO()
    np.save(pickled, np.array([Touches()]))
    rewrite(saved, lambda members: members.update({"0-top-0-0.npy": pickled.getvalue()}))
    with pytest.raises(CannotRun, match="not a whole saved trace"):
        trace(saved, managed("source-py27"), **MODEL)
    assert not (tmp_path / "touched").exists()


def test_a_saved_trace_names_no_other_file(trace, saved):
    def add_outsider(members):
        index = json.loads(members["trace.json"])
        index["arrays"].append("../outside.npy")
        members.update({"trace.json": json.dumps(index), "../outside.npy": b""})

    rewrite(saved, add_outsider)
    with pytest.raises(CannotRun, match="is no array's name"):
        trace(saved, **MODEL)
