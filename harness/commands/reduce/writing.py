"""Writes a candidate as a folder that works without the harness."""

import copy
import os
import shutil
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from ...job.bench import OUTPUT_FIELDS, Bench
from ...job.model import Net, texts
from ...job.request import JobRequest
from ...targets.running.command import Command
from .candidate import Candidate, LayerKey, key_of
from .gathering import MODULES

_FILE_FIELDS = ("mean_file", "source")
_MISSING = "missing"  # a folder that is never made, for the paths that lead nowhere
_RESERVED = (_MISSING, "snapshot_iter", "solver_iter", "_iter_", "output_", "values.json", "run.")
_LARGEST_BORROWED = 256 << 20  # bytes; anything larger stays a link


@dataclass(frozen=True)
class WrittenJob:
    command: Command  # runs it through pycaffe
    request: JobRequest  # the same job, for `check`
    links: list[str]  # what it still takes from the user's folders

    @property
    def tool_flags(self) -> list[str]:
        names = ("solver", "model", "weights", "snapshot", "gpu", "iterations")
        values = {name: getattr(self.request, name) for name in names}
        return [f"--{name}={value}" for name, value in values.items() if value]


class Writer:
    """An attempt links to the user's files. Only a `final` folder has copies."""

    def __init__(self, bench: Bench, candidate: Candidate, folder: Path, final: bool) -> None:
        self._bench, self._candidate = bench, candidate
        self._folder, self._final = folder, final
        self._names: dict[Path, str] = {}
        self._sources: dict[LayerKey, Any] = {}

    def write(self, set_up_only: bool = False) -> WrittenJob:
        plan = self._candidate.plan
        nets = [f"test{n}.prototxt" if n else "net.prototxt" for n in range(len(plan.nets))]
        for name, net in zip(nets, plan.nets, strict=True):
            self._write_text(name, self._net(net))
        weights = list(map(self._weights, plan.weights))
        snapshot = self._snapshot(plan.snapshot) if plan.snapshot else None
        if plan.trains:
            self._write_text("solver.prototxt", self._solver(nets))
        set_up, rest = self._script(weights, snapshot)
        lines = set_up if set_up_only else set_up + rest
        (self._folder / "run.py").write_text("\n".join(lines) + "\n", "utf-8")
        links = self._borrow()
        modules = (self._folder / MODULES,) if (self._folder / MODULES).is_dir() else ()
        request = JobRequest(
            folder=self._folder,
            solver="solver.prototxt" if plan.trains else None,
            model=None if plan.trains else nets[0],
            weights=",".join(weights) or None,
            snapshot=snapshot,
            gpu=str(plan.gpus[0]) if plan.gpus else None,
            iterations=None if plan.trains else self._candidate.steps,
            python_path=modules,
            batches=self._bench.request.batches,
            memory=self._bench.request.memory,
        )
        return WrittenJob(Command(self._folder, "run.py", python_path=modules), request, links)

    def _write_text(self, name: str, message: Any) -> None:
        (self._folder / name).write_text(text_format.MessageToString(message), "utf-8")

    def _solver(self, nets: list[str]) -> Any:
        plan = self._candidate.plan
        assert plan.solver_document
        solver, given = copy.deepcopy(plan.solver), plan.solver_document.message
        solver.train_net = nets[0]
        solver.test_net.extend(nets[1:])
        solver.solver_mode = "GPU" if plan.gpus else "CPU"
        solver.ClearField("device_id")
        if solver.random_seed < 0:
            solver.random_seed = 1
        if not solver.train_state.ListFields():
            solver.ClearField("train_state")
        if given.HasField("snapshot_prefix"):
            solver.snapshot_prefix = self._output(given.snapshot_prefix, "snapshot")
        return solver

    def _output(self, given: str, name: str) -> str:
        """Always in the folder, and in a missing one where the job's own is missing."""
        found = os.path.isdir(self._bench.request.resolve(os.path.dirname(given)))
        return name if found else f"{_MISSING}/{name}"

    def _net(self, net: Net) -> Any:
        message = net.message()
        for layer, param in zip(net.layers, message.layer, strict=True):
            records = self._candidate.records.get(key_of(layer))
            settings = records.dataset.field.partition(".")[0] if records else None
            for dotted, owner, field in list(texts(param)):
                value = getattr(owner, field)
                if dotted.endswith(OUTPUT_FIELDS):
                    setattr(owner, field, self._output(value, f"output_{field}"))
                elif field in _FILE_FIELDS and dotted != f"{settings}.source":
                    setattr(owner, field, self._file(value))
            if records and settings:
                if key_of(layer) not in self._sources:
                    name = f"data{len(self._sources) + 1}"
                    records.dataset.extract(records.numbers, param, self._folder, name)
                    self._sources[key_of(layer)] = getattr(param, settings)
                getattr(param, settings).CopyFrom(self._sources[key_of(layer)])
        return message

    def _name_for(self, given: str) -> str:
        """Keeps the ending, by which Caffe tells formats apart, and nothing that needs quoting."""
        suffixes = [s for s in Path(given).suffixes[-2:] if s[1:].isalnum() and s.isascii()]
        return f"file{len(self._names) + 1}{''.join(suffixes)}"

    def _file(self, given: str, content: bytes | None = None) -> str:
        """`content` replaces the file's own."""
        path = self._bench.request.resolve(given)
        if path not in self._names:
            name = self._name_for(given)
            if content is not None:
                (self._folder / name).write_bytes(content)
            elif os.path.isfile(path) and self._final:
                shutil.copyfile(path, self._folder / name)
            elif os.path.isfile(path):
                (self._folder / name).symlink_to(path)
            elif given and os.path.isdir(path):
                (self._folder / name).mkdir()
            else:
                name = f"{_MISSING}/{name}"
            self._names[path] = name
        return self._names[path]

    def _weights(self, given: str) -> str:
        cut = self._candidate.only_used_weights
        if not cut or (model := self._bench.parsed("NetParameter", given)) is None:
            return self._file(given)
        names = {layer.name for net in self._candidate.plan.nets for layer in net.layers}
        kept = {
            field: [layer for layer in getattr(model, field) if layer.name in names]
            for field in ("layer", "layers")
        }
        return self._file(given, type(model)(**kept).SerializeToString())

    def _snapshot(self, given: str) -> str:
        """A solver state holds the path of its weights."""
        state = None if given.endswith(".h5") else self._bench.parsed("SolverState", given)
        if state is None or not state.history or not isinstance(state.learned_net, str):
            return self._file(given)
        if state.learned_net:
            state.learned_net = self._file(state.learned_net)
        return self._file(given, state.SerializeToString())

    def _script(self, weights: list[str], snapshot: str | None) -> tuple[list[str], list[str]]:
        """The lines that set the job up, and those that run it."""
        plan = self._candidate.plan
        set_up = ["import caffe", ""]
        set_up += [f"caffe.set_device({device})" for device in plan.gpus[:1]]
        set_up += [f"caffe.set_mode_{'gpu' if plan.gpus else 'cpu'}()"]
        if plan.trains:
            set_up += ['solver = caffe.get_solver("solver.prototxt")']
            rest = ["for net in [solver.net] + list(solver.test_nets):"] if weights else []
            rest += [f'    net.copy_from("{name}")' for name in weights]
            rest += [f'solver.solve("{snapshot}")' if snapshot else "solver.solve()"]
        else:
            set_up += ['net = caffe.Net("net.prototxt", caffe.TEST)']
            rest = [f'net.copy_from("{name}")' for name in weights]
            rest += [f"for _ in range({self._candidate.steps}):", "    print(net.forward())"]
        if self._candidate.shows_values:
            set_up.insert(1, "import numpy")
            rest += [
                f"for name, blob in {'solver.' * plan.trains}net.blobs.items():",
                "    if not (numpy.isfinite(blob.data).all() and numpy.isfinite(blob.diff).all()):",
                '        print("not finite: %s = %s, gradient %s" % (name, blob.data, blob.diff))',
            ]
        return set_up, rest

    def _borrow(self) -> list[str]:
        """Comes last, and takes no name that the run writes to, so nothing goes through a link."""
        links = []
        for name, path in self._candidate.borrowed.items():
            place = self._folder / name
            if os.path.lexists(place) or name.startswith(_RESERVED) or name == MODULES:
                continue
            between = (self._folder / parent for parent in Path(name).parents[:-1])
            if any(parent.is_symlink() or parent.is_file() for parent in between):
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            if not self._final or not _is_small(path):
                place.symlink_to(path)
                links.append(name)
            elif path.is_dir():
                ignored = shutil.ignore_patterns("__pycache__")
                shutil.copytree(path, place, ignore=ignored, ignore_dangling_symlinks=True)
            else:
                shutil.copyfile(path, place)
        return links


def _is_small(path: Path) -> bool:
    """With all that its links lead to, which a copy would follow."""
    inside = (Path(at, name) for at, _, names in os.walk(path, followlinks=True) for name in names)
    files = filter(os.path.isfile, chain([path], inside))
    return all(size <= _LARGEST_BORROWED for size in accumulate(f.stat().st_size for f in files))
