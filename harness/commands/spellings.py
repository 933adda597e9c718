"""Our options' names in pytest, where a project or another plugin may use the same words.

Only `--caffe-faults-NAME` is registered. The usual `--NAME` is rewritten to that, if it is free.
"""

import argparse
from collections.abc import Collection, Sequence

import pytest

from . import options

# These say by themselves that they are meant for us.
UNMISTAKABLE = {
    "--caffe": "--caffe",
    "--caffe-timeout": "--timeout",
    "--caffe-html": "--html",
    "--caffe-json": "--json",
}
_MEANINGS = {flag: flag for flag in options.RUN} | UNMISTAKABLE


def add_options(parser: pytest.Parser) -> None:
    title = (
        "caffe-faults (beside cases or --caffe, --NAME means --caffe-faults-NAME, if it is free)"
    )
    group = parser.getgroup("caffe-faults", title)
    for flag, settings in options.RUN.items():
        group.addoption(_in_full(flag), **settings)


def read_options(parsed: argparse.Namespace) -> argparse.Namespace:
    """Ours from among pytest's, under the names that they have in the commands."""
    names = map(options.value_name, options.RUN)
    return argparse.Namespace(**{name: getattr(parsed, f"caffe_faults_{name}") for name in names})


def free_flags(parser: pytest.Parser, words: Sequence[str]) -> set[str]:
    """Those among the words that could be ours, and that no one else has registered."""
    used = {word.partition("=")[0] for word in words} & _MEANINGS.keys()
    return {flag for flag in used if _is_free(parser, flag)}


def spelt_in_full(words: Sequence[str], flags: Collection[str] = _MEANINGS) -> list[str]:
    parts = (word.partition("=") for word in words)
    return [
        (_in_full(_MEANINGS[flag]) if flag in flags else flag) + sign + value
        for flag, sign, value in parts
    ]


def _in_full(flag: str) -> str:
    return f"--caffe-faults-{flag.removeprefix('--')}"


def _is_free(parser: pytest.Parser, flag: str) -> bool:
    try:
        return flag in parser.parse_known_and_unknown_args([flag])[1]
    except pytest.UsageError:  # it is known, and lacks its value
        return False
