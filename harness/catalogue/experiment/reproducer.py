"""Writes a fault's trigger and fixes as folders that work without the harness."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import CannotRun
from ..fault import Entry, Form
from .outcome import perform
from .trial import scratch_job

if TYPE_CHECKING:
    from ...targets.target import Target


def write_reproducers(
    entry: Entry, out: Path, device: str | None, open_target: Callable[[], "Target"]
) -> Iterator[str]:
    """Yields a line about each folder. Each is run once, as later inputs come from earlier runs."""
    elsewhere = entry.forms and not any(device in (None, *form.devices) for form in entry.forms)
    if elsewhere or not entry.has_case:
        raise CannotRun(f"{entry.id} has no case{f' for the {device}' if device else ''} to write.")
    with open_target() as target:
        for form in (f for f in entry.forms_on(target) if device in (None, *f.devices)):
            place = out / form.variant / (f"fix-{form.name}" if form.step == "fix" else form.name)
            yield f"{place}/run.sh: {_write(form, target, device or form.devices[0], place)}"


def _write(form: Form, target: "Target", device: str, place: Path) -> str:
    with scratch_job(target, device) as job:
        outcome = perform(form, job)
        if outcome.kind != "skipped":
            job.copy_to(place)
            return outcome.detail or "runs, with the right result"
    with scratch_job(target, device) as job:
        job.writing_only = True
        perform(form, job)
        if not job.commands:
            return f"not written ({outcome.detail})"
        job.copy_to(place)
    return f"written up to its first run, and not run here ({outcome.detail})"
