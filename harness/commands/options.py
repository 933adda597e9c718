"""The options that plain pytest takes. The commands take theirs from among them."""

import argparse
import math
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..builds import managed
from ..builds.cache import cache_root
from ..builds.installation import BuildOptions
from ..catalogue.loading import built_in_folder
from ..errors import CannotRun
from ..reports.outputs import OutputFile, OutputFolder, Outputs, input_paths
from ..targets.old_cv2 import given_old_cv2, module_file
from ..targets.request import TargetOptions, TargetRequest, parse_requests

if TYPE_CHECKING:
    from ..targets.target import Target

Options = dict[str, dict[str, Any]]


def number_type(
    name: str, kind: Callable[[str], float], allowed: Callable[[float], bool]
) -> Callable[[str], float]:
    """argparse refuses any other as an "invalid NAME value"."""

    def convert(text: str) -> float:
        if not (math.isfinite(float(text)) and allowed(kind(text))):
            raise ValueError(text)
        return kind(text)

    convert.__name__ = name
    return convert


INT32 = 1 << 31
COUNT = number_type("count", int, lambda value: 0 < value < INT32)
_SECONDS = number_type("positive_number", float, lambda value: value > 0)


def _define(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(=.*)?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"give NAME or NAME=VALUE, not {text!r}")
    return text


def _flag(description: str) -> dict[str, Any]:
    return {"action": "store_true", "help": description}


def place(metavar: str, description: str, kind: type[Path] = Path) -> dict[str, Any]:
    """A path that is read or, where `kind` is an Output, written."""

    def path(text: str) -> Path:
        return kind(os.path.expanduser(text)).absolute()

    return {"metavar": metavar, "type": path, "help": description}


BUILD: Options = {
    "--offline": _flag("never download"),
    "--python": {"metavar": "EXE", "help": "the interpreter of a build tree or a source build"},
    "--source-tree": place("DIR", "make the managed source build from these Caffe sources"),
    "--define": {
        "metavar": "NAME[=VALUE]",
        "type": _define,
        "action": "append",
        "help": "a preprocessor definition for the managed source build",
    },
    "--cuda-arch": {"metavar": "LIST", "help": "GPU architectures of the cuda build, as 53,62"},
    "--debian-mirror": {"metavar": "URL|DIR", "help": "where to get Debian's Caffe sources"},
}
TARGET: Options = {
    "--caffe": {
        "metavar": "[LABEL=]TARGET",
        "action": "append",
        "help": "a managed build's name, an interpreter that imports caffe, or a build tree",
    },
    "--timeout": {"metavar": "S", "type": _SECONDS, "help": "each run's time limit"},
    "--cold": _flag("start a new interpreter for every run"),
    "--opencv-core": place("LIB", "an OpenCV 2.4 core library, for the two-OpenCVs case"),
    "--old-cv2": place("PATH", "an OpenCV 2.4 cv2.so, for that case on a Python 2.7 target"),
    "--gpu-workers": {
        "metavar": "N",
        "type": COUNT,
        "default": TargetOptions.gpu_workers,
        "help": "the most runs on one GPU at a time (default %(default)s)",
    },
    **BUILD,
}
CASES: Options = {"--cases": place("DIR", "a fork's own cases") | {"action": "append"}}
LAYERS_FROM: Options = {
    "--layers-from": place("PATH", "a net, or a folder of nets, that uses a fork's own layers")
    | {"action": "append"}
}
GENERATE: Options = {
    "--generate": {
        "metavar": "N",
        "type": COUNT,
        "default": TargetOptions.generated,
        "help": "how many generated configurations to try on each device (default %(default)s)",
    },
    "--seed": {"metavar": "S", "type": int, "default": TargetOptions.seed, "help": "which ones"},
}
JSON: Options = {"--json": place("FILE", "write the result as JSON", OutputFile)}
HTML: Options = {"--html": place("FILE", "write the result as one HTML page", OutputFile)}
RUN: Options = {
    **TARGET,
    **CASES,
    **LAYERS_FROM,
    **GENERATE,
    "--device": {"choices": ("cpu", "gpu", "all"), "default": "all", "help": "(default all)"},
    "--require-gpu": _flag("fail unless the GPU cases ran on a physical GPU"),
    "--strict": _flag("fail on different-symptom"),
    "--artifacts": place("DIR", "keep the folders of failed runs here", OutputFolder),
    "--baseline": place("FILE", "compare with this baseline or report; a regression fails"),
    "--save-baseline": place("FILE", "write a small, stable baseline to commit", OutputFile),
    "--changed-since": {
        "metavar": "REV",
        "help": "run only the cases that the tree's changes since this git revision can affect",
    },
    "--bisect": _flag("exit as `git bisect run` expects: 0 good, 1 bad, 125 cannot be tested"),
    **JSON,
    **HTML,
}


def add_options(parser: argparse.ArgumentParser, *groups: Options) -> None:
    for group in groups:
        for flag, settings in group.items():
            parser.add_argument(flag, **settings)


def value_name(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def checked_outputs(args: argparse.Namespace) -> Outputs:
    """A command's outputs, once none replaces what its options name, or an installation."""
    given = dict(vars(args))
    old, new = given.get("baseline"), given.get("save_baseline")
    if old and new and os.path.realpath(old) == os.path.realpath(new):
        del given["baseline"]  # it is brought up to date, and loses no row
    outputs = Outputs(given)
    outputs.spare(input_paths(given))
    outputs.spare_reached(_targets_files(given))
    outputs.spare_reached(_own_files(), through_links=False)
    return outputs


def _targets_files(given: dict[str, Any]) -> Iterator[Path]:
    targets = [request.where for request in parse_requests(given.get("caffe") or [])]
    others = [given.get("python"), given.get("debian_mirror"), os.environ.get("CAFFE_ROOT")]
    for name in filter(None, [*targets, *others]):
        yield Path(shutil.which(name) or os.path.expanduser(name))


def _own_files() -> Iterator[Path]:
    yield from (Path(__file__).parents[1], built_in_folder(), Path(sys.executable), cache_root())


def refuse_unused(args: argparse.Namespace, flags: Iterable[str], why: str) -> None:
    for flag in flags:
        value = getattr(args, value_name(flag))
        if value and value != RUN.get(flag, {}).get("default") and flag != "--offline":
            raise CannotRun(f"{flag} would do nothing: {why}.")


def build_options(args: argparse.Namespace, targets: list[str | None]) -> BuildOptions:
    """Refuses those that none of the `targets` has a use for. None is the default target."""
    from ..targets.locate import default_target

    options = BuildOptions(
        offline=args.offline,
        source_tree=args.source_tree,
        defines=tuple(args.define or ()),
        python=Path(args.python) if args.python else None,
        cuda_archs=tuple((args.cuda_arch or "").replace(",", " ").replace(";", " ").split()),
        debian_mirror=args.debian_mirror,
        for_gpu=_wants_gpu(args),
    )
    if getattr(args, "shared", False) or not (args.python or args.cuda_arch or args.define):
        return options
    places = {target or default_target(options) for target in targets}
    if args.python and not any(map(_takes_python, places)):
        raise CannotRun("--python is for a build tree, or a source build other than source-py27.")
    if args.cuda_arch and not places & {"cuda", "cuda-cudnn"}:
        raise CannotRun("--cuda-arch is only for the cuda and cuda-cudnn builds.")
    if args.define and not places & {*managed.NAMES} - {"conda"}:
        raise CannotRun("--define is only for the managed builds that are compiled from source.")
    return options


def _wants_gpu(args: argparse.Namespace) -> bool:
    """The catalogue does unless told not to, and a user's own job or test only when told to."""
    device = getattr(args, "device", None)
    by_default = getattr(args, "has_cases", False) or getattr(args, "require_gpu", False)
    return device == "gpu" or (device == "all" and by_default)


def _takes_python(where: str) -> bool:
    if where in managed.NAMES:
        return where not in ("conda", "source-py27")
    return not shutil.which(os.path.expanduser(where))  # an interpreter is its own Python


def target_options(args: argparse.Namespace) -> TargetOptions:
    if args.opencv_core and not args.opencv_core.is_file():
        raise CannotRun(f"--opencv-core {args.opencv_core} is not a file. Give the library itself.")
    against = [side.rpartition("=")[2]] if (side := getattr(args, "against", None)) else []
    return TargetOptions(
        build_options(args, [each.where for each in parse_requests(args.caffe or [])] + against),
        args.timeout,
        args.cold,
        args.opencv_core,
        args.gpu_workers,
        old_cv2=args.old_cv2 and module_file(args.old_cv2),
    )


def run_options(args: argparse.Namespace) -> TargetOptions:
    """With those that only `run` has."""
    nets = tuple(args.layers_from or ())
    if missing := [path for path in nets if not path.exists()]:
        raise CannotRun(f"--layers-from {missing[0]} does not exist. Give a net, or a folder.")
    return replace(target_options(args), layers_from=nets, generated=args.generate, seed=args.seed)


def one_request(args: argparse.Namespace) -> TargetRequest:
    request, *others = parse_requests(args.caffe or [])
    if others:
        raise CannotRun("This command works on one Caffe. Give --caffe once.")
    return request


def open_one_target(args: argparse.Namespace) -> "Target":
    """For the commands that work on a single Caffe."""
    from ..targets.target import open_target

    target = open_target(one_request(args), target_options(args))
    try:
        given_old_cv2(target)
    except CannotRun:
        target.close()
        raise
    return target
