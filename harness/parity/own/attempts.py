"""Forward passes that ask whether a configuration works at all. Caffe's refusals guide the next."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...catalogue.experiment.trial import scratch_job
from ...machine.limits import time_scale
from ...targets.target import Target
from ..observation import Observation, observe
from .configuration import Configuration

_MOST_ATTEMPTS = 150
_SECONDS = 5.0


class GaveUp(Exception):
    """No further attempt is worth making."""


@dataclass(frozen=True)
class Attempt:
    configuration: Configuration
    seen: Observation

    @cached_property
    def problem(self) -> str | None:
        """Why it is no use as a check."""
        outputs = self.seen.arrays["output"].values()
        if self.seen.strays or (not self.seen.run.ok and self.seen.stage != "probing"):
            return self.seen.strays or self.seen.run.ending
        if not all(np.isfinite(values).all() for values in outputs):
            return "its output is not finite"
        return None if any(values.any() for values in outputs) else "its output is empty or zero"

    @property
    def works(self) -> bool:
        return self.problem is None

    @property
    def place(self) -> str:
        """The same for two refusals that differ only in their numbers."""
        return re.sub(r"\(\S+ vs\. \S+\)|'.*'", "", self.problem or "")

    def gives_the_same_as(self, other: "Attempt") -> bool:
        these, those = (each.seen.arrays["output"].values() for each in (self, other))
        return all(map(np.array_equal, these, those))

    @property
    def size(self) -> int:
        """The elements of its inputs, weights and outputs."""
        return int(self.seen.run["size"])

    @property
    def output(self) -> Any:
        return self.seen.arrays["output"]["top0"]


class Attempts:
    """They run on the CPU, until the layer turns out to have no CPU code."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.gpu_only = False
        self.made: dict[str, Attempt] = {}
        self._timeout = min(_SECONDS * time_scale(), target.runner.timeout)

    def __call__(self, configuration: Configuration) -> Attempt:
        """Raises GaveUp after a hang, or too many attempts, or where a GPU is needed."""
        if configuration.key not in self.made:
            attempt = self.made[configuration.key] = self._attempt(configuration)
            lacks_gpu = self.gpu_only and not self.target.gpu.evidence
            if attempt.seen.run.timed_out or lacks_gpu or len(self.made) >= _MOST_ATTEMPTS:
                raise GaveUp
        return replace(self.made[configuration.key], configuration=configuration)

    def _attempt(self, configuration: Configuration) -> Attempt:
        attempt = self._on("gpu" if self.gpu_only else "cpu", configuration)
        has_cpu_code = any(earlier.works for earlier in self.made.values())
        if attempt.seen.is_stub and not (self.gpu_only or has_cpu_code):
            self.gpu_only = True
            return self._on("gpu", configuration) if self.target.gpu.evidence else attempt
        return attempt

    def _on(self, device: str, configuration: Configuration) -> Attempt:
        named = zip(configuration.names, configuration.inputs, strict=True)
        unknown = [n for n, x in named if x.kind in ("zero_one", "given") and x.origin != "data"]
        subject = configuration.subject(self.target.schema)
        with scratch_job(self.target, device) as job:
            seen = observe(job, subject, device, probed=unknown, timeout=self._timeout)
        return Attempt(configuration, seen)
