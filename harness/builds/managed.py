"""The builds that caffe-faults can make for itself, by name."""

import os
import re
import uuid
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ..errors import CannotRun
from ..machine.devices import gpu_architectures
from .cache import cache_root, digest, is_complete
from .eviction import LINKS, size_limit
from .installation import BuildOptions, Installation

# Name: (module, function). Imported on demand, so that finding one build costs no more than that.
_MAKERS = {
    "conda": ("conda", "ensure_conda"),
    "source": ("source", "ensure_source"),
    "source-unguarded": ("source", "ensure_unguarded"),
    "source-py27": ("source", "ensure_py27"),
    "emulated-gpu": ("emulated", "ensure_emulated"),
    "emulated-cudnn": ("emulated", "ensure_emulated_cudnn"),
    "cuda": ("cuda", "ensure_cuda"),
    "cuda-cudnn": ("cuda", "ensure_cuda_cudnn"),
}
NAMES = tuple(_MAKERS)


def default_build_name(options: BuildOptions) -> str:
    """The build to use when the user has no Caffe. Offline, it is the best of those at hand."""
    from . import conda

    is_stock = not (options.source_tree or options.defines)
    for_cpu = ["conda", "source"] if is_stock and conda.is_available() else ["source"]
    for_gpu = ["emulated-gpu", "emulated-cudnn"]
    if (options.for_gpu or options.offline) and gpu_architectures(visible_only=True):
        for_gpu = ["cuda-cudnn", "cuda", *for_gpu]
    ranked = for_gpu + for_cpu if options.for_gpu else for_cpu + for_gpu
    at_hand = (name for name in ranked if options.offline and _was_made(name, options))
    return next(at_hand, ranked[0])


def _was_made(name: str, options: BuildOptions) -> bool:
    """Having made it of Debian's sources is enough: another tree needs no other download."""
    stock = replace(options, source_tree=None, defines=())
    return any(is_complete(_link(name, each)) for each in (options, stock))


def ensure_build(name: str, options: BuildOptions) -> Installation:
    """The named build, made first if it is not in the cache."""
    if name not in _MAKERS:
        raise CannotRun(f"There is no managed build '{name}'. Choose from: {', '.join(NAMES)}.")
    size_limit()  # a bad one is refused now, and not when the work is done
    module, function = _MAKERS[name]
    make = getattr(import_module(f".{module}", __package__), function)
    installation: Installation = make(options)
    with suppress(OSError):  # a read-only cache serves without it
        _point(_link(name, options), _folder(installation))
    return installation


def location(name: str, options: BuildOptions, installation: Installation) -> Path:
    """A path to the build that stays the same when its sources, or caffe-faults, change."""
    link, folder = _link(name, options), _folder(installation)
    return link if link.resolve() == folder.resolve() else folder


def _folder(installation: Installation) -> Path:
    """A source build's tree, or the conda build's prefix."""
    if "PYTHONPATH" in installation.env:
        return Path(installation.env["PYTHONPATH"]).parent
    return installation.python.parent.parent


def _link(name: str, options: BuildOptions) -> Path:
    tree = options.source_tree and Path(os.path.realpath(options.source_tree))
    choices = (tree, options.defines, options.python, options.cuda_archs)
    words = [name, *re.findall(r"[\w.]+", tree.name[:40], re.ASCII)] if tree else [name]
    words += [digest(repr(choices))[:8]] if any(choices) else []
    return cache_root() / LINKS / "-".join(words)


def _point(link: Path, folder: Path) -> None:
    """In one step, since others may be following it."""
    if link.resolve() != folder.resolve() and (link.is_symlink() or not link.exists()):
        link.parent.mkdir(exist_ok=True)
        new = link.with_name(f".{uuid.uuid4().hex}")
        new.symlink_to(os.path.relpath(folder.resolve(), link.parent.resolve()))
        try:
            new.replace(link)
        finally:
            new.unlink(missing_ok=True)
