"""Opens the targets, and makes an item of each fault x variant x form x target x device."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..catalogue.fault import Entry
from ..catalogue.loading import Catalogue
from ..diagnosis.refusals import refusal_text
from ..errors import CannotRun, path_errors_explained
from ..reports.streams import visible
from ..targets.old_cv2 import given_old_cv2, takes_old_cv2
from ..targets.python2 import require_working_pycaffe
from ..targets.target import Target, open_target
from .items import CaseItem, Planned, declared_only_form
from .news import News
from .settings import Settings

if TYPE_CHECKING:
    from .selection import Scope


def open_for_session(config: pytest.Config, settings: Settings, crashes: list[str]) -> list[Target]:
    """Once the tests have run, `crashes` has those of the targets' probes."""
    targets = []
    with path_errors_explained():
        for request in settings.requests:
            targets.append(open_target(request, settings.target_options))
            config.add_cleanup(targets[-1].close)
            require_working_pycaffe(targets[-1])
            targets[-1].describe()  # its probes run now, where a failure of ours can be told
    config.pluginmanager.register(_CrashedProbes(targets, settings.device != "cpu", crashes))
    return targets


@dataclass(eq=False)
class _CrashedProbes:
    """A probe's crash would otherwise pass for a feature that the build lacks, and be a skip."""

    targets: list[Target]
    on_gpu: bool
    told: list[str]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Any:
        try:
            return (yield)
        finally:
            self.told += [
                f"{target.label} crashed when asked for {call}: {run.ending}. Run `doctor` on it."
                for target in self.targets
                for call, run in target.crashes(self.on_gpu).items()
            ]


class Collection:
    def __init__(
        self, config: pytest.Config, settings: Settings, catalogue: Catalogue, files: list[Path]
    ) -> None:
        self.config = config
        self.settings = settings
        self.catalogue = catalogue
        self.files = set(files)
        self.news = News()
        self.targets: list[Target | None] = []  # None when only collecting
        self.scopes: list[Scope] = []  # for --changed-since

    def pytest_sessionstart(self) -> None:
        if self.config.option.collectonly:
            self.targets = [None] * len(self.settings.requests)
            return
        from .selection import Scope, require_revision  # slow, and of no use to a controller

        machine = getattr(self.config, "workerinput", {}).get("caffe_faults_machine")
        try:
            blamed = self.news.refused
            require_revision(self.settings)
            blamed = self.news.unusable
            targets = open_for_session(self.config, self.settings, self.news.crashes)
            blamed = self.news.refused
            # Where some targets run Python 2, --old-cv2 is meant for those alone.
            for target in list(filter(takes_old_cv2, targets)) or targets:
                given_old_cv2(target)
            if self.settings.changed_since:
                self.scopes = [Scope(target, self.settings, self._outputs) for target in targets]
        except CannotRun as error:
            blamed.append((f"On {machine}: " if machine else "") + refusal_text(error))
            return
        for target in targets:
            target.label += f"@{machine}" if machine else ""
            self.targets.append(target)

    @property
    def _outputs(self) -> list[Path]:
        ours, junit = self.settings, self.config.getoption("xmlpath", None)
        given = (ours.json, ours.html, ours.artifacts, ours.save_baseline, junit)
        return [Path(path).resolve() for path in given if path]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Any:
        others = yield
        if file_path.resolve() not in self.files:
            return others
        # The id is the same wherever the package is installed, as JUnit history needs.
        nodeid = visible(f"{file_path.parent.name}/{file_path.name}")
        return [CaseFile.from_parent(parent, path=file_path, nodeid=nodeid, collection=self)]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Any:
        self._keep(items, lambda plan: self.settings.device in ("all", plan.device))
        yield  # to -k
        for scope in self.scopes:
            self.news.unaffected += self._keep(items, scope.selects)
            self.news.selection.append(scope.account)

    def _keep(self, items: list[pytest.Item], wanted: Callable[[Planned], bool]) -> list[str]:
        """Returns the names of the cases that it leaves out."""
        unwanted = {item for item in items if isinstance(item, CaseItem) and not wanted(item.plan)}
        self.pytest_deselected(list(unwanted))
        items[:] = [item for item in items if item not in unwanted]
        return [item.plan.name for item in unwanted]

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.news.deselected += [item.plan.name for item in items if isinstance(item, CaseItem)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Any:
        report = yield
        if isinstance(item, CaseItem) and report.when == "call":
            report.caffe_faults = item.packed_result
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["caffe_faults"] = json.dumps(asdict(self.news))

    def plans(self, entry: Entry) -> Iterator[Planned]:
        for request, target in zip(self.settings.requests, self.targets, strict=False):
            label = request.label if len(self.targets) > 1 else None
            # On a CPU-only build, a case that runs on the CPU is not also skipped for the GPU.
            cpu_only = target and self.settings.device == "all" and target.gpu.cpu_only_build
            forms = entry.forms_on(target) if target else entry.forms
            for form in forms if entry.has_case else [declared_only_form(entry)]:
                for device in ("cpu",) if cpu_only and "cpu" in form.devices else form.devices:
                    yield Planned(self.catalogue, self.settings, entry, form, device, target, label)


class CaseFile(pytest.File):
    def __init__(self, *, collection: Collection, **node: Any) -> None:
        super().__init__(**node)
        self.collection = collection

    def collect(self) -> Iterator[CaseItem]:
        catalogue, path = self.collection.catalogue, self.path.resolve()
        for entry in catalogue.entries.values():
            if catalogue.files[entry.id] == path:
                for plan in self.collection.plans(entry):
                    name = f"{plan.name}@{plan.label}" if plan.label else plan.name
                    yield CaseItem.from_parent(self, name=visible(name), plan=plan)
