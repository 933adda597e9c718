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
    fix, raised = "Try `import caffe` by hand to see the whole error.", False
    if not lost.spoke:
        cause = "it does not start as a Python 2.7 or 3 interpreter"
        fix = "Give an interpreter that imports caffe, or a build tree."
    elif lost.returncode is None:
        cause = f"the import hung for {timeout:g} s"
        fix = "Try `import caffe` by hand. On a slow machine, raise --timeout."
    elif lost.returncode < 0:
        cause = f"the import crashed with {signal_name(-lost.returncode)}"
        fix = "Libraries of mixed versions are the usual cause: check `ldd` on _caffe.so."
    else:
        cause, raised = "the import failed", True
    return ImportFailure(python, cause, fix, lost.log, raised)
