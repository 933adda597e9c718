"""Random choices that can be replayed, and made simpler.

Hypothesis shrinks in the same way, but asks for one example at a time and may choose others in
its next release. Here a batch goes to one process, and a seed means the same for ever.
"""

import random
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Decks = dict[tuple[str, int], list[int]]  # by name and size, the options still to be dealt


class Invalid(Exception):
    """These choices make no net that has a right answer."""


class Draw:
    """The first option of every choice is the simplest."""

    def __init__(
        self, seed: str = "", replayed: Sequence[int] | None = None, decks: Decks | None = None
    ) -> None:
        self._decks = {} if decks is None else decks
        self._random = random.Random(seed)
        self._replayed = None if replayed is None else iter(replayed)
        self.choices: list[int] = []

    def between(self, least: int, most: int) -> int:
        if most < least:
            raise Invalid
        count = most - least + 1
        # random() alone is promised to repeat across Python's versions.
        choice = next(self._replayed, 0) if self._replayed else int(self._random.random() * count)
        self.choices.append(min(choice, count - 1))
        return least + self.choices[-1]

    def pick(self, *options: T) -> T:
        return options[self.between(0, len(options) - 1)]

    def deal(self, deck: str, *options: T) -> T:
        """Draws that share their decks get every option before any comes again."""
        if self._replayed or not options:
            return self.pick(*options)
        left = self._decks.setdefault((deck, len(options)), [])
        left += [] if left else range(len(options))
        self.choices.append(left.pop(int(self._random.random() * len(left))))
        return options[self.choices[-1]]

    def maybe(self, one_in: int = 2) -> bool:
        return self.between(1, one_in) == one_in

    def some(self, **options: Sequence[Any]) -> dict[str, Any]:
        """Each setting is left at its default half the time."""
        given = (name for name in options if self.deal(f"has {name}", False, True))
        return {name: self.deal(name, *options[name]) for name in given}

    def axis(self, axes: int, least: int = 0) -> int:
        """Counted from the start or, as Caffe also allows, from the end."""
        return self.between(least, axes - 1) - axes * self.maybe(3)


def simpler(choices: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """The boldest changes first."""
    for length in (32, 16, 8, 4, 1):
        for start in range(0, len(choices), max(length // 4, 1)):
            if any(choices[start : start + length]):
                zeros = [0] * len(choices[start : start + length])
                yield (*choices[:start], *zeros, *choices[start + length :])
    for place, choice in enumerate(choices):
        for lower in {choice // 2, choice - 1} - {0, -1}:
            yield (*choices[:place], lower, *choices[place + 1 :])
    # One fewer of something leaves the choices that were made for it, which misplace the rest.
    for place in (place for place, choice in enumerate(choices) if choice):
        fewer = (*choices[:place], choices[place] - 1, *choices[place + 1 :])
        for start in range(place + 1, min(place + 12, len(choices))):
            for length in (1, 2, 3):
                yield (*fewer[:start], *fewer[start + length :])
