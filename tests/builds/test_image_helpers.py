"""pycaffe's image helpers work on managed builds, and `doctor` says why where they do not."""

import shutil

import numpy as np
import pytest

from caffe_faults.builds.recipe import pycaffe
from caffe_faults.catalogue.experiment.job import Job
from caffe_faults.commands.doctor import images
from caffe_faults.nets.layers import inputs, layer

DETECT = """
    caffe.Net("net.prototxt", caffe.TEST).save("none.caffemodel")
    for name, pad in [("plain", None), ("padded", 1)]:
        detector = caffe.Detector("net.prototxt", "none.caffemodel", context_pad=pad)
        found = detector.detect_windows([("image.png", np.array([[0, 0, 4, 4], [7, 7, 9, 9]]))])
        report(**{name: [each["prediction"] for each in found]})
    report(grey=caffe.io.load_image("image.png", color=False).shape)
"""


@pytest.mark.parametrize("name", ["conda", "source", "source-py27"])
def test_they_give_the_right_numbers(managed, name, tmp_path):
    assert images.examine(managed(name)).findings == []
    job = Job(tmp_path, managed(name), "cpu")
    image = np.full((3, 16, 16), 51)
    image[:, :4, :4] = np.arange(48).reshape(3, 4, 4)
    job.write("image.png", job.png(image[::-1]))
    job.net(inputs(data=(1, 3, 4, 4)), layer("same", "Power", "data"))
    run = job.python(DETECT)
    job.expect_close(run["plain"][0], image[:, :4, :4] / 255, "a window")
    job.expect_close(run["padded"][1], np.full((3, 4, 4), 0.2), "a window with its context")
    assert list(run["grey"]) == [16, 16, 1]


def test_doctor_names_the_causes_in_caffe_as_it_came(conda, cli, tmp_path):
    package = shutil.copytree(conda.package, tmp_path / "caffe", ignore=lambda *_: ["_caffe.so"])
    (package / "_caffe.so").symlink_to(conda.package / "_caffe.so")
    for name in pycaffe.FILES:
        (package / (name + pycaffe.UNMENDED)).replace(package / name)
    env = {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": str(conda.library.parent)}
    done = cli("doctor", "--caffe", conda.python, "--json=report.json", env=env)
    loading, predicting = done.json()["findings"]
    assert (done.status, loading["fault"]) == (1, "load-image-as-grey")
    assert "len(predictions) / 10" in predicting["fix"]
