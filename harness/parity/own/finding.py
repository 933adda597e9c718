"""The configurations in which one layer type is checked, found once for each target."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from ...layers import named
from ...targets.target import Target
from . import refining
from .attempts import Attempt, Attempts, GaveUp
from .configuration import Configuration
from .cutting import cut, settings_from
from .judging import Exercised
from .library import Occurrence, library_of
from .search import Arity, arity_of, search, with_messages_read

INVENTED = "found settings"
_MOST_USES = 3
_MOST_ELEMENTS = 2_000_000


@dataclass
class Found:
    working: list[Configuration] = field(default_factory=list)  # each is known to run
    varied: list[Configuration] = field(default_factory=list)  # the layer may refuse these
    on_cpu: dict[str, Exercised] = field(default_factory=dict)  # kept for the GPU's case
    searched: bool = False
    takes_no_input: bool = False
    takes_one_input: bool = False
    gpu_only: bool = False
    furthest: Attempt | None = None  # where none works
    broken: Attempt | None = None  # a crash or a hang that no guess of ours explains


@cache
def find(target: Target, kind: str) -> Found:
    attempts, found = Attempts(target), Found()
    uses = _distinct(library_of(target).uses.get(kind, []))
    if uses and not uses[0].layer.bottom:
        return Found(takes_no_input=True)
    with suppress(GaveUp):
        for use in uses:
            found.working += _from_use(attempts, use, found)
        if not found.working and kind in target.layer_types:
            found.working += _from_schema(attempts, kind, found)
    if not found.working:
        found.furthest = max(attempts.made.values(), key=_distance, default=None)
        found.broken = found.broken or (_crash(attempts) if found.takes_one_input else None)
    else:
        with suppress(GaveUp):
            found.varied += _variations(attempts, found.working[0])
    found.gpu_only = attempts.gpu_only
    return found


def _distinct(uses: list[Occurrence]) -> list[Occurrence]:
    """A net often repeats a layer, and a tree often repeats a net."""
    by_settings: dict[tuple[str, int, str], Occurrence] = {}
    for use in sorted(uses, key=lambda use: not (use.directives.values or use.directives.excuses)):
        key = settings_from(use).key, len(use.layer.bottom), use.title * bool(use.directives.values)
        by_settings.setdefault(key, use)
    return list(by_settings.values())[:_MOST_USES]


def _from_use(attempts: Attempts, use: Occurrence, found: Found) -> Iterator[Configuration]:
    start, count = cut(attempts.target, use), len(use.layer.bottom)
    found.takes_one_input = count == 1
    if "gpu-only" in start.excuses:
        attempts.gpu_only = True
    attempt = attempts(start) if start.inputs and start.size <= _MOST_ELEMENTS else None
    if attempt and use.directives.values:  # the user chose these inputs, so they stand
        if attempt.works:
            yield refining.with_real_inputs(attempts, attempt).configuration
        else:
            found.broken = found.broken or attempt
        return
    if not (attempt and attempt.works):
        if named(use.layer.type).role == "python" and count > 1 and found.searched:
            return  # its inputs follow no convention that we know, and its other uses' will not
        found.searched = True
        small = start if attempt else replace(start, inputs=())
        attempt = search(attempts, small, Arity(range(count, count + 1), declared=True))
    if attempt:
        yield refining.with_real_inputs(attempts, refining.shrunk(attempts, attempt)).configuration


def _from_schema(attempts: Attempts, kind: str, found: Found) -> Iterator[Configuration]:
    start = Configuration(INVENTED, attempts.target.schema.message("LayerParameter")(type=kind), ())
    arity = arity_of(attempts, start)
    found.takes_no_input, found.takes_one_input = (arity.counts == range(n, n + 1) for n in (0, 1))
    attempt = None if found.takes_no_input else search(attempts, start, arity)
    if attempt:
        attempt = refining.with_lists_filled(attempts, refining.shrunk(attempts, attempt))
        yield refining.with_real_inputs(attempts, attempt).configuration


def _variations(attempts: Attempts, start: Configuration) -> Iterator[Configuration]:
    yield from refining.with_other_settings(with_messages_read(attempts, attempts(start)) or start)
    yield from refining.with_fractional_masks(start)
    if named(start.settings.type).role != "python" and start.inputs[0].kind != "given":
        for larger in refining.with_more_blobs(attempts, start):
            yield larger
            yield from refining.with_fractional_masks(larger)


def _distance(attempt: Attempt) -> tuple[bool, bool]:
    return attempt.seen.stage != "set-up", "blob(s) as" not in (attempt.problem or "")


def _crash(attempts: Attempts) -> Attempt | None:
    """Where a layer took a plain input at set-up, and then always crashed or hung on it."""
    set_up = [each for each in attempts.made.values() if each.seen.stage != "set-up"]
    crashed = all(not each.seen.run.ok and not each.seen.refused for each in set_up)
    return set_up[0] if set_up and crashed else None
