"""Gathers the results, decides the exit status, and writes the summary and the reports."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pytest

from ..catalogue.loading import Catalogue, built_in_ids
from ..errors import CannotRun
from ..reports import coverage
from ..reports.comparison import Change, compare, has_regression
from ..reports.files import check_apart, check_writable
from ..reports.page import save_page
from ..reports.result import Report, Result
from ..reports.storage import load_report, save_baseline, save_report
from ..reports.terminal import make_console, print_changes, print_summary
from .news import News
from .settings import Settings
from .statuses import BISECT_ABORT, BISECT_SKIP


class Reporting:
    def __init__(self, settings: Settings, catalogue: Catalogue, news: News) -> None:
        # A baseline may be compared with and then replaced, but not by a report.
        check_apart([settings.json, settings.html, settings.save_baseline])
        check_apart([settings.json, settings.html], [settings.baseline])
        if settings.artifacts:
            check_writable(settings.artifacts, folder=True)
        self.settings = settings
        self.news = news
        self.baseline = load_report(settings.baseline) if settings.baseline else None
        self.report = Report(strict=settings.strict)
        self.report.deselected = [id for id in built_in_ids() if id not in catalogue.entries]
        self.changes: list[Change] | None = None
        self.errors: list[str] = []  # why it could not run
        self.other_tests_ran = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if packed := getattr(report, "caffe_faults", None):
            content = json.loads(packed)
            self.report.results.append(Result(**content["result"]))
            coverage.add_target(self.report, content["target"])
        elif hasattr(report, "caffe_faults"):
            self.report.problems.append(f"{report.nodeid} ended without a verdict.")
        elif report.when == "call":
            self.other_tests_ran = True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.other_tests_ran and not (self.report.results or self.news.unusable):
            return  # the selection left only the project's other tests
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED and not session.shouldstop
        self._complete_report(interrupted and not session.testsfailed)
        try:
            self._compare_and_save(complete=not (interrupted or session.shouldfail))
        except CannotRun as error:
            self.errors.append(str(error))
        session.exitstatus = self._exit_status(session, exitstatus)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.report.results:
            console = make_console(colour=terminalreporter.hasmarkup)
            with console.capture() as summary:
                print_summary(console, self.report)
                if self.changes is not None:
                    print_changes(console, self.changes)
            terminalreporter.ensure_newline()
            terminalreporter.write("\n" + summary.get())

    def pytest_unconfigure(self) -> None:
        for error in self.errors:  # last, so that it is what the user reads
            print(f"caffe-faults: {error}", file=sys.stderr)

    def _complete_report(self, interrupted: bool) -> None:
        report = self.report
        order = [request.label for request in self.settings.requests]
        report.targets.sort(
            key=lambda t: (order.index(t["label"]) if t["label"] in order else 0, t["label"])
        )
        report.results.sort(
            key=lambda r: (r.fault, r.variant, r.device, r.step != "trigger", r.form)
        )
        coverage.complete(report)
        report.deselected = sorted({*report.deselected, *self.news.deselected})
        self.errors += dict.fromkeys(self.news.unusable)
        if interrupted:
            self.errors.append("The run was interrupted.")
        report.problems += [*self.news.lost, *self._unmet_gpu_requirement()]
        if not (self.errors or report.problems or any(result.ran for result in report.results)):
            why = "every selected case was skipped" if report.results else "no case was selected"
            self.errors.append(f"Nothing ran: {why}. `caffe-faults list` shows the ids for -k.")

    def _unmet_gpu_requirement(self) -> Iterator[str]:
        for target in self.report.targets if self.settings.require_gpu else []:
            ran = [r for r in self.report.results if r.target == target["label"] and r.ran]
            if not any(result.evidence == "gpu" for result in ran):
                why = target["no_gpu_reason"] or (
                    "no GPU case ran" if target["gpu"] == "gpu" else "its GPU is emulated"
                )
                yield f"--require-gpu: nothing ran on a physical GPU for {target['label']} ({why})."

    def _compare_and_save(self, complete: bool) -> None:
        settings = self.settings
        stored = replace(self.report, problems=self.report.problems + self.errors)
        if settings.json:
            save_report(stored, settings.json)
        try:
            if self.baseline and not self.errors:
                self.changes = compare(self.baseline, self.report, complete)
        finally:
            if settings.html:
                save_page(stored, settings.html, self.changes)
        if settings.save_baseline:
            if stored.problems or not complete:
                raise CannotRun(f"{settings.save_baseline} was not written: the run is incomplete.")
            save_baseline(stored, settings.save_baseline)

    def _exit_status(self, session: pytest.Session, pytest_status: int) -> int:
        regressed = has_regression(self.changes or [])
        if not self.settings.bisect:
            if self.errors or pytest_status > pytest.ExitCode.INTERRUPTED:
                return 2
            return 1 if regressed or session.testsfailed or self.report.exit_status else 0
        if self.news.unusable or self.report.problems:
            return BISECT_SKIP
        if self.errors:  # with results, they were all skips: another commit may run them
            return (
                BISECT_SKIP
                if self.report.exit_status == 2 and self.report.results
                else BISECT_ABORT
            )
        # Against a baseline, what already failed there does not make a commit bad.
        return int(regressed if self.baseline else bool(self.report.failures))
