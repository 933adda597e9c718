"""Progress on standard error: a bar on a terminal, a few plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..reports.streams import unguarded, visible

_PLAIN_LINES = 4


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with how many of the `total` steps are done."""
    if total == 0 or not sys.stderr.isatty():
        yield _plain_lines(title, total)
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=Console(file=unguarded(sys.stderr)),
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(visible(title), total=total)
        yield lambda done: bar.update(task, completed=done)


def _plain_lines(title: str, total: int) -> Callable[[int], None]:
    told = -1

    def reach(done: int) -> None:
        nonlocal told
        if total and (part := done * _PLAIN_LINES // total) > told:
            told = part
            announce(f"{title}: {done}/{total}")

    reach(0)
    return reach
