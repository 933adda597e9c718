"""A loss takes the logarithm of no less than some tiny probability, and so may stick at a limit."""

import math
from collections import deque

import numpy as np

from .stepping import Step, values

MYPY = False
if MYPY:
    from typing import Any

_RECENT, _TO_GIVE_UP = 50, 200  # iterations
_LEAST_SHARE = 0.02  # of the labels: a few wrong ones may get there in a sound job
# For a loss whose code is not known: FLT_MIN, FLT_EPSILON and the powers of ten.
_USUAL = -np.log([2.0**-126, 2.0**-23] + [10.0**-power for power in range(5, 39)])


class Clamp(object):
    """How many of one loss layer's labels have been at its limit."""

    def __init__(self, step):
        # type: (Step) -> None
        self.step, self.limit = step, 0.0
        self._shares = deque(maxlen=_TO_GIVE_UP)  # type: deque[float]
        self._since = self._last = -_TO_GIVE_UP
        self.batch = {}  # type: dict[str, Any]  # the last that was at the limit

    def add(self, iteration, batch):
        # type: (int, dict[str, Any]) -> bool
        """Whether any label is there now."""
        self._shares.append(self.share())
        if self._shares[-1]:
            self._since = self._since if iteration - self._last <= _RECENT else iteration
            self._last, self.batch = iteration, batch
        return bool(self._shares[-1])

    @property
    def is_lost(self):
        # type: () -> bool
        if self._last - self._since < _TO_GIVE_UP:
            return False
        earlier, later = np.reshape(self._shares, (2, -1)).mean(axis=1)
        return bool(later >= earlier and self.told())

    def told(self):
        # type: () -> dict[str, Any] | None
        """None unless it is there at the end: in the last quarter of a short run."""
        count = min(_RECENT, len(self._shares) // 4 or 1)
        share = sum(list(self._shares)[-count:]) / count
        found = {"layer": self.step.number, "limit": self.limit, "since": self._since}
        return dict(found, share=share, count=count) if share > _LEAST_SHARE else None

    def share(self):
        # type: () -> float
        """In the pass that has just run."""
        rule, top = self.step.facts["clamp"], values(self.step.tops[self.step.loss_tops[0]])
        loss = float(top.sum())
        if rule:
            self.limit = -math.log(rule["least"])
            return self._share_of_labels(rule, loss)
        if top.size == 1 and loss > 10 and np.abs(loss / _USUAL - 1).min() < 1e-5:
            self.limit = loss
            return 1.0
        samples = max([len(np.atleast_1d(values(blob))) for blob in self.step.bottoms[:1]] or [1])
        wrong = loss * samples / _USUAL[0]  # as in a softmax loss whose other samples cost nothing
        if (
            top.size == 1
            and 10 < loss < _USUAL[0]
            and abs(wrong - np.round(wrong)) < 1e-6 * samples
        ):
            self.limit = float(_USUAL[0])
            return loss / self.limit
        return 0.0

    def _share_of_labels(self, rule, loss):
        # type: (dict[str, Any], float) -> float
        scores, labels = [values(blob) for blob in self.step.bottoms[:2]]
        axis = rule["axis"]  # of its softmax. None if it is given probabilities
        if not scores.size or (axis is not None and loss < 10 and np.ptp(scores) < self.limit):
            return 0.0
        labels = labels.reshape(
            len(scores) if axis is None else int(np.prod(scores.shape[:axis])), -1
        )
        scores = scores.reshape(len(labels), -1, labels.shape[1])
        known = (labels >= 0) & (labels < scores.shape[1])
        rows, places = np.indices(labels.shape)
        picked = scores[rows, np.where(known, labels, 0).astype(int), places]
        there = picked <= rule["least"] if axis is None else scores.max(1) - picked >= self.limit
        there = np.where(known, there, loss > 10)  # for other labels, Caffe reads stray memory
        there = there.ravel() if rule["ignored"] is None else there[labels != rule["ignored"]]
        return float(there.mean()) if there.size else 0.0
