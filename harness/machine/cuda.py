"""NVIDIA's rules for which driver, CUDA runtime and cuDNN work together on Linux.

From the CUDA Toolkit release notes, the guide "CUDA Compatibility" and cuDNN's support matrix.
The versions may come from a live process or from pasted `dpkg -l` and `nvidia-smi` output.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..finding import Culprit, Finding

Version = tuple[int, ...]

# From CUDA 11 on, a driver, runtime and library need only share the major version.
_MINOR_COMPATIBLE_FROM = 11
# The driver that each CUDA release first came with. An entry also covers later minor releases.
_OLDEST_DRIVER: dict[Version, Version] = {
    (7, 0): (346, 46),
    (7, 5): (352, 31),
    (8, 0): (367, 48),
    (9, 0): (384, 81),
    (9, 1): (387, 26),  # the release notes have 390.46, a later security update
    (9, 2): (396, 26),
    (10, 0): (410, 48),
    (10, 1): (418, 39),
    (10, 2): (440, 33),
    (11, 0): (450, 36, 6),
    (11, 1): (450, 80, 2),  # where minor versions became compatible
    (12, 0): (525, 60, 13),
    (13, 0): (580,),
}


@dataclass(frozen=True)
class CudaMismatch:
    """NVIDIA's version rules forbid this part beside the others."""

    part: Literal["driver", "cudnn"]


@dataclass(frozen=True, kw_only=True)
class CudaStack:
    """What is known of one machine's versions. No rule is applied to what is not known."""

    driver: Version | None = None  # such as (384, 111)
    driver_cuda: Version | None = None  # the newest CUDA it supports: nvidia-smi's "CUDA Version"
    runtime: Version | None = None  # such as (9, 0)
    cudnn: Version | None = None  # such as (7, 1, 3)
    cudnn_cuda: Version | None = None  # the CUDA that this cuDNN was built for

    def driver_runs(self, cuda: Version) -> bool | None:
        """Whether the driver runs code built for this CUDA, or None if that is not known."""
        # The driver's own word comes first. A Jetson's has no number from the desktop series.
        if self.driver_cuda:
            return release_family(self.driver_cuda) >= release_family(cuda)
        oldest = oldest_driver(cuda)
        if not (self.driver and oldest):
            return None
        # A package name such as nvidia-390 gives only the branch.
        if self.driver >= oldest[: len(self.driver)]:
            return True
        # Earlier drivers of the branch that brought a release may run it: 440.26 runs CUDA 10.2.
        brought = min(each for each, driver in _OLDEST_DRIVER.items() if driver[0] == oldest[0])
        return None if self.driver[0] == oldest[0] and brought == (*cuda, 0)[:2] else False


def parse_version(text: str) -> Version:
    """The numbers that `text` starts with: "384.111-0ubuntu1" is (384, 111)."""
    found = re.match(r"\d{1,9}(?:\.\d{1,9})*", text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a version")
    return tuple(map(int, found[0].split(".")))


def cuda_version(number: int) -> Version:
    """As cudaRuntimeGetVersion and cudnnGetCudartVersion give it: 10020 is (10, 2)."""
    return number // 1000, number % 1000 // 10


def cudnn_version(number: int) -> Version:
    """As cudnnGetVersion gives it: 7605 is (7, 6, 5), and from cuDNN 9 on, 91002 is (9, 10, 2)."""
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return (major, *divmod(rest, 100))


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def oldest_driver(cuda: Version) -> Version | None:
    """None for a major release that is not in the table."""
    release = (*cuda, 0)[:2]
    known = [each for each in _OLDEST_DRIVER if each[0] == release[0] and each <= release]
    return _OLDEST_DRIVER[max(known)] if known else None


def mismatches(stack: CudaStack, evidence: Sequence[str] = ()) -> dict[CudaMismatch, Finding]:
    """The rules that `stack` breaks, each with an account that quotes `evidence`."""
    found = {
        CudaMismatch("driver"): _driver_finding(stack, list(evidence)),
        CudaMismatch("cudnn"): _cudnn_finding(stack, list(evidence)),
    }
    return {seen: account for seen, account in found.items() if account}


def release_family(cuda: Version) -> Version:
    """Releases of one family are interchangeable."""
    return cuda[:1] if cuda[0] >= _MINOR_COMPATIBLE_FROM else (*cuda, 0)[:2]


def _driver_finding(stack: CudaStack, evidence: list[str]) -> Finding | None:
    if not stack.runtime or stack.driver_runs(stack.runtime) is not False:
        return None
    runtime = stack.runtime[:2]
    return Finding(
        culprit=Culprit(component=_driver_name(stack)),
        cause=f"Caffe uses CUDA {dotted(runtime)}, {_needs_driver(stack, runtime)}.",
        fix="Upgrade the driver, or build Caffe with a CUDA that this driver supports.",
        evidence=evidence,
    )


def _cudnn_finding(stack: CudaStack, evidence: list[str]) -> Finding | None:
    built_for = stack.cudnn_cuda
    if not built_for:
        return None
    name = f"cuDNN {dotted(stack.cudnn)}" if stack.cudnn else "cuDNN"
    too_new = stack.driver_runs(built_for) is False
    if stack.runtime and release_family(stack.runtime) == release_family(built_for):
        return None  # if the driver is too old, it is too old for both: that is the other rule
    cause = f"{name} was built for CUDA {dotted(built_for[:2])}"
    if too_new:
        cause += f", {_needs_driver(stack, built_for)}, so it cannot create a handle."
    elif stack.runtime:
        cause += f", but Caffe uses CUDA {dotted(stack.runtime[:2])}. NVIDIA does not support that."
    else:
        return None
    wanted = f"CUDA {dotted(stack.runtime[:2])}" if stack.runtime else "the CUDA that Caffe uses"
    return Finding(
        culprit=Culprit(component=name),
        cause=cause,
        fix=f"Install the cuDNN that was built for {wanted}.",
        evidence=evidence,
    )


def _driver_name(stack: CudaStack) -> str:
    return f"driver {dotted(stack.driver)}" if stack.driver else "the driver"


def _needs_driver(stack: CudaStack, cuda: Version) -> str:
    oldest = oldest_driver(cuda)
    if stack.driver and oldest and stack.driver < oldest[: len(stack.driver)]:
        return f"which needs driver {dotted(oldest)} or later, and this is {dotted(stack.driver)}"
    assert stack.driver_cuda
    return f"while {_driver_name(stack)} supports only CUDA {dotted(stack.driver_cuda)}"
