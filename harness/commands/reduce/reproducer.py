"""Writes the smallest candidate for the user, and proves that a copy of that folder fails."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import CannotRun
from ...reports.files import copy_into
from ...reports.finding import finding_lines
from ...targets.running.command import write_run_sh
from .failure import BadValue, SameDeath
from .search import Search
from .writing import Writer, WrittenJob


@dataclass(frozen=True)
class Reproducer:
    failure: str  # what it shows
    fault: str | None
    dies: bool
    shown_by: str | None  # where it runs on: the command that shows what is wrong
    links: list[str]  # what was too large to copy
    tool_command: str | None  # where the `caffe` tool was seen to fail the same way


def write_reproducer(search: Search, out: Path) -> Reproducer:
    bench, failure = search.bench, search.failure
    made = bench.new_folder()
    links = Writer(bench, search.best, made, final=True).write().links
    # Runs leave files behind, so the proof has a folder of its own.
    proof = Writer(bench, search.best, bench.new_folder(), final=True).write()
    tool_command, fault = None, failure.fault
    if not isinstance(failure, SameDeath):
        finding = failure.found_in(proof, bench.target, search.catalogue)
        fails, summary = bool(finding), f"{finding.culprit}: {finding.cause}" if finding else ""
        log = "\n".join(finding_lines(finding)) + "\n" if finding else ""
    else:
        fails, run = search.judge(proof)
        assert run
        summary, log = run.ending, run.log
        if seen := failure.shown:
            summary, fault = f"{summary} ({seen.culprit}: {seen.cause})", seen.fault
        tool_command = _tool_command(search, failure, proof)
    if not fails:
        raise CannotRun("The failure does not repeat, so no reproducer was written. Try again.")

    (made / "run.log").write_text(log, "utf-8")
    dies = isinstance(failure, SameDeath)
    shown_by = None if dies else "trace" if isinstance(failure, BadValue) else "check"
    write_run_sh(made, _shell_lines(proof, tool_command, shown_by))
    try:
        copy_into(made, out)
    except OSError as error:
        raise CannotRun(f"Cannot write {out}: {error}.") from None
    return Reproducer(summary, fault, dies, shown_by, links, tool_command)


def _tool_command(search: Search, failure: SameDeath, written: WrittenJob) -> str | None:
    target = search.bench.target
    action = "train" if written.request.solver else "test"
    command = replace(written.command, script=None, tool_args=(action, *written.tool_flags))
    if not target.tool:
        return None
    return command.shell_line() if failure.shows_in(target.run(command), search.catalogue) else None


def _shell_lines(written: WrittenJob, tool: str | None, shown_by: str | None) -> Iterator[str]:
    if tool:
        yield f"# The caffe tool fails the same way: {tool}"
    if shown_by:
        modules = "PYTHONPATH=python " if written.command.python_path else ""
        command = f"{modules}caffe-faults {shown_by} {shlex.join(written.tool_flags)}"
        yield f"# To see what is wrong, as in run.log: {command}"
    yield written.command.shell_line()
