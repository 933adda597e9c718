"""Runs a job until a number goes wrong, and then asks what it took to make it so.

Training goes at the solver's own pace. Only the step that goes wrong is done again, layer by layer,
from a copy of the weights and the batch.
"""

import itertools
import math
from collections import deque

import numpy as np

from ..session import enter, tell
from .clamps import Clamp
from .course import Course
from .looking import Look
from .stepping import Stepper, fill, load_given, values

MYPY = False
if MYPY:
    from typing import Any

_OTHER_BATCHES = 3
_OUTLYING = 10  # times the gradient of an ordinary batch


class Moment(object):
    """The weights before an iteration, and its last batch."""

    def __init__(self, stepper, spent=None):
        # type: (Stepper, Moment | None) -> None
        """It takes over the memory of `spent`."""
        self._stepper = stepper
        changing = [values(blob) for blob in stepper.weights] if stepper.solver else []
        self.weights = spent.weights if spent else [np.empty_like(x) for x in changing]  # type: Any
        for copy, array in zip(self.weights, changing):
            copy[...] = array
        self.batch = {}  # type: dict[str, Any]

    def look(self, batch):
        # type: (dict[str, Any] | None) -> Look
        """With these weights, at that batch or else at the next one."""
        for blob, array in zip(self._stepper.weights, self.weights):
            fill(blob, array)
        return Look(self._stepper, batch)


def watch(task):
    # type: (dict[str, Any]) -> Stepper
    with np.errstate(all="ignore"):
        return Watch(task).run()


class Watch(object):
    def __init__(self, task):
        # type: (dict[str, Any]) -> None
        self.task, self.stepper = task, Stepper(task)
        self.stepper.feed(load_given(task["given"]))
        net = self.stepper.net
        self._weighted = [(blob, w) for blob, w in zip(net._blobs, net._blob_loss_weights) if w]
        self.course = Course(task["measured"])
        steps = self.stepper.steps
        self.clamps = [Clamp(step) for step in steps if step.loss_tops]
        self._watched = [  # all but masks, which hold -inf from the start
            (step, blob)
            for step in (steps if self.stepper.solver else [])
            for blob in step.weights
            if blob.count and not values(blob).min() == -np.inf < values(blob).max() < np.inf
        ]
        self.passes = 0
        self.start = self.stepper.solver.iter if self.stepper.solver else 0

    def run(self):
        # type: () -> Stepper
        stepper, task = self.stepper, self.task
        count = task["iterations"]
        if stepper.solver:
            count = min(count or task["max_iter"], task["max_iter"] - self.start)
            if count < 1:  # nothing is left to train, and the rate may be undefined from here on
                count, task["slow_at"] = 1, self.start
        moments = deque([Moment(stepper)], 2)
        first, norm = moments[0], self._norm()
        first_norm = norm
        for iteration in itertools.islice(itertools.count(self.start), count):  # Python 2: no list
            if iteration > self.start:
                spent = moments[0] if len(moments) == 2 and moments[0] is not first else None
                moments.append(Moment(stepper, spent))
            now = moments[-1]
            look = self._iterate(iteration)
            now.batch = {name: np.array(values(stepper.blobs[name])) for name in task["fed"]}
            loss = sum(weight * float(values(blob).sum()) for blob, weight in self._weighted)
            last_norm, norm = norm, self._norm()
            broken = bool(look.harm) if look else not np.isfinite(loss + norm)
            if broken and look:
                loss = float("nan")  # the pass stopped short of it
            clamped = [clamp.add(iteration, now.batch) for clamp in self.clamps if not broken]
            self.course.add(iteration, loss, now.batch, self.passes - 1, any(clamped))
            lost = self.course.is_lost or any(clamp.is_lost for clamp in self.clamps)
            if broken or (stepper.solver and lost):
                break
        tell(**self.course.told())
        tell(iteration=iteration, start=self.start, passes=self.passes, broken=broken, loss=loss)
        tell(norms=[first_norm, last_norm], has_loss=bool(self._weighted), spoilt=self._spoilt())
        self._examine(first, moments[0], now, look or now.look(now.batch))
        return stepper

    def _iterate(self, iteration):
        # type: (int) -> Look | None
        """It goes layer by layer, and makes no update, where there is a Look."""
        solver = self.stepper.solver
        if solver and iteration != self.task["slow_at"]:
            if iteration == self.start:
                enter("a training step", 0)
            solver.step(1)
            self.passes += self.task["iter_size"]
            return None
        for _ in range(self.task["iter_size"]):
            look = Look(self.stepper)
            self.passes += 1
            if look.harm:
                break
        return look

    def _norm(self):
        # type: () -> float
        """Of the weights. Statistics grow by themselves, and count only if they are not finite."""
        total = 0.0
        for step, blob in self._watched:
            flat = values(blob).ravel()
            square = float(np.dot(flat, flat))
            if math.isinf(square):
                square = float(np.square(flat, dtype=float).sum())
            if not (step.keeps_statistics and np.isfinite(square)):
                total += square
        return math.sqrt(total)

    def _spoilt(self):
        # type: () -> int | None
        """The first layer whose weights are not finite."""
        spoilt = (step for step, blob in self._watched if not np.isfinite(values(blob)).all())
        return next((step.number for step in spoilt), None)

    def _examine(self, first, before, now, look):
        # type: (Moment, Moment, Moment, Look) -> None
        looks = {"last": look}
        if before is not now:
            looks.update(first=first.look(first.batch), before=before.look(before.batch))
        origin = look.origin([x for each in looks.values() if not each.harm for x in each.flaws])
        steps, bad = self.stepper.steps, origin and origin.told
        idle = (x.told for x in look.flaws if steps[x.told["layer"]].under_loss or not self.clamps)
        tell(bad=bad, harmless=next(idle, None), clamp=self._stuck(first))
        if self.course.told()["outlier"]:
            batches = self.course.outlying_batch, first.batch, now.batch
            odd, one, other = [first.look(batch).pull() for batch in batches]
            tell(outlier_pulls=not odd <= _OUTLYING * min(one, other))
        tell(shapes={name: array.shape for name, array in now.batch.items()})
        tell(ranges={moment: each.ranges for moment, each in looks.items()})
        if not bad or bad["direction"] == "weights":
            return
        tell(at_first_weights=now is first or bool(first.look(now.batch).harm))
        tell(first_fails_again=now is not first and bool(looks["first"].harm))
        tell(rows=self._rows(now, bad))
        if now is first:
            tell(every_batch=all(now.look(None).harm for _ in range(_OTHER_BATCHES)))
            same = (
                x.tobytes() == values(self.stepper.blobs[n]).tobytes() for n, x in now.batch.items()
            )
            tell(one_batch=all(same))

    def _stuck(self, first):
        # type: (Moment) -> dict[str, Any] | None
        """The first loss that is at its clamp, and whether it took training to get it there."""
        for clamp in self.clamps:
            told = clamp.told()
            if told:
                first.look(clamp.batch)
                at_first = told["since"] == self.start or clamp.share() >= told["share"] / 2
                return dict(told, at_first_weights=at_first)
        return None

    def _rows(self, now, bad):
        # type: (Moment, dict[str, Any]) -> list[int]
        """Unless only some of the bad blob's rows are bad, each in turn fills the whole batch."""
        sizes = {len(array) for array in now.batch.values() if array.ndim}
        if len(sizes) != 1:
            return []
        size = sizes.pop()
        if 0 < len(bad["rows"]) < size == bad["shape"][0]:
            return list(bad["rows"])

        def fails(rows):
            # type: (list[int]) -> bool
            return bool(now.look({k: v[rows] if v.ndim else v for k, v in now.batch.items()}).harm)

        every = list(range(size))
        alone = [row for row in every if fails([row] * size)]
        # A batch of one row has no variance to overflow, so a neighbour then takes its place.
        return alone or [r for r in every if not fails([n - (n == r) for n in every])][:1]


def pull_numbers(task):
    # type: (dict[str, Any]) -> Stepper
    """Reads from data layers, and tells one blob of the last batch."""
    stepper = Stepper(task)
    for _ in range(task["passes"]):
        stepper.net._forward(0, len(stepper.net.layers) - 1)
    tell(numbers=[int(number) for number in stepper.blobs[task["blob"]].data.flat])
    return stepper
