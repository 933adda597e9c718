"""The command's output: the terminal, the JSON, and the page in a real browser."""

import json

import numpy as np
import pytest

from caffe_faults.commands.trace.page import save_page
from caffe_faults.nets.layers import dense, inputs, layer

MARKUP = "</td><img src=x onerror=alert(1)>"


def test_the_terminal_and_the_json_name_the_event(regression, job, cli):
    regression(layer("log", "Log", "x", "h"), {42: 0})
    for path in job.folder.iterdir():
        path.rename(job.folder.parent / path.name)
    done = cli(
        "trace", "--caffe=conda", "--solver=solver.prototxt", "--json=t.json", "--html=t.html"
    )
    assert done.status == 1
    assert "Each layer's ranges at iteration 9" in done.out
    told = json.loads((done.folder / "t.json").read_text(), parse_constant=int)  # NaN is not JSON
    assert (told["format"], told["losses"][-1]) == (1, [10, "nan"])
    assert told["event"].items() >= {"layer": "log", "direction": "forward", "record": 42}.items()
    (finding,) = told["findings"]
    assert finding["culprit"] in done.out
    assert finding["culprit"] in (done.folder / "t.html").read_text()


def test_sides_are_told_apart_by_what_they_are(cli, tmp_path):
    (tmp_path / "net.prototxt").write_text(inputs(data=(1, 4)) + dense("fc", "data"))
    line = ["trace", "--caffe=conda", "--model=net.prototxt"]
    done = cli(*line, "--against=conda", "--save=kept")
    assert (done.status, done.out.count("libcaffe")) == (0, 2)
    assert "No layer differs between conda (saved in kept) and" in cli(*line, "--against=kept").out
    missing = cli(*line, "--against=kep")
    assert (missing.status, "--against kep does not exist" in missing.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--input=x.npy --mean=1", "--mean"),
        ("--scale=2 --against=opencv", "--scale"),
        ("--rtol=0.1 --save=kept", "--rtol"),
        ("--atol=0", "--atol"),
        ("--batch=1", "--batch"),
        ("--batches=20", "--batches"),
        ("--memory=1G", "--memory"),
        ("--against=x.npy --seed=1", "--seed"),
        ("--against=board=x.npy", "its own label"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(cli, tmp_path, flags, named):
    (tmp_path / "net.prototxt").write_text(inputs(data=(1, 4)) + dense("fc", "data"))
    np.save(tmp_path / "x.npy", np.ones((1, 4)))
    done = cli("trace", "--caffe=conda", "--model=net.prototxt", *flags.split())
    assert (done.status, named in done.err) == (2, True)


def test_the_page_plots_the_loss_and_the_ranges(regression, trace, open_page, tmp_path):
    regression(layer(MARKUP, "Log", "x", "h"), {42: 0})
    save_page(trace(), "solver.prototxt", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert page.inner_text("h1") == f"The numbers go wrong at iteration 10, in layer {MARKUP}."
    assert page.inner_text("tr.blamed th") == MARKUP
    assert page.locator("img").count() == 0
    loss, ranges, _ = page.locator("figure").all()
    first, *_, sound, broken = (dot.bounding_box() for dot in loss.locator("circle").all())
    assert first["x"] < sound["x"] < broken["x"]
    assert broken["y"] < first["y"] < sound["y"]  # it fell, and then left the chart
    assert ranges.locator("polyline").count() == 3


def test_the_page_plots_errors_against_the_tolerance(job, trace, gains, open_page, tmp_path):
    gain = layer("gain", "Python", "data", body='python_param { module: "gain" layer: "Gain" }')
    job.net(inputs(data=(1, 4)), gain, dense("fc", "gain"))
    gains()
    trace(model="net.prototxt", save=tmp_path / "kept")
    gains(ahead=3)
    save_page(trace(tmp_path / "kept", model="net.prototxt"), "net", tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert page.inner_text("h1") == "The two targets differ in gain."
    wrong, heir = (dot.bounding_box()["y"] for dot in page.locator("g.series0 circle").all())
    assert wrong < page.locator("line.limit").bounding_box()["y"] < heir
