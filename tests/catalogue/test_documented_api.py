"""The case API is as its docs say: every name, signature and example."""

import ast
import dataclasses
import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import caffe_faults
from caffe_faults import Check, Fault, Job, Run, Scene, nets, observed
from caffe_faults.target_side import measure

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "writing-cases.md").read_text()
BLOCK = re.compile(r"```python\n(.*?)```", re.DOTALL)
SPANS = sorted(set(re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", MANUAL))))
CALLS = [span for span in SPANS if re.fullmatch(r"[\w.]+\(.*\)", span, re.DOTALL)]
DOTTED = [span for span in SPANS if re.fullmatch(r"\w+(\.\w+)+", span)]
FILE_SUFFIXES = (".py", ".prototxt", ".h5", ".txt")


def modules_of(package):
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    on_the_target = [name for name in names if name.endswith("_layer")]
    return {
        name: importlib.import_module(f"{package.__name__}.{name}")
        for name in names
        if name not in on_the_target
    }


# Methods are bound, as a case's author meets them.
OBJECTS = dict(
    job=Job(Path(), None, "cpu"),
    run=Run(""),
    scene=Scene([], {}),
    check=Check("a", ""),
    fault=Fault("a", "", source=None, cause="", fix="", symptoms=[]),
)
SCOPES = [
    SimpleNamespace(caffe_faults=caffe_faults, measure=measure, **OBJECTS, **modules_of(nets)),
    SimpleNamespace(**modules_of(observed)),
    caffe_faults,
    OBJECTS["job"],
    measure,
]


def resolve(dotted):
    for found in SCOPES:
        try:
            for part in dotted.split("."):
                found = getattr(found, part)
        except AttributeError:
            continue
        return found
    pytest.fail(f"The case API has no {dotted}")


@pytest.mark.parametrize("name", [name for name in DOTTED if not name.endswith(FILE_SUFFIXES)])
def test_a_name_exists(name):
    resolve(name)


@pytest.mark.parametrize("text", CALLS)
def test_a_call_fits_its_function(text):
    """With only names before its keywords it is a signature, and otherwise an example."""
    call = ast.parse(re.sub(r"=(?=[,)])", "=...", text), mode="eval").body
    signature = inspect.signature(resolve(ast.unparse(call.func)))
    given = [each for each in call.args if not isinstance(each, ast.Starred)]
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    signature.bind(*given, **keywords)
    if not all(isinstance(each, ast.Name) for each in given):
        return
    parameters = signature.parameters
    defaults = {
        name: ast.literal_eval(value) for name, value in keywords.items() if name in parameters
    }
    defaults = {name: value for name, value in defaults.items() if value is not ...}
    assert defaults == {name: parameters[name].default for name in defaults}
    in_order = [*(each.id for each in given), *defaults]
    by_place = [
        name for name, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD
    ]
    assert in_order == by_place[: len(in_order)]


def test_nothing_public_is_left_out():
    docs = MANUAL + (DOCS / "forks.md").read_text()
    types = [
        name
        for module in modules_of(observed).values()
        for name, value in vars(module).items()
        if dataclasses.is_dataclass(value) and value.__module__ == module.__name__
    ]
    assert "InPlaceHarm" in types
    assert [
        name for name in [*caffe_faults.__all__, *types] if not re.search(rf"\b{name}\b", docs)
    ] == []


def test_the_table_of_a_faults_fields_is_whole():
    table = MANUAL.partition("| `Fault` field")[2].partition("\n\n")[0]
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
    assert sorted(listed) == sorted(inspect.signature(Fault).parameters)


@pytest.mark.parametrize("page", ["writing-cases.md", "forks.md", "parity.md"])
def test_the_examples_load(page, tmp_path):
    blocks = BLOCK.findall((DOCS / page).read_text())
    assert blocks
    (tmp_path / "net.prototxt").write_text('layer { name: "out" type: "ReLU" }')
    for block in blocks:
        exec(block, {"__file__": str(tmp_path / "case.py")})


def test_the_first_example_gives_its_verdicts(cli, own_case, conda):
    folder = own_case(BLOCK.search(MANUAL)[1])
    ran = cli("run", "--caffe=conda", "--cases", folder, "-k", "left-in", "--json", "report.json")
    assert sorted(ran.verdicts().values()) == ["confirmed", "reproduced"]
