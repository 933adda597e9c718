"""What `caffe-faults run` changes in pytest: it prints less, and uses every core."""

from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from ...builds.progress import progress
from ...catalogue.fault import Check
from ...machine.limits import worker_count

RUN = "caffe-faults-run"  # the name of this plugin
REPORTING = "caffe-faults-reporting"  # the plugin that ends a session with its verdict
_SELECTORS = ("keyword", "markexpr", "caffe_faults_changed_since")
# In a fault's cases. A worker takes as long to start as about thirty of them, or as six checks.
_WORTH_A_WORKER, _A_CHECK = 30, 5
_WORTH_ONE_THAT_READS_A_TREE = 200  # each worker finds again what the changes affect
_FEWEST_FOR_PROGRESS = 20


class RunSession:
    """A selection is collected here first. If it is large, the session ends, asking for workers."""

    def __init__(self) -> None:
        self.__name__ = RUN
        self.workers_wanted = 0
        self._may_want_workers = False

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        option = config.option
        if not option.collectonly:
            option.verbose -= option.verbose <= 0  # so that -v is as quiet as pytest's -q
            is_open = getattr(option, "numprocesses", 0) is None and not (
                option.tx or option.usepdb
            )
            if is_open and worker_count() > 1:
                self._may_want_workers = any(getattr(option, name, None) for name in _SELECTORS)
                option.numprocesses = None if self._may_want_workers else "auto"
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        plans = filter(None, (getattr(item, "plan", None) for item in session.items))
        work = sum(_A_CHECK if isinstance(plan.entry, Check) else 1 for plan in plans)
        reads_the_tree = getattr(session.config.option, "caffe_faults_changed_since", None)
        worth = _WORTH_ONE_THAT_READS_A_TREE if reads_the_tree else _WORTH_A_WORKER
        if not self._may_want_workers or work < 2 * worth:
            if session.config.option.verbose < -1:
                session.config.pluginmanager.register(_Progress(session))
            return None
        self.workers_wanted = work // worth
        session.config.pluginmanager.set_blocked(REPORTING)
        session.config.option.verbose = -2
        return True


class _Progress:
    """In place of pytest's letter for each case, and of its account of each failure."""

    def __init__(self, session: pytest.Session) -> None:
        self.session, self.done = session, 0
        self.shown = ExitStack()

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        status = yield
        in_summary = getattr(report, "caffe_faults", None) or report.fspath == "caffe-faults"
        return (status[0] if report.skipped else "", "", "") if in_summary else status

    def pytest_runtest_logfinish(self) -> None:
        if (total := self.session.testscollected) >= _FEWEST_FOR_PROGRESS:
            if not self.done:
                self.reach = self.shown.enter_context(progress("Running cases", total))
            self.done += 1
            self.reach(min(self.done, total))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.shown.close()
