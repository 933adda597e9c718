"""Finds a configuration that runs, by trying conventional inputs and mending what Caffe refuses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...layers import messages, record_of
from .attempts import Attempt, Attempts
from .configuration import Configuration
from .settings import Setting, settings_of
from .signatures import PLAIN, made_for, signatures

_BOTTOMS = re.compile(r"takes (at least |at most )?(\d+) bottom")
_TOPS = re.compile(r"produces (?:at least |at most )?(\d+) top")
_COMPARED = re.compile(r"\((\d+) vs\. (\d+)\)")
_LABELS = 3  # the classes in a seeded input of labels
_MOST_REPAIRS = 12  # of one set of inputs
_MOST_UNDECLARED = 4  # inputs, for a layer that does not say how many it takes
_MORE_THAN_ANY = 12
_LARGEST_SIDE = 2000


@dataclass(frozen=True)
class Arity:
    """How many inputs a layer takes."""

    counts: range  # worth trying
    declared: bool  # if not, it may read past the end of too short a list, with any result


def arity_of(attempts: Attempts, start: Configuration) -> Arity:
    def refusal(count: int) -> re.Match[str] | None:
        inputs = signatures(start.settings, range(count, count + 1))[0]
        return _BOTTOMS.search(attempts(replace(start, inputs=inputs)).problem or "")

    most = refusal(_MORE_THAN_ANY)
    if most and not most[1]:
        return Arity(range(int(most[2]), int(most[2]) + 1), declared=True)
    least = refusal(1)
    fewest = int(least[2]) if least else 1
    last = int(most[2]) if most else max(fewest, _MOST_UNDECLARED)
    return Arity(range(fewest, last + 1), declared=bool(most or least))


def search(attempts: Attempts, start: Configuration, arity: Arity) -> Attempt | None:
    """`start` has the settings to begin with, and may have inputs worth trying first."""
    sets = [*filter(None, [start.inputs]), *signatures(start.settings, arity.counts)]
    given, too_few = start.settings, 0
    # Bending shapes to a check is the last resort: it may give inputs that mean nothing.
    for bend in (False, True):
        for inputs in (inputs for inputs in sets if len(inputs) > too_few):
            is_known = inputs == start.inputs or inputs in made_for(record_of(start.settings))
            if bend and not is_known and (len(inputs) > 2 or inputs not in PLAIN):
                continue
            # A number that was guessed for other inputs may be too few classes for labels.
            begun = replace(start, inputs=inputs)
            begun = replace(begun, settings=given) if begun.has_labels else begun
            attempt = mended(attempts, attempts(begun), bend)
            if attempt.works:
                return attempt if arity.declared else _with_all_it_reads(attempts, attempt, arity)
            if read := with_messages_read(attempts, attempt):
                return search(attempts, replace(read, inputs=start.inputs), arity)
            if not bend:  # what it asked for at set-up, it will ask for with any inputs
                start = replace(attempt.configuration, inputs=start.inputs)
            if not arity.declared and _crashed(attempt) and len(inputs) == 1:
                too_few = 1
    return None


def with_messages_read(attempts: Attempts, attempt: Attempt) -> Configuration | None:
    """Where no message has its type's name: with those whose values change what it does."""
    start = attempt.configuration
    if settings_of(start.settings):
        return None

    def changes_it(changed: Configuration) -> bool:
        other = attempts(changed)
        return other.problem != attempt.problem or not other.gives_the_same_as(attempt)

    def altered(some: list[Any]) -> Configuration:
        every = settings_of(start.settings, some)
        others = ((each, each.alternatives(start.settings) or each.guesses()) for each in every)
        return start.with_settings(*((each, values[0]) for each, values in others if values))

    def read_among(some: list[Any]) -> list[Any]:
        if not changes_it(altered(some)):
            return []
        half = len(some) // 2
        return read_among(some[:half]) + read_among(some[half:]) if half else some

    whole = [each for each in messages(start.settings) if altered([each]).settings.IsInitialized()]
    again = replace(start, settings=type(start.settings)(name="again", type=start.settings.type))
    if not changes_it(altered(whole)) or changes_it(again):  # as a random layer does
        return None
    for each in read_among(whole):
        getattr(again.settings, each.name).SetInParent()
    again.settings.ClearField("name")
    return again if settings_of(again.settings) else None


def _with_all_it_reads(attempts: Attempts, attempt: Attempt, arity: Arity) -> Attempt:
    """If one more input changes the output, the layer may have been reading a wild one."""
    configuration = attempt.configuration
    if len(configuration.inputs) + 1 not in arity.counts[:-1]:
        return attempt
    spare = replace(configuration.inputs[0], kind="zero_one")
    more = attempts(replace(configuration, inputs=(*configuration.inputs, spare)))
    if more.works and not more.gives_the_same_as(attempt):
        return _with_all_it_reads(attempts, more, arity)
    return attempt


def _crashed(attempt: Attempt) -> bool:
    return attempt.seen.run.signal in ("SIGSEGV", "SIGBUS")


def mended(attempts: Attempts, attempt: Attempt, bend: bool) -> Attempt:
    """Takes any repair that gets past the refusal, even to another one."""
    met = set()
    for _ in range(_MOST_REPAIRS):
        if attempt.works:
            break
        met.add(attempt.place)
        repairs = (attempts(each) for each in _repairs(attempt, bend))
        further = next((each for each in repairs if _gets_further(each, attempt, met)), None)
        if not further:
            break
        attempt = further
    return attempt


def _gets_further(repair: Attempt, attempt: Attempt, met: set[str]) -> bool:
    went_back = repair.seen.stage == "set-up" and attempt.seen.stage != "set-up"
    went_back |= bool(_TOPS.search(repair.problem or ""))
    return repair.works or (repair.place not in met and not went_back)


def _repairs(attempt: Attempt, bend: bool) -> Iterator[Configuration]:
    configuration, problem = attempt.configuration, attempt.problem or ""
    settings = configuration.settings
    if _BOTTOMS.search(problem):
        return
    if tops := _TOPS.search(problem):
        yield replace(configuration, tops=int(tops[1]))
        return
    if "one top blob as output for each bottom" in problem:
        yield replace(configuration, tops=len(configuration.inputs))
        return
    every, usual = settings_of(settings), _LABELS if configuration.has_labels else 2
    blamed = [each for each in every if _is_named(each, problem.partition("] ")[2])]
    for setting in (each for each in blamed if each.is_whole and not each.is_list):
        if setting.is_set(settings):  # by a real net, for inputs with that many channels
            yield from _with_channels(configuration, setting.value(settings))
    for setting in sorted(blamed, key=lambda each: each.is_set(settings)):
        for value in setting.guesses(usual) or setting.alternatives(settings):
            yield configuration.with_settings((setting, value))
    lacking = [each for each in blamed if not each.is_set(settings) and each.guesses()]
    zeros = [each for each in every if _is_zero(each, settings)]
    # A check may name two fields that go together, or a variable that is no field's name.
    for group in (lacking, [each for each in zeros if not each.field.has_default_value], zeros):
        yield configuration.with_settings(*((each, each.guesses(usual)[0]) for each in group))
    if re.search(r"\bphase|\bTEST\b", problem):
        yield replace(configuration, phase="TEST")
    if _crashed(attempt) or "IndexError" in problem:
        yield replace(configuration, tops=configuration.tops + 1)
    if bend and (compared := _COMPARED.search(problem)):
        a, b = map(int, compared.groups())
        yield from _bent(configuration, every, a, b)
        # They may be the sizes of a whole sample.
        if a and not (wanted := sum(configuration.inputs[0].shape[1:2]) * b) % a:
            yield from _with_channels(configuration, wanted // a)


def _with_channels(start: Configuration, channels: int) -> Iterator[Configuration]:
    first = start.inputs[0]
    if (
        first.kind != "given"
        and len(first.shape) > 1
        and first.shape[1] < channels <= _LARGEST_SIDE
    ):
        yield start.with_input(0, shape=(first.shape[0], channels, *first.shape[2:]))


def _is_named(setting: Setting, message: str) -> bool:
    """As `pad`, `pad_`, `has_pad()` and `pad_size()` all name it, and `blob->width()` does not."""
    return bool(re.search(rf"(?<!->)\b(?:has_)?{setting.name}(?:s?_|_size)?\b", message))


def _is_zero(setting: Setting, settings: object) -> bool:
    plain = setting.is_number and not setting.is_list and len(setting.path) == 2
    return plain and not setting.value(settings)


def _bent(start: Configuration, every: list[Setting], a: int, b: int) -> Iterator[Configuration]:
    """Two sizes must be equal: gives one of them the other's value, in an input or a setting."""
    for old, new in ((a, b), (b, a)):
        if not 0 < new <= _LARGEST_SIDE:
            continue
        everywhere = start
        for number, each in reversed(list(enumerate(start.inputs))):
            if old in each.shape and each.kind != "given":
                shape = tuple(new if side == old else side for side in each.shape)
                everywhere = everywhere.with_input(number, shape=shape)
                yield start.with_input(number, shape=shape)
        yield everywhere
        for setting in every:
            if setting.is_whole and not setting.is_list and setting.value(start.settings) == old:
                yield start.with_settings((setting, new))
