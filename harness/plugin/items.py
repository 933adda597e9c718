"""One trial as a pytest item."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from ..catalogue.experiment.job import Job
from ..catalogue.experiment.trial import Trial
from ..catalogue.fault import Entry, Fault, Form
from ..catalogue.loading import Catalogue
from ..errors import CannotRun, path_errors_explained
from ..reports import coverage
from ..reports.result import RECORDED, Result, case_name
from ..reports.streams import visible
from ..reports.troubles import place_text
from ..targets.target import Target
from .excerpts import run_excerpt
from .settings import Settings

# The names of the cases that fail in the baseline. Whether they still fail alike is judged later.
RECORDED_FAILURES = pytest.StashKey[list[str]]()


@dataclass(frozen=True)
class Planned:
    catalogue: Catalogue
    settings: Settings
    entry: Entry
    form: Form
    device: str
    target: Target | None
    label: str | None  # set when there are several targets

    @property
    def name(self) -> str:
        return case_name(self.entry.id, self.form.variant, self.form.name, self.device)


def declared_only_form(entry: Entry) -> Form:
    """A fault without a case still appears in every run, as a skip."""
    assert isinstance(entry, Fault)

    def skip(job: Job) -> None:
        job.skip(str(entry.not_run))

    return Form("declared", "trigger", "trigger", skip, {}, (), ("cpu",))


class CaseItem(pytest.Item):
    def __init__(self, *, plan: Planned, **node: Any) -> None:
        super().__init__(**node)
        self.plan = plan
        self.packed_result: str | None = None  # as JSON, which any worker can send

    def runtest(self) -> None:
        plan, settings = self.plan, self.plan.settings
        assert plan.target
        symptoms = plan.catalogue.symptoms(plan.entry)
        trial = Trial(plan.entry, plan.form, plan.target, plan.device, symptoms)
        plan.target.runner.take_launched_kernels()  # a probe's do not count
        try:
            with path_errors_explained():
                result = trial.conduct(settings.strict, settings.artifacts)
        except CannotRun as error:
            self.packed_result = json.dumps({"error": str(error)})
            raise pytest.fail.Exception(visible(str(error)), pytrace=False) from None
        result.known_failure = self._known_failure(result)
        unlaunched = set(plan.target.gpu.kernels) - plan.target.runner.take_launched_kernels()
        target = plan.target.describe() | coverage.so_far(plan.target.layer_types, unlaunched)
        target["source_tree"] = plan.target.source_tree and str(plan.target.source_tree)
        self.packed_result = json.dumps({"result": vars(result), "target": target})
        shown = ("verdict", "evidence", "symptom", "signal")
        self.user_properties += [(name, vars(result)[name]) for name in shown if vars(result)[name]]
        self.user_properties += [("caffe_bug", True)] * result.shows_bug
        if not result.ran:
            pytest.skip(visible(str(result.reason)))
        if result.fails(settings.strict):
            if result.known_failure or self._may_be_recorded:
                pytest.xfail(visible(result.known_failure or RECORDED))
            pytest.fail(visible("\n".join(self._explain(result))), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    @property
    def _may_be_recorded(self) -> bool:
        if not self.plan.settings.baseline:
            return bool(self.plan.settings.save_baseline)
        sent = getattr(self.config, "workerinput", {}).get("caffe_faults_recorded", [])
        return self.plan.name in self.config.stash.get(RECORDED_FAILURES, sent)

    def _known_failure(self, result: Result) -> str | None:
        selected = {name: vars(result)[name] for name in ("variant", "form", "device", "target")}
        for known in self.plan.catalogue.known_failures:
            if known.covers(result.fault, **selected):
                return known.reason
        return None

    def _explain(self, result: Result) -> Iterator[str]:
        yield f"{result.verdict}: {result.reason}"
        yield from (f"At {place_text(place)}" for place in result.code)
        if result.step == "trigger":
            yield "Looked for:"
            yield from (f"  {s.example}" for s in self.plan.catalogue.symptoms(self.plan.entry))
            yield f"Saw:\n  {result.symptom or 'no symptom'}"
        if result.upstream:
            yield f"The build may be missing {result.upstream}"
        yield from run_excerpt(result.log, result.stack, result.artifacts)
