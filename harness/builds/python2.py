"""Tells a pycaffe that works only on Python 2, as Caffe's did until 2016."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path

# Every forward pass goes through these.
_CORE = ("__init__.py", "pycaffe.py", "io.py")
_DROPPED_METHODS = ("iteritems", "iterkeys", "itervalues", "has_key")
_DROPPED_IMPORTS = ("izip", "izip_longest", "imap", "cPickle", "cStringIO")


def python_2_line(package: Path) -> str | None:
    """The first place in the `caffe` package that Python 3 cannot run, and why."""
    for path in (package / name for name in _CORE if (package / name).is_file()):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about escapes in its strings
                module = ast.parse(path.read_bytes())
        except SyntaxError as error:
            if "Missing parentheses" in error.msg or "parenthesized" in error.msg:
                return f"caffe/{path.name}:{error.lineno} has Python 2's syntax"
            continue
        for line, name in sorted(_dropped_names(module)):
            return f"caffe/{path.name}:{line} uses {name}"
    return None


def _dropped_names(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Try) or (isinstance(node, ast.If) and _asks_version(node)):
        return  # written for both
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from ((node.lineno, n.name) for n in node.names if n.name in _DROPPED_IMPORTS)
    if isinstance(node, ast.Attribute) and node.attr in _DROPPED_METHODS:
        yield from [(node.lineno, node.attr)] if ast.unparse(node.value) != "six" else []
    for child in ast.iter_child_nodes(node):
        yield from _dropped_names(child)


def _asks_version(branch: ast.If) -> bool:
    return any(word in ast.unparse(branch.test) for word in ("version", "PY2", "PY3"))
