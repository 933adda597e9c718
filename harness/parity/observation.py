"""Has the target exercise a net, and gathers what it saw."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..catalogue.experiment.job import Job
from ..layers import named
from ..targets.running.command import BARE_STACK, NO_STACK
from ..targets.running.run import Run
from ..targets.running.supervisor import TARGET_SIDE
from .shapes import twins

if TYPE_CHECKING:
    from ..target_side.differences import Probe

SEEDING = TARGET_SIDE / "seeding.py"
NO_SCREEN = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}  # some setting of a fork's may open a window
SAME_SHAPE = "other values"  # the title of the twin that is not reshaped
_STAGES = {
    "set-up": "at set-up",
    "forward": "in the forward pass",
    "backward": "in the backward pass",
}
_STUB = re.compile(r"not (?:yet )?implemented", re.IGNORECASE)
_DEVICE_ERROR = re.compile(r"cudaSuccess|CUBLAS_STATUS|CURAND_STATUS|CUDNN_STATUS")


@dataclass(frozen=True)
class Subject:
    """A net, and what is asked of it."""

    net: Any  # its NetParameter
    differentiated: Sequence[str] = ()  # the inputs whose gradients are wanted
    learning: Sequence[str] = ()  # the layers whose weights' gradients are
    frozen: Sequence[str] = ()  # the layers whose weights are statistics
    positive: Sequence[str] = ()  # the layers whose weights start positive
    backward: bool = False
    passes: int = 0  # after the first
    given: Mapping[str, Any] = field(default_factory=dict)  # inputs' values, in place of seeded
    folder: Path | None = None  # where its Python layers are
    phase: str = "TRAIN"
    first: str | None = None  # the layers before this one are not run
    outputs: Sequence[str] = ()  # by default, the net's
    objective: Sequence[str] = ()  # the outputs whose gradients flow back; by default, all
    reshapes: bool = True  # whether it must follow a change of its inputs' shapes
    enlarges: bool = True  # whether its inputs still fit each other with the first one's enlarged
    samples_apart: bool = False  # whether the order of its batch must not matter
    shares_of: Mapping[str, str] = field(default_factory=dict)  # outputs weighed as others are
    zeros_count: bool = True  # a gradient that is all zeros is held to the slopes too
    fenced: bool = False  # nothing more is done if it strays outside its blobs
    memory: int | None = None  # the byte that new memory holds; by default, any


@dataclass(frozen=True)
class Observation:
    run: Run  # its values are what exercise.py reports
    arrays: Mapping[str, dict[str, Any]]  # by kind, such as "output", and then by blob

    @property
    def stage(self) -> str:
        return str(self.run.values.get("stage", "set-up"))

    @property
    def refused(self) -> bool:
        """Whether Caffe stopped with a message of the layer's own, and did not crash."""
        line = self.run.fatal_line
        return bool(line and not _DEVICE_ERROR.search(line))

    @property
    def strays(self) -> str | None:
        """How it went outside its blobs, at the net's own shapes."""
        ended_there = self.stage == "forward" and not self.run.timed_out
        return self.run.values.get("strays") if ended_there else None

    @property
    def is_stub(self) -> bool:
        """Whether a forward pass has not been written for this device."""
        return self.stage == "forward" and self.refused and bool(_STUB.search(self.run.ending))

    @property
    def complete(self) -> bool:
        """A net need not work at a twin's shape, and may refuse to be reshaped."""
        declined = self.stage == "twin" or (self.stage == "reuse" and self.refused)
        return (self.run.ok and not self.strays) or (declined and self.run["twin"] != SAME_SHAPE)

    @property
    def death(self) -> str:
        """When and how the run ended, for one that is not complete."""
        reshaped = self.run.values.get("twin", SAME_SHAPE) != SAME_SHAPE
        when = "after reshaping" if reshaped else _STAGES.get(self.stage, "in a later pass")
        # Which signal an overrun of its buffers ends in is chance.
        how = "a crash" if reshaped and self.run.signal and not self.run.fatal_line else None
        return self.strays or f"it died {when}: {how or self.run.ending}"

    @cached_property
    def probes(self) -> dict[str, list["Probe"]]:
        """For each blob, the finite differences that could have shown a wrong gradient."""
        from ..target_side.differences import Probe

        return {
            name: [probe for probe in map(Probe._make, rows.tolist()) if probe.compared]
            for name, rows in sorted(self.arrays["slopes"].items())
        }

    @property
    def numbers(self) -> dict[str, Any]:
        """What a baseline records, and the devices must agree on."""
        kinds = ("output", "gradient", "statistic")
        return {f"{k} {name}": values for k in kinds for name, values in self.arrays[k].items()}


def observe(
    job: Job,
    subject: Subject,
    device: str,
    *,
    places: int = 0,
    reuse: bool = False,
    probed: Sequence[str] | None = None,
    timeout: float | None = None,
) -> Observation:
    """`places` is about how many elements of each blob get finite differences.

    With `reuse`, a used net is compared with new ones. With `probed`, it stops after a forward
    pass, and says which of those inputs the outputs depend on smoothly.
    """
    stem = f"net{len(job.commands) + 1}" if job.commands else "net"
    others = twins(subject.net, subject.enlarges) if reuse and subject.reshapes else {}
    files = {SAME_SHAPE: f"{stem}.prototxt"} if reuse else {}
    files |= {title: f"{stem}-{title.replace(' ', '-')}.prototxt" for title in others}
    for title, net in others.items():
        job.write(files[title], str(net).encode())
    job.write(f"{stem}.prototxt", str(subject.net).encode())
    plan = {
        **{name: value for name, value in vars(subject).items() if name not in ("net", "folder")},
        "net": f"{stem}.prototxt",
        "given": _write_given(job, f"{stem}.npz", subject.given),
        "scale": _spatial_scale(subject.net),
        "twins": list(files.items()),
        "places": places,
        "on_cpu": device == "cpu",
        "probed": probed,
        "out": f"{stem}.arrays",
    }
    for module in (SEEDING, TARGET_SIDE / "exercise.py", TARGET_SIDE / "fences.py"):
        if not job.path(module.name).exists():
            job.copy(module)
    run = job.python(
        f"from exercise import exercise\nexercise({plan!a})",
        device=device,
        env=(BARE_STACK if probed is None else NO_STACK) | NO_SCREEN,
        python_path=python_path(subject.net, subject.folder),
        timeout=timeout,
        may_fail=True,
    )
    return Observation(run, _read_arrays(job.path(f"{stem}.arrays")))


def python_path(net: Any, folder: Path | None) -> list[Path]:
    """Beside the prototxt, then PYTHONPATH. A folder that holds a pycaffe would replace ours."""
    if all(named(layer.type).role != "python" for layer in net.layer):
        return []
    listed = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = ([folder] if folder else []) + [Path(each).absolute() for each in listed]
    return [each for each in folders if not (each / "caffe" / "__init__.py").exists()]


def _spatial_scale(net: Any) -> float:
    """How many cells of a map make a pixel of the image that ROIs are measured in."""
    settings = (value for layer in net.layer for _, value in layer.ListFields())
    scales = (getattr(each, "spatial_scale", None) for each in settings)
    return float(next((scale for scale in scales if isinstance(scale, float) and scale > 0), 1))


def _write_given(job: Job, name: str, given: Mapping[str, Any]) -> str | None:
    import numpy as np

    if not given:
        return None
    np.savez(job.path(name), **given)
    return name


def _read_arrays(path: Path) -> dict[str, dict[str, Any]]:
    import numpy as np

    arrays: dict[str, dict[str, Any]] = defaultdict(dict)
    path.touch()
    with open(path, "rb") as stream:
        try:
            while stream.peek(1):
                kind, name = np.load(stream).astype(str).tolist()
                arrays[kind][name] = np.load(stream)
        except (EOFError, ValueError):  # it was killed while writing
            pass
    return arrays
