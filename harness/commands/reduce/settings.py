"""Makes the sizes in a job smaller, and removes the settings that do not matter."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...job.model import fields
from ...layers import messages
from .candidate import Candidate
from .search import Search

_SIZES = (
    *("batch_size", "num_output", "crop_size", "new_height", "new_width", "iter_size"),
    *("dim", "input_dim", "num", "channels", "height", "width"),
)
# Without these the job would be wrong in a new way, which would show once the fault is fixed.
_ESSENTIAL = (
    *("name", "type", "top", "bottom", "input", "input_dim", "input_shape", "shape", "dim"),
    *("base_lr", "lr_policy", "max_iter", "test_iter", "test_interval", "test_state"),
    *("source", "backend", "batch_size", "num_output", "module", "layer"),
    *("kernel_size", "kernel_h", "kernel_w"),
)


def _editable(candidate: Candidate) -> tuple[Candidate, list[tuple[Any, Any]]]:
    """A copy, and each of its fields with the message that holds it, always in the same order."""
    plan = candidate.plan
    nets = tuple(
        replace(net, header=copy.deepcopy(net.header), layers=tuple(x.edited() for x in net.layers))
        for net in plan.nets
    )
    plan = replace(plan, nets=nets, solver=copy.deepcopy(plan.solver))
    messages = [plan.solver] if plan.trains else []
    for net in nets:
        messages += [net.header, *(layer.param for layer in net.layers)]
    found = [(owner, field) for message in messages for _, owner, field in fields(message)]
    return replace(candidate, plan=plan), found


Place = tuple[int, int | None]  # a field's number in that order, and an index if it is repeated


def _sizes(candidate: Candidate) -> Iterator[tuple[Place, str, int]]:
    for number, (owner, field) in enumerate(_editable(candidate)[1]):
        value = getattr(owner, field.name)
        if field.name in _SIZES and isinstance(value, int):
            yield (number, None), field.name, value
        elif field.name in _SIZES:
            yield from (((number, n), field.name, each) for n, each in enumerate(value))


def _with_size(candidate: Candidate, places: list[Place], size: int) -> Candidate:
    edited, found = _editable(candidate)
    for number, index in places:
        owner, field = found[number]
        if index is None:
            setattr(owner, field.name, size)
        else:
            getattr(owner, field.name)[index] = size
    return edited


def smaller_sizes(search: Search) -> None:
    """Equal sizes often have to stay equal, so they shrink together before they do alone."""
    for together in (True, False):
        groups: dict[object, list[Place]] = defaultdict(list)
        values: dict[object, int] = {}
        for place, name, value in _sizes(search.best):
            is_batch = name in ("batch_size", "num") or (name == "dim" and place[1] == 0)
            key: object = (is_batch, value) if together else place
            groups[key].append(place)
            values[key] = value
        for key, places in groups.items():
            if len(places) > 1 or not together:
                search.least(values[key], lambda n, p=places: _with_size(search.best, p, n))  # type: ignore[misc]


def fewer_settings(search: Search) -> None:
    base = search.best
    optional = [n for n, each in enumerate(_editable(base)[1]) if _is_optional(*each)]

    def keeping(kept: list[int]) -> Candidate:
        edited, found = _editable(base)
        for number in sorted(set(optional) - set(kept), reverse=True):
            owner, field = found[number]
            owner.ClearField(field.name)
        return edited

    search.fewest(optional, keeping)


def _is_optional(owner: Any, field: Any) -> bool:
    """A filler or a `param` goes as a whole, and a layer's settings one by one."""
    kind = owner.DESCRIPTOR.name
    if kind in ("FillerParameter", "ParamSpec", "NetState") or field.name in _ESSENTIAL:
        return False
    if kind == "LayerParameter" and field in messages(owner):
        return not any(
            each.name in _ESSENTIAL for each, _ in getattr(owner, field.name).ListFields()
        )
    return True
