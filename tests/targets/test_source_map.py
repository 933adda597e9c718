"""The map between a tree's files and its layer types."""

import pytest

from caffe_faults.targets.source_map import SourceMap

FILES = {
    "include/caffe/layer.hpp": "class Layer {\n  void Reshape() {}\n};",
    "include/caffe/gain.hpp": """#include "caffe/layer.hpp"
class GainLayer : public Layer<Dtype> {
  void Forward_cpu(int n);
  void Backward_cpu(int n) { refuse(); }
};""",
    "src/caffe/gain.cpp": """#include "caffe/gain.hpp"
/* void GainLayer<Dtype>::Forward_cpu(int n) {
} */
void GainLayer<Dtype>::Forward_cpu(
    int n) {
}""",
    "src/caffe/boost.cpp": """#include "caffe/gain.hpp"
class LouderLayer : public GainLayer<Dtype> {
};
REGISTER_LAYER_CLASS(Louder);""",
    "src/caffe/chain.cpp": """class ChainLayer : public Layer<Dtype> {
  void LayerSetUp() { inner.set_type("Louder"); }
};
REGISTER_LAYER_CLASS(Chain);""",
    "src/caffe/factory.cpp": """#include "caffe/gain.hpp"
Layer* GetGain(int engine) {
  return new GainLayer<Dtype>();
}
REGISTER_LAYER_CREATOR(Gain, GetGain);""",
}


@pytest.fixture
def mapped(tmp_path):
    def of(more=None):
        for name, text in (FILES | (more or {})).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return SourceMap(tmp_path)

    return of


@pytest.mark.parametrize(
    ("path", "types"),
    [
        ("src/caffe/gain.cpp", {"Gain", "Louder", "Chain"}),
        ("src/caffe/boost.cpp", {"Louder", "Chain"}),
        ("src/caffe/chain.cpp", {"Chain"}),
        ("src/caffe/factory.cpp", set()),
        ("include/caffe/layer.hpp", set()),
        ("README.md", set()),
    ],
)
def test_the_types_that_a_file_affects(mapped, path, types):
    assert mapped().types_affected_by(path) == types


def test_a_layer_that_the_core_uses_may_affect_anything(mapped):
    with_net = mapped({"src/caffe/net.cpp": '#include "caffe/gain.hpp"'})
    assert with_net.types_affected_by("src/caffe/gain.cpp") == set()


@pytest.mark.parametrize(
    ("owner", "function", "place"),
    [
        ("LouderLayer", "Forward_cpu", ("src/caffe/gain.cpp", 4)),
        ("GainLayer", "Backward_cpu", ("include/caffe/gain.hpp", 4)),
        ("GainLayer", "Reshape", ("include/caffe/layer.hpp", 2)),
        (None, "GetGain", ("src/caffe/factory.cpp", 2)),
        ("GainLayer", "Forward_gpu", None),
    ],
)
def test_where_a_function_is_defined(mapped, owner, function, place):
    assert mapped().definition(owner, function) == place
