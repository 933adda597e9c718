"""Performs a form. What happened is recorded without regard to what was meant to happen."""

import traceback
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ...errors import CannotRun
from ...reports.result import Manner
from ...targets.running.room import require_room
from ...targets.running.run import Run
from ..fault import Form
from ..symptom import Symptom
from .job import Job
from .signals import RunFailed, Skipped, WrongResult

if TYPE_CHECKING:
    from ...targets.target import Target

_CRASHES = ("SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT")


@dataclass(frozen=True)
class Outcome:
    kind: Literal["right", "wrong", "died", "skipped", "broken"]  # the last is the case's own fault
    detail: str | None = None
    run: Run | None = None  # the one that died, else the last
    symptom: Symptom | None = None  # that the case observed in a wrong result

    @property
    def manner(self) -> Manner | None:
        """What a user would have met."""
        if self.kind != "died":
            manners: dict[str, Manner] = {"right": "right-result", "wrong": "wrong-result"}
            return manners.get(self.kind)
        assert self.run
        return "hang" if self.run.timed_out else "error" if self.run.errors else "crash"


def unmet_need(form: Form, target: "Target", device: str) -> str | None:
    if device == "gpu" and not target.gpu.evidence:
        return target.gpu.reason
    return next((need.reason for need in form.needs if not need.met(target)), None)


def perform(form: Form, job: Job) -> Outcome:
    """Leaves the job's folder as a reproducer, with a run.sh that repeats its runs."""
    if not job.writing_only and (reason := unmet_need(form, job.target, job.device)):
        return Outcome("skipped", reason)
    try:
        form.body(job, **form.arguments)
    except Skipped as skipped:
        return Outcome("skipped", str(skipped))
    except RunFailed as died:
        return Outcome("died", died.run.ending, died.run)
    except WrongResult as wrong:
        return Outcome("wrong", wrong.detail, _last_run(job), wrong.symptom)
    except CannotRun:
        raise
    except Exception:
        require_room(job.folder)
        return Outcome("broken", f"the case raised:\n{traceback.format_exc(-3)}", _last_run(job))
    finally:
        job.write_shell_script()
    # `may_fail` excuses a crash only in a check, or where a workaround goes on after it.
    for run in {"trigger": job.runs, "fix": job.runs[-1:], "check": []}[form.step]:
        if run.signal in _CRASHES and not run.errors:
            return Outcome("died", run.ending, run)
    if not (job.checks and job.runs):
        return Outcome("broken", "the case must run Caffe and check its numbers", _last_run(job))
    return Outcome("right", run=_last_run(job))


def _last_run(job: Job) -> Run | None:
    return job.runs[-1] if job.runs else None
