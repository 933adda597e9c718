"""The map between a tree's files and its layer types."""

import pytest

from caffe_faults.targets.dependence import Dependence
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
  int type();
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


def affected(sources, path, old="", new=""):
    """By a change that put `new` in place of `old`."""
    now = sources.code.get(path, "")
    assert new in now
    return Dependence(sources).types_affected_by(path, now.replace(new, old, 1))


@pytest.mark.parametrize(
    ("path", "types"),
    [
        ("src/caffe/gain.cpp", {"Gain", "Louder", "Chain"}),
        ("include/caffe/gain.hpp", {"Gain", "Louder", "Chain"}),
        ("src/caffe/boost.cpp", {"Louder", "Chain"}),
        ("src/caffe/chain.cpp", {"Chain"}),
        ("src/caffe/factory.cpp", set()),
        ("include/caffe/layer.hpp", set()),
        ("README.md", set()),
    ],
)
def test_the_types_that_a_file_affects(mapped, path, types):
    assert affected(mapped(), path) == types


@pytest.mark.parametrize("use", ["new GainLayer<float>();", 'made.set_type("Chain");'])
def test_a_layer_that_the_core_uses_may_affect_anything(mapped, use):
    with_net = mapped({"src/caffe/net.cpp": f"void Init() {{ {use} }}"})
    assert affected(with_net, "src/caffe/gain.cpp") == set()


def layer_file(kind, body="", above=""):
    return f"""{above}
class {kind}Layer : public Layer<Dtype> {{ void Forward_cpu(); }};
template <class Dtype>
void {kind}Layer<Dtype>::Forward_cpu() {{ {body} }}
REGISTER_LAYER_CLASS({kind});"""


@pytest.mark.parametrize(
    ("above", "body", "is_affected"),
    [
        ("template <class T> T overlap(T a) { return 1; }", "overlap(3);", True),
        ("template <class T> T overlap(T a) { return 1; }", "apply(&overlap<float>);", True),
        ("float overlap(float a) { return 1; }", "box.overlap(3);", False),
        ("static float overlap(float a) { return 1; }", "overlap(3);", False),
        ("int most = 1;", "extern int most;", True),
        ("int sizes[] = {1};", "extern int sizes[];", True),
        ("const int most = 1;", "int most;", False),
        ("#define MOST 1", r'Parse("type: \"Box\"");', True),
        ("#define MOST 1", "LayerRegistry<Dtype>::CreateLayer(param.inner());", True),
        ("#define MOST 1", "// BoxLayer", False),
    ],
)
def test_what_another_layer_can_reach_without_a_header(mapped, above, body, is_affected):
    box, other = layer_file("Box", "overlap(most, sizes);", above), layer_file("Other", body)
    sources = mapped({"src/caffe/box.cpp": box, "src/caffe/other.cpp": other})
    expected = {"Box", "Other"} if is_affected else {"Box"}
    assert affected(sources, "src/caffe/box.cpp", "2", "1") == expected


def test_only_the_definitions_that_changed_spread(mapped):
    box = layer_file("Box", "overlap(7);", "#define MOST 5\nint overlap(int a) { return MOST; }")
    other = layer_file("Other", "overlap(3);")
    sources = mapped({"src/caffe/box.cpp": box, "src/caffe/other.cpp": other})
    assert affected(sources, "src/caffe/box.cpp", "8", "7") == {"Box"}
    assert affected(sources, "src/caffe/box.cpp", "6", "5") == {"Box", "Other"}
    assert affected(sources, "src/caffe/box.cpp", "CLASS(Old)", "CLASS(Box)") == set()


def test_an_old_forks_header_of_many_layers_does_not_join_them(mapped):
    header = "".join(f"class {x}Layer : public Layer<Dtype> {{ int {x}(); }};\n" for x in "AB")
    code = '#include "caffe/all.hpp"\nint {0}Layer<D>::{0}() {{ 1; }}\nREGISTER_LAYER_CLASS({0});'
    files = {f"src/caffe/{x}.cpp": code.format(x) for x in "AB"}
    sources = mapped({"include/caffe/all.hpp": header, **files})
    assert affected(sources, "src/caffe/A.cpp", "2", "1") == {"A"}
    assert affected(sources, "include/caffe/all.hpp", "long B", "int B") == {"B"}
    assert affected(sources, "include/caffe/all.hpp", "#define B\nclass", "class") == {"A", "B"}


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
