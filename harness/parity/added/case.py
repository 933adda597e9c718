"""The case that varies one group of added fields, and says which of them it could not check.

A field is checked if two runs that differ in it alone give other numbers, and repeat them.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ...catalogue.experiment.trial import scratch_job
from ...target_side.closeness import mismatch
from .. import invariants
from ..comparison import expect_as_on_cpu
from ..observation import observe
from .additions import Addition, Change, with_real_values
from .hosts import Host, hosts
from .trials import Trials, title_of

_STEM = 5  # letters that two fields' names share, if the fields are likely to work together
_MOST_EXERCISED = 6  # of one host's changes
_PRECISION = 0.02  # a change of precision moves the numbers by less than this share of the largest
_PLACES = 16
# Why a field is not checked. A later reason shows that it came further, and replaces an earlier.
_NO_VALUE, _DID_NOT_RUN, _NO_EFFECT, _UNREPEATABLE, _DOUBTED, _CHECKED = _REASONS = (
    "no value is known",
    "no value ran",
    "no effect",
    "not repeatable",
    "a guessed value breaks the layer",
    "checked",
)


def check(job: Job, group: str) -> None:
    members, real = with_real_values(job.target, group)
    group_check = _Group(job, group, members, real)
    for host in hosts(job, group):
        group_check.try_in(host)
    job.checks = list(group_check.reasons.values()).count(_CHECKED)
    unchecked = _unchecked(group, group_check.reasons)
    if group_check.defects:
        raise WrongResult("\n".join(group_check.defects))
    if not job.checks:
        job.skip(f"none of the fields added to {group} was checked: {unchecked}")
    if unchecked:
        job.note(
            f"{len(members) - job.checks} of {len(members)} in {group} are unchecked: {unchecked}"
        )


def _unchecked(group: str, reasons: dict[Addition, str]) -> str:
    """A message stands for its fields, where they all have one reason."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for each, reason in reasons.items():
        beside = {why for other, why in reasons.items() if other.path[:2] == each.path[:2]}
        name = ".".join(each.path[:2]) if len(beside) == 1 and each.path[2:] else each.name
        names[reason][name.removeprefix(f"{group}.")] = None
    return "; ".join(f"{', '.join(names[x])} ({x})" for x in _REASONS[:-1] if x in names)


def _differ(one: Any, other: Any) -> bool:
    return one is not None and other is not None and bool(mismatch(one, other))


def _table(rows: Sequence[Any]) -> Any:
    """Each row in four parts, since a digest has numbers for each index of its first two axes."""
    length = (max(map(len, rows)) // 4 + 2) * 4
    return np.reshape([np.pad(row, (0, length - len(row))) for row in rows], (len(rows), 4, -1))


def _together(members: Sequence[Addition]) -> Change:
    return {each: each.values[0] for each in members}


def _first_changes(members: Sequence[Addition]) -> Iterator[Change]:
    """Each field alone, and with those that its name or its message suggests it needs."""
    groups: dict[object, list[Addition]] = defaultdict(list)
    for each in members:
        yield from ({each: value} for value in each.values[: None if each.is_choice else 1])
        stems = {word[:_STEM] for word in each.path[-1].split("_") if len(word) > 3}
        for stem in [*sorted(stems), *[""] * (len(each.path) > 2)] if each.only is None else ():
            groups[each.path[:-1], stem].append(each)
    together = [_together(group) for group in groups.values()]
    yield from (change for change in together if len(change) > 1)
    for mode in (each for each in members if each.only is not None):
        yield from ({mode: mode.only} | change for change in together)


def _neighbours(change: Change, addition: Addition) -> list[Change]:
    """Those that differ from it in that field alone."""
    without = {each: value for each, value in change.items() if each != addition}
    others = (value for value in addition.values if value != change[addition])
    return [without, *(change | {addition: value} for value in others)]


class _Group:
    def __init__(self, job: Job, group: str, members: list[Addition], real: list[Change]) -> None:
        self.job, self.group, self.real = job, group, real
        self.members = [each for each in members if each.values]
        self.reasons = {each: _DID_NOT_RUN if each.values else _NO_VALUE for each in members}
        self.defects: list[str] = []

    def _reach(self, addition: Addition, reason: str) -> None:
        self.reasons[addition] = max(self.reasons[addition], reason, key=_REASONS.index)

    def try_in(self, host: Host) -> None:
        trials = Trials(self.job, host, self.group)
        pairs = self._telling_pairs(trials)
        changes = {title_of(each): each for _, *pair in pairs for each in pair}
        steady = self._repeated(trials, list(changes.values())) if pairs else set()
        doubted = self._doubted(trials, [changes[x] for x in changes if x and x in steady])
        kept: dict[Addition, set[str]] = defaultdict(set)
        for addition, *pair in pairs:
            titles = set(map(title_of, pair))
            reason = (
                _UNREPEATABLE if titles - steady else _DOUBTED if titles & doubted else _CHECKED
            )
            self._reach(addition, reason)
            if reason == _CHECKED:
                kept[addition] |= titles
        for addition, titles in kept.items():
            self.job.record(
                f"{host.title}, {addition.name}",
                _table([trials.numbers[x] for x in sorted(titles)]),
            )
        self.job.configurations += len(steady)

    def _telling_pairs(self, trials: Trials) -> list[tuple[Addition, Change, Change]]:
        """Changes that differ in one field, and in their numbers."""
        trials.run([{}])
        if trials.of({}) is None:
            return []
        trials.run(changes := [*_first_changes(self.members), *self.real])
        idle: list[Addition] = []
        refused = []
        for each in self.members:
            if (alone := trials.of(_together([each]))) is None:
                refused.append(each)
            else:
                self._reach(each, _NO_EFFECT)
                idle += [] if _differ(alone, trials.of({})) else [each]
        # One idle field may be the switch that the others wait for, and refused ones may be a pair.
        for group in (idle, refused):
            changes.append(_together([x for x in group if x.only is None and len(x.path) <= 2]))
        trials.run(changes)
        candidates: list[tuple[Addition, Change, Change]] = []
        for change in (each for each in changes if _differ(trials.of(each), trials.of({}))):
            # Where an earlier host has shown which fields count, their numbers are only recorded.
            known = [each for each in change if self.reasons[each] == _CHECKED]
            candidates += [(each, change, {}) for each in known] or [
                (each, change, other) for each in change for other in _neighbours(change, each)
            ]
        trials.run([other for *_, other in candidates])
        for addition, *_ in candidates:
            self._reach(addition, _NO_EFFECT)
        return [each for each in candidates if _differ(*map(trials.of, each[1:]))]

    def _repeated(self, trials: Trials, changes: list[Change]) -> set[str]:
        """In another order and another second, since some code seeds itself from the clock."""
        time.sleep(1 - time.time() % 1)
        steady = set(map(title_of, changes))
        for order in (changes[::-1], changes):  # a race between threads may come out alike once
            again = Trials(self.job, trials.host, self.group)
            again.run(order)
            steady &= {
                x for x, seen in again.numbers.items() if not _differ(seen, trials.numbers[x])
            }
        return steady

    def _doubted(self, trials: Trials, changes: list[Change]) -> set[str]:
        """Holds them to the rules for any layer. Only a value that must be valid is a defect."""
        host, usual, doubted = trials.host, trials.of({}), set()
        for change in changes[:_MOST_EXERCISED] if host.subject else ():
            numbers, title = trials.of(change), title_of(change)
            if not mismatch(numbers, usual, atol=_PRECISION * np.abs(usual).max()):
                continue
            try:
                self._exercise(host, change)
            except WrongResult as wrong:
                if all(
                    x.is_choice or (type(v) is float and v in x.real) for x, v in change.items()
                ):
                    self.job.blame(host.net.layer[host.place].type)
                    self.defects.append(f"{host.title}, {title}: {wrong.detail}")
                else:
                    doubted.add(title)
        return doubted

    def _exercise(self, host: Host, change: Change) -> None:
        assert host.subject
        subject = replace(host.subject, net=host.changed(change, self.group)[0], reshapes=False)
        with scratch_job(self.job.target, self.job.device) as job:
            seen = observe(job, subject, job.device, places=_PLACES, reuse=True)
            if not (seen.complete and seen.run["steady"]):
                return
            by_design = {*seen.run["flat"], *seen.run["copies"]}
            given = [name for name in seen.probes if seen.arrays["gradient"][name].any()]
            invariants.expect_slopes(job, seen, [name for name in given if name not in by_design])
            invariants.expect_the_same_rearranged(job, seen)
            invariants.expect_no_memory(job, seen)
            if job.device == "gpu" and (cpu := observe(job, subject, "cpu")).complete:
                expect_as_on_cpu(job, seen.numbers, cpu.numbers, "the GPU")
