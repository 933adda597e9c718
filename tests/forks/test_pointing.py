"""A failure names its place in the fork's tree. Here, stock Caffe's stands for one."""

import pytest

from caffe_faults import Check
from caffe_faults.builds.installation import BuildOptions
from caffe_faults.builds.recipe.tree import source_tree
from caffe_faults.catalogue.experiment.trial import Trial
from caffe_faults.nets.layers import inputs, layer

NET = "caffe.Net('net.prototxt', caffe.TEST)"


@pytest.fixture
def places(managed, monkeypatch):
    """Each place's file, with the text of its line."""
    target, tree = managed("emulated-gpu"), source_tree(BuildOptions())
    monkeypatch.setattr(type(target), "source_tree", tree)

    def of(body, device="cpu"):
        check = Check(id="mine", title="")
        check.case()(body)
        code = Trial(check, check.forms[0], target, device, []).conduct().code
        return [
            (p["file"], p["line"] and (tree / p["file"]).read_text().split("\n")[p["line"] - 1])
            for p in code
        ]

    return of


def test_a_failed_check_and_the_layer_that_reached_it(places):
    def body(job):
        point = "slice_param { slice_point: 6 }"
        job.net(inputs(data=(1, 4)), layer("cut", "Slice", "data", ["a", "b"], point))
        job.python(NET)

    (file, line), *callers = places(body)
    assert file == "src/caffe/blob.cpp" and "CHECK_GE(shape[i], 0)" in line
    assert "SliceLayer<Dtype>::Reshape" in dict(callers)["src/caffe/layers/slice_layer.cpp"]


def test_an_exception_in_pycaffe(places):
    def body(job):
        job.net(inputs(data=(1, 4)))
        job.python(f"{NET}.forward(other=1)")

    file, line = places(body)[0]
    assert file == "python/caffe/pycaffe.py" and "Input blob arguments do not match" in line


@pytest.mark.parametrize(
    ("kind", "device", "file", "function"),
    [
        ("ReLU", "cpu", "relu_layer.cpp", "Backward_cpu"),
        ("ReLU", "gpu", "relu_layer.cu", "Backward_gpu"),
        ("HingeLoss", "gpu", "hinge_loss_layer.cpp", "Backward_cpu"),
    ],
)
def test_a_wrong_gradient_is_in_the_code_that_ran(places, kind, device, file, function):
    def body(job):
        job.cover(kind, "gradient")
        job.blame(None, "Backward")
        job.expect(False, "it is wrong")

    found, line = places(body, device)[0]
    assert found == f"src/caffe/layers/{file}" and function in line
