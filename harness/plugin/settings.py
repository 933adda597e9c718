"""A session's options, checked before any work is done."""

from argparse import Namespace
from pathlib import Path

import pytest

from ..commands import options, spellings
from ..errors import CannotRun
from ..targets.request import TargetOptions, TargetRequest, parse_requests


class Settings(Namespace):
    """The first two are made from several options, and the others are the options themselves."""

    requests: list[TargetRequest]
    target_options: TargetOptions
    device: str
    strict: bool
    require_gpu: bool
    bisect: bool
    artifacts: Path | None
    baseline: Path | None
    save_baseline: Path | None
    changed_since: str | None
    cases: list[Path] | None
    json: Path | None
    html: Path | None
    is_fleet: bool  # its workers were named with --tx


def read_settings(config: pytest.Config, has_cases: bool = True) -> Settings:
    args = spellings.read_options(config.option)
    args.has_cases = has_cases
    if not args.caffe and (args.baseline or args.save_baseline or args.bisect):
        raise CannotRun("A baseline or a bisect needs a named target. Give --caffe.")
    if args.changed_since == "":
        raise CannotRun("--changed-since is empty. Give a commit, a branch or a tag.")
    if args.require_gpu and args.device == "cpu":
        raise CannotRun("--require-gpu cannot be met with --device cpu. Drop one of them.")
    args.strict |= bool(config.getoption("strict", False))  # pytest has one too
    args.is_fleet = bool(config.getoption("tx", None)) and not config.option.numprocesses
    # Another machine of a fleet may have a use for an option that this one has not.
    args.shared = args.is_fleet or hasattr(config, "workerinput")
    requests = parse_requests(args.caffe or [])
    return Settings(requests=requests, target_options=options.run_options(args), **vars(args))
