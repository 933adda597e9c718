"""Gathers the results, decides the exit status, and writes the summary and the reports."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pytest

from ..builds.progress import announce
from ..catalogue.about import describe_faults
from ..catalogue.loading import Catalogue, built_in_ids
from ..commands.run.session import RUN
from ..commands.statuses import BISECT_ABORT, BISECT_SKIP
from ..errors import CannotRun
from ..reports import coverage
from ..reports.baselines import baseline_to_update, updated
from ..reports.comparison import (
    Change,
    accept_failures,
    compare,
    has_regression,
    require_comparable,
)
from ..reports.github import annotations, write_job_summary
from ..reports.page import save_page
from ..reports.result import RECORDED, Result, RunReport
from ..reports.storage import load_report, save_baseline, save_report
from ..reports.streams import allow_colours, visible
from ..reports.symptoms import steady_symptom
from ..reports.terminal import make_console, print_summary
from ..reports.wording import counted
from .items import RECORDED_FAILURES
from .news import News
from .outcomes import add_failure
from .settings import Settings

_MOST_ERRORS = 5


class Reporting:
    def __init__(self, settings: Settings, catalogue: Catalogue, news: News) -> None:
        self.settings = settings
        self.catalogue = catalogue
        self.news = news
        self.baseline = load_report(settings.baseline) if settings.baseline else None
        if self.baseline:
            require_comparable(self.baseline)
        self.earlier = settings.save_baseline and baseline_to_update(settings.save_baseline)
        self.report = RunReport(strict=settings.strict)
        self.report.deselected = [id for id in built_in_ids() if id not in catalogue.entries]
        self.changes: list[Change] | None = None
        self.errors: list[str] = []  # why it could not run
        self.failed_in_pytest: set[tuple[str, str]] = set()  # each one's target and name
        self.other_tests_ran = False
        self.interrupted = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        terminal: Any = session.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and (terminal.hasmarkup or sys.stdout.isatty()):
            allow_colours(sys.stdout)
        session.config.stash[RECORDED_FAILURES] = [
            result.name
            for result in (self.baseline.results if self.baseline else ())
            if result.fails(self.settings.strict) and steady_symptom(result)
        ]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["caffe_faults_recorded"] = node.config.stash[RECORDED_FAILURES]

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        shows_bug = (
            hasattr(report, "caffe_faults") and ("caffe_bug", True) in report.user_properties
        )
        return ("showed a bug in Caffe", "b", "BUG") if shows_bug and report.passed else None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist stop for -x with subclasses of it.
        self.interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "caffe_faults"):
            content = json.loads(report.caffe_faults or "{}")
            if "result" in content:
                self.report.results.append(result := Result(**content["result"]))
                if report.failed:
                    self.failed_in_pytest.add((result.target, result.name))
                coverage.add_target(self.report, content["target"])
            else:  # our own failure, which says nothing about Caffe
                self.errors.append(content.get("error", f"{report.nodeid} has no verdict."))
        elif report.when == "call":
            self.other_tests_ran = True

    @pytest.hookimpl(tryfirst=True)  # before the JUnit file is written
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        wanted = self.baseline or self.earlier or self.settings.bisect or self.settings.require_gpu
        if self.other_tests_ran and not any(
            [wanted, self.report.results, self._refusals, self.errors]
        ):
            return  # the selection left only the project's other tests
        self._complete_report(
            stopped=bool(session.shouldfail)
            or exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        )
        for step in (self._compare, self._save_baseline, self._save_reports):
            try:
                step()
            except CannotRun as error:
                self.errors.append(str(error))
        session.exitstatus = self._exit_status(session, exitstatus)
        self._tell_pytest(session.config)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.report.results or self.report.unaffected:
            console, report = make_console(colour=terminalreporter.hasmarkup), self._with_errors
            # Under `run`, -v is pytest's -q.
            least = -1 if terminalreporter.config.pluginmanager.has_plugin(RUN) else 1
            with console.capture() as summary:
                print_summary(console, report, self.changes, terminalreporter.verbosity >= least)
            terminalreporter.ensure_newline()
            for line in annotations(report, self.changes):
                terminalreporter.write_line(line)
            terminalreporter.write(summary.get())

    def pytest_unconfigure(self) -> None:
        for error in self.errors:  # last, so that it is what the user reads
            print(f"caffe-faults: {visible(error)}", file=sys.stderr)

    @property
    def _refusals(self) -> list[str]:
        return list(dict.fromkeys([*self.news.unusable, *self.news.refused]))

    @property
    def _with_errors(self) -> RunReport:
        return replace(self.report, problems=self.report.problems + self.errors)

    def _complete_report(self, stopped: bool) -> None:
        report = self.report
        order = [request.label for request in self.settings.requests]
        report.targets.sort(
            key=lambda t: (order.index(t["label"]) if t["label"] in order else 0, t["label"])
        )
        report.results.sort(
            key=lambda r: (r.fault, r.variant, r.device, r.step != "trigger", r.form)
        )
        coverage.complete(report)
        describe_faults(report, self.catalogue)
        report.deselected = sorted({*report.deselected, *self.news.deselected})
        # A full disk stops every case, each in a folder of its own.
        self.errors = [*dict.fromkeys(self.errors)][:_MOST_ERRORS] + self._refusals
        if self.interrupted:
            self.errors.append("The run was interrupted.")
        elif stopped and report.results:
            report.problems.append("The run stopped early, so some of its cases may not have run.")
        if stopped or self.errors or self.news.lost:
            report.complete = False
        report.problems += dict.fromkeys([*self.news.lost, *self.news.crashes])
        report.problems += self._unmet_gpu_requirement()
        report.selection = list(dict.fromkeys(self.news.selection))
        report.unaffected = bool(self.news.unaffected and report.complete and not report.results)
        if report.exit_status == 2 and not (self.errors or report.problems):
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

    def _compare(self) -> None:
        if self.baseline and self.report.results and not self.errors:
            self.changes = compare(self.baseline, self.report)
            accept_failures(self.baseline, self.report, self.changes)

    def _save_baseline(self) -> None:
        path = self.settings.save_baseline
        if path and self.earlier and not self.report.unaffected:
            if self.errors or self.report.problems:
                raise CannotRun(f"{path} was not written: the run is incomplete.")
            save_baseline(updated(self.earlier, self.report), path)
            for result in self.report.failures if not self.baseline else ():
                result.known_failure = RECORDED
            if known := len(self.report.known_failures):
                announce(f"{path} now accepts {counted(known, 'failure')}, listed below.")

    def _save_reports(self) -> None:
        stored = self._with_errors
        if self.settings.json:
            save_report(stored, self.settings.json)
        if self.settings.html:
            save_page(stored, self.settings.html, self.changes)
        write_job_summary(stored, self.changes)

    def _tell_pytest(self, config: pytest.Config) -> None:
        failed = self.failed_in_pytest
        regressions = defaultdict(list)
        for change in self.changes or []:
            if change.kind == "regression" and (change.target, change.case) not in failed:
                regressions[f"on {change.target} of {change.case}"].append(change.what)
        for case, reasons in regressions.items():
            add_failure(config, f"regression {case}", "; ".join(reasons), "failed")
        if troubles := self.report.problems + self.errors:
            # With no results, no line of pytest's looks like a success.
            add_failure(config, "run", "\n".join(troubles), "error" if self.report.results else "")

    def _exit_status(self, session: pytest.Session, pytest_status: int) -> int:
        regressed = has_regression(self.changes or [])
        if self.report.unaffected and pytest_status == pytest.ExitCode.NO_TESTS_COLLECTED:
            pytest_status = pytest.ExitCode.OK
        if not self.settings.bisect:
            if self.errors or pytest_status > pytest.ExitCode.INTERRUPTED:
                return 2
            return 1 if regressed or session.testsfailed or self.report.exit_status else 0
        if self.news.refused or self.interrupted:
            return BISECT_ABORT
        # Against a baseline, what already failed there does not make a commit bad.
        is_bad = regressed if self.baseline else bool(self.report.failures)
        if self.news.unusable or self.report.problems:
            stopped_at_it = is_bad and not (self.report.complete or self.errors)  # as with -x
            return 1 if stopped_at_it else BISECT_SKIP
        if self.errors:  # with results, they were all skips: another commit may run them
            all_skipped = self.report.exit_status == 2 and self.report.results
            return BISECT_SKIP if all_skipped else BISECT_ABORT
        return int(is_bad)
