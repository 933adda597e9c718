"""Runs a host with many changes, in as few processes as Caffe's refusals allow."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...catalogue.experiment.job import Job
from ...layers import named
from ...machine.limits import time_scale
from ...targets.running.command import NO_STACK
from ...targets.running.supervisor import TARGET_SIDE
from ..observation import NO_SCREEN, SEEDING
from .additions import Change
from .hosts import Host

_CPU_SECONDS = 5  # for one trial: a guessed value may make a loop that never ends
_MOST_DEATHS = 40


def title_of(change: Change) -> str:
    return " ".join(sorted(each.describe(value) for each, value in change.items()))


class Trials:
    def __init__(self, job: Job, host: Host, group: str) -> None:
        self.job, self.host, self.group = job, host, group
        self.numbers: dict[str, Any] = {}  # by title, of those that ran and were finite
        self._tried: set[str] = set()
        self._deaths = 0

    def of(self, change: Change) -> Any:
        return self.numbers.get(title_of(change))

    def run(self, changes: Sequence[Change]) -> None:
        left = {title: x for x in changes if (title := title_of(x)) not in self._tried}
        self._tried.update(left)
        for module in (SEEDING, TARGET_SIDE / "vary.py"):
            self.job.copy(module)
        plans = {title: self._plan(change) for title, change in left.items()}
        while plans and self._deaths < _MOST_DEATHS:
            self.job.write("plans.json", json.dumps(list(plans.values())).encode())
            self.job.write("numbers.jsonl", b"")
            script = f"import vary\nvary.run_all({_CPU_SECONDS * time_scale()})"
            run = self.job.python(script, env=NO_STACK | NO_SCREEN, may_fail=True)
            lines = self.job.path("numbers.jsonl").read_text().split("\n")[:-1]
            for title, line in zip(list(plans), [*lines, "[NaN]"], strict=False):
                del plans[title]
                if np.isfinite(numbers := np.array(json.loads(line))).all():
                    self.numbers[title] = numbers
            self._deaths += (not run.ok) + _MOST_DEATHS // 4 * run.timed_out

    def _plan(self, change: Change) -> list[object]:
        net, solver = self.host.changed(change, self.group)
        positive = [layer.name for layer in net.layer if named(layer.type).statistics]
        return [str(net), solver and str(solver), self.host.phase, positive]
