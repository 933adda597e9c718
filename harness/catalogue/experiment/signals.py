"""The ways in which a case's body ends early."""

from ...targets.running.run import Run
from ..symptom import Symptom


class Stop(BaseException):
    """Not an Exception, so that a case's own `except Exception` cannot swallow a verdict."""


class Skipped(Stop):
    """A need is unmet."""


class RunFailed(Stop):
    def __init__(self, run: Run) -> None:
        self.run = run


class WrongResult(Stop):
    """A check on the numbers failed: with a declared symptom, or in another way."""

    def __init__(self, detail: str, symptom: Symptom | None = None) -> None:
        self.detail = detail
        self.symptom = symptom
