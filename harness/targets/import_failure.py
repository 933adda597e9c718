"""How `import caffe` failed."""

from pathlib import Path

from ..errors import FailedStep
from ..finding import Culprit, Finding
from ..logs.log import read_log
from .running.runner import signal_name
from .running.supervisor import SupervisorLost


class ImportFailure(FailedStep):
    """If Python `raised` an error, the table of errors has more to say than `cause` and `fix`."""

    def __init__(
        self, python: Path, cause: str, fix: str, log: str = "", raised: bool = False
    ) -> None:
        errors = [failure.quoted for failure in read_log(log).failures]
        evidence = [line[:300] for line in errors[-1:] or log.strip().splitlines()[-1:]]
        lines = [f"{python} cannot import caffe: {cause}.", *(f"  > {line}" for line in evidence)]
        super().__init__("\n".join(lines), log if raised else "", ["import caffe"], fix)
        self.python = python
        self.finding = Finding(
            culprit=Culprit(file=str(python)),
            cause=f"{cause[0].upper()}{cause[1:]}.",
            fix=fix,
            evidence=evidence,
        )


def explain_import_failure(python: Path, lost: SupervisorLost, timeout: float) -> ImportFailure:
    if abrupt := _abrupt_end(lost, timeout):
        return ImportFailure(python, *abrupt, lost.log)
    fix = "Try `import caffe` by hand to see the whole error."
    return ImportFailure(python, "the import failed", fix, lost.log, raised=True)


def _abrupt_end(lost: SupervisorLost, timeout: float) -> tuple[str, str] | None:
    """The cause and the next step, where the interpreter raised nothing."""
    if not lost.spoke:
        return (
            "it does not start as a Python 2.7 or 3 interpreter",
            "Give an interpreter that imports caffe, or a build tree.",
        )
    if lost.returncode is None:
        return (
            f"the import hung for {timeout:g} s",
            "Try `import caffe` by hand. On a slow machine, raise --timeout.",
        )
    if lost.returncode < 0:
        return (
            f"the import crashed with {signal_name(-lost.returncode)}",
            "Libraries of mixed versions are the usual cause: check `ldd` on _caffe.so.",
        )
    return None
