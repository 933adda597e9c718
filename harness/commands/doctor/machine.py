"""The board and the container that the target runs in."""

import os
from collections.abc import Mapping
from pathlib import Path

from ...finding import Culprit, Finding
from ...machine import limits
from ...machine.cgroups import cpu_limit, memory_limit
from ...machine.container import SCOPE, container_kind
from ...machine.devices import closed_gpu_devices, has_gpu_devices
from ...machine.files import ROOT
from ...machine.jetson import Jetson, find_jetson
from ...targets.gpu import Gpu
from ...targets.target import Target
from .examination import Examination


def examine(target: Target) -> Examination:
    return examine_machine(target.gpu, ROOT, os.environ)


def examine_machine(gpu: Gpu, root: Path, environ: Mapping[str, str]) -> Examination:
    jetson, container = find_jetson(root), container_kind(root, environ)
    examination = Examination(_board_facts(jetson) | _limit_facts(root, jetson))
    if container:
        examination.facts["Container"] = f"{container}. {SCOPE}"
    if not (gpu.evidence or gpu.cpu_only_build):
        if container and not has_gpu_devices(root):
            examination.findings.append(_no_gpu_access(gpu, jetson))
        elif closed := closed_gpu_devices(root, bool(jetson)):
            examination.findings.append(_missing_groups(closed, bool(container)))
    return examination


def _no_gpu_access(gpu: Gpu, jetson: Jetson | None) -> Finding:
    flag = "--runtime nvidia" if jetson else "--gpus all"
    return Finding(
        culprit=Culprit(component="the container"),
        cause="This Caffe can use a GPU, but the container was started without GPU access, or "
        "its host has no NVIDIA driver.",
        fix=f"Start it with `docker run {flag}`, which needs the NVIDIA Container Toolkit on "
        "the host.",
        evidence=["no NVIDIA device in /dev", *filter(None, [gpu.reason])],
    )


def _missing_groups(closed: dict[Path, int], in_container: bool) -> Finding:
    # By number, since a container's names for groups are not the host's.
    groups = [str(group) for group in sorted(set(closed.values()))]
    return Finding(
        culprit=Culprit(component="the user's groups"),
        cause="This user is not in the groups that may open the GPU's device files.",
        fix=f"Start the container with `{' '.join(f'--group-add {group}' for group in groups)}`."
        if in_container
        else f"Run `sudo usermod --append --groups {','.join(groups)} $USER`, and log in again.",
        evidence=[f"{path} belongs to group {group}" for path, group in closed.items()],
    )


def _board_facts(jetson: Jetson | None) -> dict[str, str]:
    if not jetson:
        return {}
    capability = f", compute capability {jetson.chip.compute_capability}" if jetson.chip else ""
    jetpack = f" (JetPack {jetson.jetpack})" if jetson.jetpack else ""
    return {"Board": jetson.board + capability, "L4T": (jetson.l4t or "unknown") + jetpack}


def _limit_facts(root: Path, jetson: Jetson | None) -> dict[str, str]:
    memory = f"{limits.available_memory(root) / 2**30:.1f} GiB available"
    if limit := memory_limit(root):
        memory += f" under a limit of {limit.limit / 2**30:.1f} GiB"
    workers = str(limits.worker_count(root))
    if quota := cpu_limit(root):
        workers += f", under a limit of {quota:g} cores"
    facts = {"Memory": memory + (", shared with the GPU" if jetson else ""), "Workers": workers}
    if (scale := limits.time_scale(root)) != 1:
        facts["Time limits"] = f"{scale:g} times a desktop's"
    return facts
