"""Which bugs a tree has, and which patches mend them, as its code and then its builds show."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ...builds.recipe.sources import Sources
from ...catalogue import needs
from ...catalogue.experiment.trial import Trial
from ...catalogue.fault import Fault
from ...catalogue.loading import Catalogue
from ...catalogue.patch import Patch
from ...errors import FailedStep
from ...reports.result import Result
from ...targets.request import TargetOptions, TargetRequest
from ...targets.target import Target, open_target
from .draft import TreeDraft
from .placing import NotPlaced, place

Status = Literal["confirmed", "unconfirmed", "absent", "not-placed", "not-mended"]


@dataclass
class Mend:
    """What is known of one bug in the tree, and of its patch."""

    fault: Fault
    patch: Patch
    status: Status = "unconfirmed"
    has_bug: bool | None = None  # as a run showed
    files: list[str] = field(default_factory=list)  # that the patch changes, if it could be placed
    obstacle: str | None = None  # to placing it
    evidence: str = "not built"

    @property
    def in_diff(self) -> bool:
        return self.status in ("confirmed", "unconfirmed")


def read_code(fault: Fault, original: TreeDraft) -> Mend:
    assert fault.patch
    mend = Mend(fault, fault.patch)
    try:
        mend.files = place(fault.patch, original.copy())
    except NotPlaced as refusal:
        mend.status, mend.obstacle = "not-placed", str(refusal)
    else:
        if not mend.files:
            mend.status, mend.evidence = "absent", "its code holds this patch"
    return mend


def drafted(mends: Sequence[Mend], original: TreeDraft) -> TreeDraft:
    draft = original.copy()
    for mend in (each for each in mends if each.in_diff):
        try:
            place(mend.patch, draft)
        except NotPlaced as refusal:
            mend.status, mend.obstacle = "not-placed", f"after the other patches, {refusal}"
    return draft


@dataclass(frozen=True)
class Confirmer:
    """Runs the faults on one managed build, made from the tree and then from a patched copy."""

    build: str
    options: TargetOptions
    catalogue: Catalogue
    original: TreeDraft

    def look_for_bugs(self, mends: Sequence[Mend]) -> None:
        with self._opened(self.original.tree) as target:
            for mend in mends:
                self._look_for(mend, target)

    def confirm(self, shown: Sequence[Mend], every: Sequence[Mend]) -> None:
        """`shown` are this build's. What is confirmed is the diff as a whole."""
        while trying := [mend for mend in shown if mend.in_diff]:
            try:
                with self._patched(drafted(every, self.original)) as target:
                    for mend in (each for each in trying if each.in_diff):
                        self._confirm(mend, target)
            except FailedStep as failure:
                in_diff = [mend for mend in every if mend.in_diff]
                named = [m for m in in_diff if any(file in failure.heading for file in m.files)]
                error = " ".join(line.strip() for line in failure.heading.splitlines()[:2])
                for mend in named or in_diff:
                    mend.status, mend.evidence = "not-mended", error
                continue
            if all(mend.in_diff for mend in trying):
                return

    def _look_for(self, mend: Mend, target: Target) -> None:
        feature = mend.patch.only_with
        if feature and not mend.files and not feature.met(target):
            mend.status, mend.has_bug, mend.evidence = "absent", False, f"it lacks {feature.what}"
            return
        results = self._results(mend, target, ("trigger",))
        seen = [each for each in results if each.verdict == "reproduced"]
        unclear = [each for each in results if each.verdict != "absent"]
        hidden = target.cudnn and needs.cudnn_engine not in mend.fault.needs
        if results and not unclear and not hidden:
            mend.status, mend.has_bug = "absent", False
            mend.evidence = f"its trigger runs correctly on {self._where(results)}"
            return
        if mend.status == "absent":  # by its code
            if all(each.verdict == "skipped" for each in unclear):
                return
            mend.status, mend.obstacle = "not-placed", "its code holds the patch already"
        if seen:
            mend.has_bug, mend.evidence = True, f"reproduced on {self._where(seen)}"
        elif unclear:
            mend.evidence = _account(unclear[0])
        else:
            mend.evidence = "cuDNN's layers may be hiding it" if results else "it has no case"

    def _confirm(self, mend: Mend, target: Target) -> None:
        results = self._results(mend, target, ("trigger", "fix"))
        ran = [each for each in results if each.verdict != "skipped"]
        wrong = [each for each in ran if each.verdict not in ("absent", "confirmed")]
        missed = [each for each in results if each.verdict == "skipped" and each.step == "trigger"]
        if wrong:
            mend.status, mend.evidence = "not-mended", f"with the patch, {_account(wrong[0])}"
        elif missed:
            mend.evidence = _account(missed[0])
        elif mend.has_bug:
            mend.status, mend.evidence = "confirmed", f"gone on {self._where(ran)}"

    def _results(self, mend: Mend, target: Target, steps: Sequence[str]) -> list[Result]:
        """A build with no GPU is enough for a bug whose patch and trigger need none."""
        symptoms = self.catalogue.symptoms(mend.fault)
        use_gpu = target.gpu.evidence or mend.patch.edits_cuda
        return [
            Trial(mend.fault, form, target, device, symptoms).conduct()
            for form in mend.fault.forms
            for device in form.devices
            if form.step in steps and (device == "cpu" or use_gpu or "cpu" not in form.devices)
        ]

    def _where(self, results: Sequence[Result]) -> str:
        return f"{self.build} ({', '.join(sorted({each.device for each in results}))})"

    def _opened(self, tree: Path) -> Target:
        options = replace(self.options, build=replace(self.options.build, source_tree=tree))
        return open_target(TargetRequest(self.build, self.build), options)

    @contextmanager
    def _patched(self, draft: TreeDraft) -> Iterator[Target]:
        with tempfile.TemporaryDirectory(prefix="caffe-faults-") as name:
            write_copy(draft, Path(name))
            with self._opened(Path(name)) as target:
                yield target


def write_copy(draft: TreeDraft, folder: Path) -> None:
    """As much of the edited tree as a managed build reads."""
    sources = Sources.of_caffe(draft.tree)
    sources.files |= {p: text.encode(errors="surrogateescape") for p, text in draft.edited.items()}
    sources.write(folder)
    if (draft.tree / "CMakeLists.txt").is_file():  # it gives the version
        shutil.copyfile(draft.tree / "CMakeLists.txt", folder / "CMakeLists.txt")


def _account(result: Result) -> str:
    why = (result.symptom or result.reason or "").partition("\n")[0]
    return f"its {result.step} on {result.target} ({result.device}) is {result.verdict}: {why}"
