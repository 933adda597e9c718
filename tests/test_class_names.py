"""A reader who searches the engine for a class finds one."""

import ast
from collections import defaultdict
from pathlib import Path

import caffe_faults


def test_a_class_name_means_one_thing():
    engine, homes = Path(caffe_faults.__file__).parent, defaultdict(list)
    for path in engine.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(path.relative_to(engine)))
    assert "Job" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
