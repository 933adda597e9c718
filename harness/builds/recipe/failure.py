"""Says why a tree could not be built: the first real error, and what to do next."""

import re
from pathlib import Path

from ...errors import CannotRun
from .commands import CommandFailed
from .flavour import Flavour
from .libraries import debian_package, library_names
from .system import install_command

_ERROR = re.compile(r"\b(?:error|\w+Error):|undefined reference|multiple definition|cannot find")
_NO_HEADER = re.compile(r"fatal error: '?([\w./+-]+)(?:: No such file|' file not found)")
_UNDEFINED = re.compile(
    r"undefined reference to [`'](?:.*? )??(?:boost::(\w+?)(?:_detail\w*)?::|cv::)"
)
_BOOST_NAMESPACES = {"re": "regex"}
_OWN_BUILD = "build the fork in its own way, and give that tree as --caffe TREE"
_MOST_LINES = 4


def explained(failure: CommandFailed, flavour: Flavour, log: Path) -> CannotRun:
    log.write_text(failure.output)
    lines = failure.output.splitlines()
    errors = [line for line in lines if _ERROR.search(line)][:_MOST_LINES] or lines[-_MOST_LINES:]
    return CannotRun(
        "\n".join(
            [
                f"Could not {failure.job} for the {flavour.name} build:",
                *(f"  {line[:300]}" for line in errors),
                flavour.explain(failure.output) or _next_step(failure),
                f"The full output is in {log}",
            ]
        )
    )


def _next_step(failure: CommandFailed) -> str:
    if "Killed" in failure.output:
        return "The compiler ran out of memory. Free some, or add swap, and try again."
    if header := _NO_HEADER.search(failure.output):
        return _get_header(header[1])
    if undefined := _UNDEFINED.search(failure.output):
        boost = _BOOST_NAMESPACES.get(undefined[1], undefined[1])
        return _install(debian_package(f"boost_{boost}" if boost else "opencv"))
    if failure.job.startswith("link"):
        return f"If that is in a library of the fork's own choosing, {_OWN_BUILD}."
    if failure.job.startswith("import"):
        return "If this pycaffe is for Python 2, use source-py27. Otherwise mend that error."
    return f"Mend the first error. If it needs other flags or another compiler, {_OWN_BUILD}."


def _get_header(header: str) -> str:
    if header.startswith("opencv2/") and library_names(header):
        return _install(debian_package(library_names(header)[0]))
    return (
        f"If {header} is the fork's own, it is missing from the checkout: look for a submodule. "
        f"If it is a library's, install the package that `apt-file search {header}` names."
    )


def _install(package: str) -> str:
    return f"This tree needs another library. On Debian or Ubuntu:\n  {install_command([package])}"
