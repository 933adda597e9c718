"""What is kept of a run's losses and inputs. It takes the same memory however long the run is."""

from collections import deque

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

_POINTS = 400  # of the curve, before every second one is dropped
_RECENT = 50
_GROWTH, _LEAST_RUNAWAY = 10, 20.0  # times the first loss; and a loss near 0 may grow and be well
_TO_RECOVER = 50  # iterations: LeNet under RMSProp leaps at its first update, and is back within 30
_TO_GIVE_UP = 200
_NO_RETURN = 1000  # times a runaway loss, at which even a short run has diverged
_OUTLYING = 50  # times the largest input so far
_LEAP = 10  # times the highest recent loss


class Course(object):
    def __init__(self, measured):
        # type: (list[str]) -> None
        """`measured` are the blobs that hold quantities, as a class's number is not."""
        self._curve = []  # type: list[list[float]]
        self._recent = deque(maxlen=_RECENT)  # type: deque[list[float]]
        self._stride, self._count = 1, 0
        self._high = 0  # iterations in a row with a runaway loss
        self._usual = dict.fromkeys(measured, 0.0)
        self._outlier = None  # type: dict[str, Any] | None
        self.outlying_batch = None  # type: dict[str, Any] | None

    @property
    def is_lost(self):
        # type: () -> bool
        return self._high >= _TO_GIVE_UP

    def add(self, iteration, loss, batch, pass_number, clamped):
        # type: (int, float, dict[str, Any], int, bool) -> None
        if self._outlier and clamped:
            self._outlier["felt"] = iteration
        elif self._outlier and not self._high and iteration - self._outlier["felt"] > _RECENT:
            self._outlier = None  # the job got over it
        for name in self._usual:
            outlier = self._outlier_in(name, batch[name])
            if outlier and not (self._outlier or self._high) and self._leaps(loss):
                outlier.update(iteration=iteration, felt=iteration, pass_number=pass_number)
                self._outlier, self.outlying_batch = outlier, batch
        if self._count % self._stride == 0:
            self._curve.append([iteration, loss])
            if len(self._curve) > _POINTS:
                self._curve, self._stride = self._curve[::2], 2 * self._stride
        self._recent.append([iteration, loss])
        self._count += 1
        self._high = 0 if loss <= self._limit() else self._high + 1

    def _limit(self):
        # type: () -> float
        return max(_GROWTH * abs(self._curve[0][1]), _LEAST_RUNAWAY)

    def _leaps(self, loss):
        # type: (float) -> bool
        return not self._recent or not loss <= _LEAP * max(abs(x) for _, x in self._recent)

    def _outlier_in(self, name, array):
        # type: (str, Any) -> dict[str, Any] | None
        if not array.size or not array.ndim:
            return None
        peak, usual = float(max(array.max(), -array.min())), self._usual[name]
        if usual and not peak > _OUTLYING * usual:
            self._usual[name] = max(usual, peak)
            return None
        peaks = np.abs(array).reshape(len(array), -1).max(axis=1)
        usual = usual or float(np.median(peaks))
        if not usual or not peak > _OUTLYING * usual:
            self._usual[name] = peak
            return None
        self._usual[name] = usual
        row = int(peaks.argmax())
        value = float(array[row].flat[np.abs(array[row]).argmax()])
        return {"blob": name, "row": row, "value": value, "usual": usual}

    def told(self):
        # type: () -> dict[str, Any]
        earlier = [point for point in self._curve if point[0] < self._recent[0][0]]
        far = self._recent[-1][1] > _NO_RETURN * self._limit()
        return {
            "losses": earlier + list(self._recent),
            "high": self._high,
            "runaway": far or self._high >= _TO_RECOVER,
            "outlier": self._outlier,
        }
