"""Boards and containers, as the files of a made-up root folder describe them."""

import os
from types import SimpleNamespace

import psutil
import pytest

from caffe_faults.commands.doctor.machine import examine_machine
from caffe_faults.machine import limits
from caffe_faults.machine.container import container_kind
from caffe_faults.machine.jetson import find_jetson
from caffe_faults.targets.gpu import Gpu

GIB = 1 << 30
L4T_32 = {"etc/nv_tegra_release": "# R32 (release), REVISION: 7.1, GCID: 1, BOARD: t210ref\n"}
NANO = L4T_32 | {
    "proc/device-tree/model": "NVIDIA Jetson Nano Developer Kit\0",
    "proc/device-tree/compatible": "nvidia,jetson-nano\0nvidia,tegra210\0",
}
DOCKER = {".dockerenv": ""}
ORIN_IN_DOCKER = DOCKER | {"sys/devices/soc0/family": "Tegra\n", "sys/devices/soc0/soc_id": "35\n"}
NO_DRIVER = Gpu(reason="no driver")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Makes the root folder of a machine with 8 cores."""

    def make(files, free=32 * GIB):
        monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8))
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(content))
        return tmp_path

    return make


def test_an_unlimited_machine(machine):
    root = machine(
        {
            "proc/self/cgroup": "4:memory:/\n1:cpu,cpuacct:/\n0::/\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 9223372036854771712,
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": -1,
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
            "sys/fs/cgroup/memory.max": "max\n",
            "sys/fs/cgroup/cpu.max": "max 100000\n",
        }
    )
    assert examine_machine(NO_DRIVER, root, {}).facts == {
        "Memory": "32.0 GiB available",
        "Workers": "8",
    }


def test_an_ancestors_limit_counts_and_the_file_cache_does_not(machine):
    root = machine(
        {
            "proc/self/cgroup": "0::/pod/job\n",
            "sys/fs/cgroup/pod/job/memory.max": 16 * GIB,
            "sys/fs/cgroup/pod/memory.max": 4 * GIB,
            "sys/fs/cgroup/pod/memory.current": 4 * GIB,
            "sys/fs/cgroup/pod/memory.stat": f"anon 1\nactive_file {GIB}\ninactive_file {GIB}\n",
        }
    )
    assert limits.available_memory(root) == 2 * GIB
    assert limits.worker_count(root) == 2


def test_version_1_in_docker_where_the_groups_name_is_the_hosts(machine):
    root = machine(
        {
            "proc/self/cgroup": "4:memory:/docker/abc\n1:cpu,cpuacct:/docker/abc\n",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 8 * GIB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 2 * GIB,
            "sys/fs/cgroup/memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {GIB}\n",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": 250000,
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
        }
    )
    assert limits.available_memory(root) == 7 * GIB
    assert limits.worker_count(root) == 3


def test_half_a_core_doubles_the_time_limits(machine):
    root = machine({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "50000 100000\n"})
    assert (limits.worker_count(root), limits.time_scale(root)) == (1, 2)


def test_a_4_gb_nano(machine):
    assert examine_machine(Gpu("gpu", 1), machine(NANO, free=3 * GIB), {}).facts == {
        "Board": "NVIDIA Jetson Nano Developer Kit, compute capability 5.3",
        "L4T": "32.7.1 (JetPack 4)",
        "Memory": "3.0 GiB available, shared with the GPU",
        "Workers": "2",
        "Time limits": "6 times a desktop's",
    }


def soc(index, family, number):
    return {f"sys/devices/soc{index}/family": family, f"sys/devices/soc{index}/soc_id": number}


@pytest.mark.parametrize(
    ("files", "board"),
    [
        (ORIN_IN_DOCKER, "Jetson Orin"),
        (soc(0, "jep106:036b", "jep106:036b:0234") | soc(1, "Tegra", "35"), "Jetson Orin"),
        (soc(0, "Tegra", "38") | soc(1, "jep106:036b", "jep106:036b:0264"), "Jetson Thor"),
        ({"dev/nvmap": ""}, "Jetson"),
    ],
)
def test_a_jetson_is_recognised_where_docker_hides_the_device_tree(machine, files, board):
    assert find_jetson(machine(files)).board == board


@pytest.mark.parametrize("other", [soc(0, "Snapdragon", "35"), soc(1, "Tegra", "36")])
def test_an_l4t_image_on_another_arm_machine_is_no_jetson(machine, other):
    assert find_jetson(machine(L4T_32 | other)) is None


@pytest.mark.parametrize(
    ("files", "environ", "kind"),
    [
        ({}, {}, None),
        (DOCKER, {"container": "oci"}, "Docker"),
        ({"run/.containerenv": ""}, {}, "Podman"),
        ({}, {"KUBERNETES_SERVICE_HOST": "set"}, "Kubernetes"),
        ({}, {"container": "oci"}, "oci"),
    ],
)
def test_containers(machine, files, environ, kind):
    assert container_kind(machine(files), environ) == kind


@pytest.mark.parametrize(
    ("files", "flag"), [(DOCKER, "--gpus all"), (ORIN_IN_DOCKER, "--runtime nvidia")]
)
def test_a_container_without_gpu_access_is_told_its_flag(machine, files, flag):
    examination = examine_machine(NO_DRIVER, machine(files), {})
    (finding,) = examination.findings
    assert flag in finding.fix
    assert "not the host" in examination.facts["Container"]


@pytest.mark.parametrize(
    ("files", "gpu"),
    [
        ({}, NO_DRIVER),
        (DOCKER | {"dev/nvidiactl": ""}, NO_DRIVER),
        (DOCKER, Gpu(reason="a CPU-only build", cpu_only_build=True)),
        (DOCKER, Gpu("emulated-gpu", 1)),
    ],
)
def test_gpu_access_is_not_blamed_otherwise(machine, files, gpu):
    assert examine_machine(gpu, machine(files), {}).findings == []


RENDER = "dev/dri/renderD128"
ORIN_DEVICES = {"dev/nvmap": "", "dev/nvgpu/igpu0/ctrl": "", RENDER: ""}


@pytest.fixture
def outside_render_group(monkeypatch):
    """Root may open anything, so the kernel's answer is made up."""
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).endswith(RENDER))


@pytest.mark.parametrize(
    ("files", "fix"), [(DOCKER, "`--group-add {}`"), ({}, "usermod --append --groups {} ")]
)
def test_a_missing_group_is_named_by_its_number(machine, outside_render_group, files, fix):
    root = machine(ORIN_DEVICES | files)
    (finding,) = examine_machine(NO_DRIVER, root, {}).findings
    group = (root / RENDER).stat().st_gid
    assert fix.format(group) in finding.fix
    assert finding.evidence == [f"{root / RENDER} belongs to group {group}"]


@pytest.mark.parametrize(
    ("files", "gpu"),
    [(ORIN_DEVICES, Gpu("gpu", 1)), ({"dev/nvidiactl": "", RENDER: ""}, NO_DRIVER)],
    ids=["the GPU works", "a desktop's CUDA needs no render node"],
)
def test_groups_are_not_blamed_otherwise(machine, outside_render_group, files, gpu):
    assert examine_machine(gpu, machine(DOCKER | files), {}).findings == []
