"""The one error that users are meant to see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class CannotRun(Exception):
    """The job could not be done (exit status 2). The message names the cause and the next step."""


class FailedStep(CannotRun):
    """A build or an import failed. Where it is reported, the table of errors explains `output`."""

    def __init__(self, heading: str, output: str, during: Sequence[str], next_step: str) -> None:
        super().__init__(f"{heading}\n{next_step}")
        self.heading, self.output, self.during = heading, output, during
        self.next_step = next_step


@contextmanager
def path_errors_explained() -> Iterator[None]:
    """For the system's refusals that no code nearer to them has better words for."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, RuntimeError) as raised:
        # Before Python 3.13, pathlib puts a loop of links inside a RuntimeError.
        error = raised if isinstance(raised, OSError) else raised.__context__
        if not isinstance(error, OSError):
            raise
        subject = f"Cannot use {error.filename}" if error.filename else "Cannot go on"
        raise CannotRun(f"{subject}: {error.strerror or error}.") from None
