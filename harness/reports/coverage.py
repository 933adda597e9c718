"""How far a run checked each of a target's layer types, and which kernels it never launched."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeVar, get_args

from .matrix import on_targets
from .result import RunReport

Depth = Literal["none", "forward", "gradient"]
_DEPTHS = get_args(Depth)
_AnyDepth = TypeVar("_AnyDepth", bound=str)

NOT_SELECTED = "no selected case ran it"
_UNLAUNCHED = "kernels_not_launched"
_MOST_KERNELS_NAMED = 40


def deepest(depths: Iterable[_AnyDepth]) -> _AnyDepth:
    """One that a later release added counts for nothing."""
    return max(depths, key=lambda depth: _DEPTHS.index(depth) if depth in _DEPTHS else -1)


def so_far(layer_types: Iterable[str], unlaunched: Iterable[str]) -> dict[str, Any]:
    """What one case adds to its target's entry."""
    return {"layers": dict.fromkeys(sorted(layer_types), "none"), _UNLAUNCHED: sorted(unlaunched)}


def add_target(report: RunReport, target: dict[str, Any]) -> None:
    """A kernel stays unlaunched only if every part of the run left it so."""
    known = next((each for each in report.targets if each["label"] == target["label"]), None)
    if known is None:
        report.targets.append(target)
    elif _UNLAUNCHED in known and _UNLAUNCHED in target:
        known[_UNLAUNCHED] = [name for name in known[_UNLAUNCHED] if name in target[_UNLAUNCHED]]


def complete(report: RunReport) -> None:
    """Fills each target's `layers` and `unchecked_layers` from the results."""
    for target in (target for target in report.targets if "layers" in target):
        layers, reasons = dict(target["layers"]), dict[str, str]()
        for result in (result for result in report.results if result.target == target["label"]):
            for name, depth in result.layers.items():
                layers[name] = deepest([layers.get(name, "none"), depth])
                reasons.setdefault(name, (result.reason or "").partition("\n")[0])
        target["layers"] = layers
        target["unchecked_layers"] = {
            name: reasons.get(name, NOT_SELECTED) for name in layers if layers[name] == "none"
        }


def checked_targets(report: RunReport) -> list[dict[str, Any]]:
    """A run that selected no layer check has none."""
    labels = {result.target for result in report.results if result.layers}
    return [target for target in report.targets if target["label"] in labels]


def lines(report: RunReport) -> Iterator[str]:
    for target in checked_targets(report):
        yield from _layer_lines(target, on_targets(report, [target["label"]]))
        yield from kernel_lines(target)


def _layer_lines(target: dict[str, Any], where: str) -> Iterator[str]:
    counts = Counter(target.get("layers", {}).values())
    yield (
        f"Of {counts.total()} layer types{where}, {counts['gradient']} had their gradients "
        f"checked, {counts['forward']} their forward pass alone, and {counts['none']} nothing."
    )
    by_reason = defaultdict(list)
    for name, reason in target.get("unchecked_layers", {}).items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        who = f"{len(names)} types" if reason == NOT_SELECTED and names[6:] else ", ".join(names)
        yield f"Not checked: {who} - {reason}"


def kernel_lines(target: dict[str, Any]) -> Iterator[str]:
    kernels = target.get(_UNLAUNCHED, [])
    if len(kernels) > _MOST_KERNELS_NAMED:
        yield f"No case launched {len(kernels)} of the kernels. --json lists them."
        return
    by_file = defaultdict(list)
    for file, _, name in (kernel.rpartition(" ") for kernel in kernels):
        by_file[file].append(name)
    for file, names in by_file.items():
        yield f"No case launched {', '.join(names)} ({file})"
