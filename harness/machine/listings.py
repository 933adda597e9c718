"""Reads pasted `dpkg -l`, `apt list` and `nvidia-smi` output, and applies NVIDIA's rules to it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from ..finding import Finding
from .cuda import CudaMismatch, CudaStack, Version, mismatches, parse_version

_VERSION = r"\d{1,9}(?:\.\d{1,9})*"
# Removed packages (rc) are listed too, and -dev and -doc ones are never loaded.
_DPKG = re.compile(r"[ih]i +([a-z][\w.+-]*?)(?::\w+)? +(?:\d+:)?([0-9]\S*)")
_APT = re.compile(r"([a-z][\w.+-]*)/\S+ (?:\d+:)?([0-9]\S*) \w+ \[installed")
_CUDNN = re.compile(r"libcudnn\d+(?:-cuda-(\d\d))?")
_CUDNN_CUDA = re.compile(rf"\+cuda({_VERSION})")
_RUNTIME = re.compile(r"cuda-cudart-\d+-\d+|libcudart[\d.]+")
_DRIVER = re.compile(r"nvidia-(?:driver-)?\d{3}(?:-server|-open)?|nvidia-(?:driver|open)")
# From driver 610 on, nvidia-smi says "KMD Version" and "CUDA UMD Version".
_SMI = re.compile(
    rf"(?:Driver|KMD) Version *: ({_VERSION})(?: +CUDA (?:UMD )?Version: ({_VERSION}))?"
)
_MOST_OF_A_KIND = 16

_Versions = dict[str, Version | None]  # some of a CudaStack's fields


def listed_mismatches(lines: Iterable[str]) -> dict[CudaMismatch, Finding]:
    """What is wrong whichever of the installed versions Caffe loads."""
    parts: defaultdict[str, dict[str, _Versions]] = defaultdict(dict)  # by kind, then by line
    for text in dict.fromkeys(map(str.strip, lines)):
        if part := _part(text):
            kind, versions = part
            if versions not in parts[kind].values() and len(parts[kind]) < _MOST_OF_A_KIND:
                parts[kind][" ".join(text.strip("|").split())] = versions
    # The driver that is running counts, and not the one that is installed.
    kinds = (parts["running driver"] or parts["driver"], parts["runtime"], parts["cudnn"])
    verdicts = []
    for choice in product(*(kind.items() for kind in kinds if kind)):
        stack = CudaStack(**{name: value for _, part in choice for name, value in part.items()})
        verdicts.append(mismatches(stack, [quoted for quoted, _ in choice]))
    findings = min(verdicts, key=len)
    for finding in findings.values():
        finding.inferred = len(verdicts) > 1
    return findings


def _part(text: str) -> tuple[str, _Versions] | None:
    if smi := _SMI.search(text):
        newest = parse_version(smi[2]) if smi[2] else None
        return "running driver", {"driver": parse_version(smi[1]), "driver_cuda": newest}
    package = _DPKG.match(text) or _APT.match(text)
    if not package:
        return None
    name, version = package[1], parse_version(package[2])
    if _RUNTIME.fullmatch(name):
        return "runtime", {"runtime": version[:2]}
    if _DRIVER.fullmatch(name):
        return "driver", {"driver": version}
    cudnn, suffix = _CUDNN.fullmatch(name), _CUDNN_CUDA.search(package[2])
    if cudnn and (built_for := suffix[1] if suffix else cudnn[1]):
        return "cudnn", {"cudnn": version[:3], "cudnn_cuda": parse_version(built_for)}
    return None
