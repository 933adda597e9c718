"""One form on one target and device: performed in a scratch folder, judged and written up."""

import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...reports.result import Result
from ...targets.running.run import Run
from ..fault import Entry, Fault, Form
from ..symptom import Symptom
from .job import BESIDE_A_SCRIPT, Job
from .outcome import Outcome, perform
from .pointing import places_for
from .verdict import Judgement, judge_fix, judge_trigger

if TYPE_CHECKING:
    from ...targets.target import Target

_LOG_CHARACTERS = 6000
_OTHER_SEEDS = (2, 3)
_MOST_LATER_FAILURES = 20
_FILE_BYTES = 40_000
# These are the same in every run.
_HELPERS = (*BESIDE_A_SCRIPT, "exercise.py", "seeding.py", "replay.py", "vary.py", "fences.py")
_TEXT_SUFFIXES = (".prototxt", ".py", ".sh", ".txt")


@contextmanager
def scratch_job(target: "Target", device: str) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(prefix="caffe-faults-") as folder:
        yield Job(Path(folder), target, device)


@dataclass(frozen=True)
class Trial:
    entry: Entry
    form: Form
    target: "Target"
    device: str
    symptoms: Sequence[Symptom]

    def conduct(self, strict: bool = False, artifacts: Path | None = None) -> Result:
        """A failed trial's folder is kept under `artifacts`."""
        began = time.monotonic()
        with scratch_job(self.target, self.device) as job:
            outcome = perform(self.form, job)
            outcome = self._unless_the_build_cannot_run_it(outcome, job)
            result = self._write_up(job, outcome, self._judge(outcome))
            if result.fails(strict) and outcome.kind == "wrong" and job.has_solver:
                result = self._with_other_seeds() or result
            if result.fails() and job.failed_checks[-1:] == [outcome.detail]:
                self._add_what_it_hides(result)
            result.code = places_for(result, self.entry, job)
            if artifacts and result.fails(strict):
                parts = (result.variant, result.form, result.device, result.target[-40:])
                result.artifacts = job.keep(artifacts, ".".join([result.fault, *parts]))
        result.seconds = round(time.monotonic() - began, 3)
        return result

    def _with_other_seeds(self) -> Result | None:
        """A tiny net fails to learn from a few starts, and a fork may draw others than Caffe.

        So the first seed is outvoted, if every other passes.
        """
        if not isinstance(self.entry, Fault):
            return None
        for seed in _OTHER_SEEDS:
            with scratch_job(self.target, self.device) as job:
                job.random_seed = seed
                outcome = perform(self.form, job)
                result = self._write_up(job, outcome, self._judge(outcome))
            if result.fails(strict=True) or outcome.kind == "skipped":
                return None
        result.notes.append(f"it failed with random_seed 1, and passed with each of {_OTHER_SEEDS}")
        return result

    def _unless_the_build_cannot_run_it(self, outcome: Outcome, job: Job) -> Outcome:
        """Some forks keep only a layer's GPU code, and cuDNN's layers need a GPU in any mode."""
        run = outcome.run if outcome.kind == "died" else None
        declared = run and any(s.matches(run.errors, run.signal, run.log) for s in self.symptoms)
        if outcome.kind == "right" or (declared and self.form.step == "trigger"):
            return outcome
        if run and (stub := run.record.type_without_cpu_code):
            return Outcome("skipped", f"this build's {stub} has no CPU code")
        if any(map(_cudnn_did_not_start, job.runs)) and not self.target.gpu.evidence:
            return Outcome("skipped", f"cuDNN's layers need a GPU: {self.target.gpu.reason}")
        return outcome

    def _judge(self, outcome: Outcome) -> Judgement:
        if self.form.step == "trigger":
            return judge_trigger(outcome, self.symptoms, self._fixed_form_passes)
        return judge_fix(outcome)

    def _fixed_form_passes(self) -> bool:
        assert isinstance(self.entry, Fault)
        for fix in self.entry.fixes_of(self.form.variant):
            with scratch_job(self.target, self.device) as job:
                kind = perform(fix, job).kind
            if kind != "skipped":
                return kind == "right"
        return False

    def _add_what_it_hides(self, result: Result) -> None:
        """It is performed again to its end, so that a known failure mutes no later check."""
        with scratch_job(self.target, self.device) as job:
            job.goes_on = True
            ending = perform(self.form, job)
        last = [ending.detail] if ending.detail and ending.kind in ("wrong", "died") else []
        later = [each for each in dict.fromkeys(job.failed_checks + last) if each != result.symptom]
        more = len(later) - _MOST_LATER_FAILURES
        result.later_failures = later[:_MOST_LATER_FAILURES] + [f"and {more} more"] * (more > 0)
        result.numbers = job.numbers | result.numbers

    def _write_up(self, job: Job, outcome: Outcome, judgement: Judgement) -> Result:
        result = Result(
            fault=self.entry.id,
            variant=self.form.variant,
            target=self.target.label,
            device=self.device,
            step=self.form.step,
            form=self.form.name,
            verdict=judgement.verdict,
            evidence=job.evidence,
            reason=judgement.reason,
            symptom_name=judgement.symptom.name if judgement.symptom else None,
            manner=outcome.manner,
            upstream=self.entry.upstream if isinstance(self.entry, Fault) else None,
            caffe_bug=isinstance(self.entry, Fault) and self.entry.is_caffe_bug,
            notes=job.notes,
            numbers=job.numbers,
            layers=dict(job.layers),
            configurations=job.configurations,
        )
        run = outcome.run
        if run is None or outcome.kind == "skipped":
            return result
        result.log = run.log[-_LOG_CHARACTERS:]
        result.files = _text_files(job.folder)
        result.peak_memory = run.peak_memory
        result.stand_ins = job.stand_ins
        if outcome.kind == "wrong":
            result.symptom = outcome.detail
        elif outcome.kind == "died":
            shown = filter(judgement.symptom.is_in, run.errors) if judgement.symptom else iter(())
            result.symptom = next(shown, run.ending)
            result.signal, result.layer = run.signal, run.layer
            result.traceback, result.stack = run.traceback, run.stack[:16]
        return result


def _cudnn_did_not_start(run: Run) -> bool:
    """A layer's .cpp file sets it up, and its .cu file computes."""
    return bool(re.search(r"cudnn_\w+\.cpp:.*(cudaSuccess|NOT_INITIALIZED)", run.ending))


def _text_files(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in _TEXT_SUFFIXES)
    return {
        str(path.relative_to(folder)): path.read_text("utf-8", errors="replace")
        for path in files
        if path.name not in _HELPERS and path.is_file() and path.stat().st_size <= _FILE_BYTES
    }
