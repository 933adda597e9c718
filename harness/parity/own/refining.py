"""Makes a configuration that runs into one that is small, and that exercises the layer well."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ...layers.record import MAP
from .attempts import Attempt, Attempts
from .configuration import Configuration
from .settings import Setting, settings_of

_SMALL = 4000  # elements in all
_LARGE_SETTING = 64
_MOST_COMBINED_SWITCHES = 3
_MOST_MORE_INPUTS = 2


def shrunk(attempts: Attempts, attempt: Attempt) -> Attempt:
    """Each large side is cut wherever it appears, then each large setting, while it still runs."""
    inputs = attempt.configuration.inputs
    sides = {each for one in inputs if one.kind != "given" for each in enumerate(one.shape)}
    # Given values, such as ROIs, may be measured against the batch and the image.
    has_given = any(one.kind == "given" for one in inputs)
    for axis, side in sorted(sides, key=lambda each: (-each[1], each[0])):
        small = MAP[min(axis, 3)] if axis else 7  # a first axis may be a batch, or rows
        if attempt.size > _SMALL and side > 8 and (axis == 1 or not has_given):
            smaller = attempts(_with_side(attempt.configuration, axis, side, small))
            attempt = smaller if smaller.works else attempt
    for setting in settings_of(attempt.configuration.settings):
        configuration = attempt.configuration
        value = setting.is_whole and not setting.is_list and setting.value(configuration.settings)
        if attempt.size > _SMALL and value >= _LARGE_SETTING:
            value = min(max(value // 128 * 16, 16), 48)
            smaller = attempts(configuration.with_settings((setting, value)))
            attempt = smaller if smaller.works else attempt
    return attempt


def _with_side(configuration: Configuration, axis: int, old: int, new: int) -> Configuration:
    for number, each in enumerate(configuration.inputs):
        if each.kind != "given" and each.shape[axis : axis + 1] == (old,):
            shape = (*each.shape[:axis], new, *each.shape[axis + 1 :])
            configuration = configuration.with_input(number, shape=shape)
    return configuration


def with_real_inputs(attempts: Attempts, attempt: Attempt) -> Attempt:
    """An input of zeros and ones gets other values too, if the layer takes it as a number.

    A loss gets fractions, since its targets may be probabilities. From its third input on, it
    keeps zeros and ones, since those may be masks.
    """
    is_loss = attempt.output_size == 1
    smooth = attempt.seen.run["smooth"]
    for number, name in enumerate(attempt.configuration.names):
        configuration = attempt.configuration
        if name not in smooth:
            if name.startswith("zero_one") and not is_loss:
                attempt = _with_offsets(attempts, attempt, number)
            continue
        attempt = replace(attempt, configuration=configuration.with_input(number, smooth=True))
        if name.startswith("zero_one") and not (is_loss and number >= 2):
            kinds = ("fraction",) if is_loss else ("data", "positive")
            tried = (attempts(configuration.with_input(number, kind=kind)) for kind in kinds)
            attempt = next((each for each in tried if each.works), attempt)
    return attempt


def _with_offsets(attempts: Attempts, attempt: Attempt, number: int) -> Attempt:
    """A layer that scatters by this input writes to two places alone when given zeros and ones."""
    spread = attempts(attempt.configuration.with_input(number, kind="offsets_in_map"))
    written = [
        np.count_nonzero(each.seen.arrays["output"].get("top0", 0)) for each in (attempt, spread)
    ]
    return spread if spread.works and written[1] > 2 * written[0] else attempt


def with_lists_filled(attempts: Attempts, attempt: Attempt) -> Attempt:
    """An empty list, such as an order of axes, usually leaves a layer with little to do."""
    for setting in settings_of(attempt.configuration.settings):
        start = attempt.configuration
        if setting.is_list and not setting.is_set(start.settings):
            tried = (attempts(start.with_settings((setting, each))) for each in setting.guesses())
            useful = (each for each in tried if each.works and not each.gives_the_same_as(attempt))
            attempt = next(useful, attempt)
    return attempt


def with_more_blobs(attempts: Attempts, start: Configuration) -> Iterator[Configuration]:
    """With the optional inputs and outputs that the layer may have."""
    for more in range(1, _MOST_MORE_INPUTS + 1):
        masks = (replace(start.inputs[0], kind="zero_one", smooth=False),) * more
        attempt = attempts(replace(start, inputs=start.inputs + masks))
        if "bottom blob" in (attempt.problem or ""):
            break
        if attempt.works and attempt.seen.run["smooth"][-1:] == attempt.configuration.names[-1:]:
            found = with_real_inputs(attempts, attempt).configuration
            yield replace(found, title=f"{len(found.inputs)} inputs")
    attempt = attempts(replace(start, tops=start.tops + 1))
    if attempt.works and all(values.any() for values in attempt.seen.arrays["output"].values()):
        yield replace(attempt.configuration, title=f"{start.tops + 1} outputs")


def with_fractional_masks(start: Configuration) -> Iterator[Configuration]:
    changed = start
    for number, each in enumerate(start.inputs):
        if each.kind == "zero_one" and each.smooth:
            changed = changed.with_input(number, kind="fraction")
    if changed is not start:
        yield replace(changed, title=f"{start.title}, with fractions for masks", doubtful=True)


def with_other_settings(start: Configuration) -> Iterator[Configuration]:
    """Each setting changed alone, and the switches together. The layer may refuse any of them."""
    every = settings_of(start.settings)
    changes: list[list[tuple[Setting, object]]] = [
        [(setting, value)] for setting in every for value in setting.alternatives(start.settings)
    ]
    flips = [(each, not each.value(start.settings)) for each in every if each.is_switch]
    if len(flips) <= _MOST_COMBINED_SWITCHES:
        choices = (choice for choice in product((0, 1), repeat=len(flips)) if sum(choice) > 1)
        changes += [[f for f, on in zip(flips, each, strict=True) if on] for each in choices]
    for change in changes:
        title = ", ".join(setting.describe(value) for setting, value in change)
        yield replace(start.with_settings(*change), title=title)
    if start.phase == "TRAIN":
        yield replace(start, phase="TEST", title="phase: TEST")
