"""OpenCV's dnn module, held to a recording."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import CannotRun
from ...finding import Finding
from ...job import editing
from ...job.bench import TASKS_PACKAGE, Bench
from ...job.model import Layer, Plan
from .caffe_side import Told
from .known import opencv_departures
from .recording import Recording

_ASK = "import cv2; cv2.dnn.readNetFromCaffe; print(cv2.__version__)"


class OpenCvSide:
    def __init__(self, bench: Bench, plan: Plan, recording: Recording, python: "Python") -> None:
        self.label, self.plan = f"OpenCV {python.version}", plan
        self._bench, self._recording, self._python = bench, recording, python
        net = plan.nets[0]
        weights = [self._write_weights(number) for number in range(len(net.layers))]
        whole = bench.new_path(".caffemodel")
        with open(whole, "wb") as out:  # messages that follow one another are merged
            out.writelines(path.read_bytes() for path in weights)
        ends = [n for n, layer in enumerate(net.layers) if self._is_output(n)]
        self._task: dict[str, Any] = recording.task() | {
            "pieces": [
                self._piece([number], [number], path) for number, path in enumerate(weights)
            ],
            "whole": self._piece(range(len(net.layers)), ends, whole),
            "answer": bench.new_path(".json"),
        }

    def replay(self, tolerance: dict[str, float | None]) -> Told:
        return list(self._run("replay", tolerance=tolerance)["gaps"])

    def time(self) -> list[float]:
        return list(self._run("time_layers")["seconds"])

    def explained(self, finding: Finding, layer: Layer) -> Finding:
        if not (known := list(opencv_departures(layer))):
            return finding
        names, causes, fixes = zip(*known, strict=True)
        cause = " ".join([finding.cause, *causes])
        return replace(finding, culprit=layer.culprit(names[0]), cause=cause, fix=" ".join(fixes))

    def _is_output(self, number: int) -> bool:
        layers = self.plan.nets[0].layers
        read = {name for later in layers[number + 1 :] for name in later.param.bottom}
        return bool(set(layers[number].param.top) - read)

    def _origin(self, blob: str, reader: int) -> tuple[object, ...]:
        """Its name in the recording."""
        net = self.plan.nets[0]
        maker = net.producer(blob, reader)
        if maker is None:
            return "fed", net.fed_blobs.index(blob)
        return "top", maker, list(net.layers[maker].param.top).index(blob)

    def _piece(self, numbers: Sequence[int], ends: list[int], weights: Path) -> dict[str, Any]:
        net = self.plan.nets[0]
        layers = [net.layers[number].edited() for number in numbers]
        for number, layer in zip(numbers, layers, strict=True):
            layer.param.name = _name(number)
        taken = layers[0].param.bottom if len(layers) == 1 else net.fed_blobs
        origins = {blob: self._origin(blob, numbers[0]) for blob in taken}
        shapes = {blob: self._recording.shape(0, *key) for blob, key in origins.items()}
        message = editing.with_inputs(net, shapes, layers).message()
        # Each output gets a reader: OpenCV makes only the tops that are read, and renames layers.
        outputs: dict[int, list[str]] = {number: [] for number in ends}
        for number, readers in outputs.items():
            for top in net.layers[number].param.top:
                readers.append(f"{_name(number)}_top{len(readers)}")
                message.layer.add(name=readers[-1], type="Power", bottom=[top], top=readers[-1:])
        return {
            "text": self._bench.write(message),
            "weights": weights,
            "inputs": list(origins.items()),
            "outputs": list(outputs.items()),
        }

    def _write_weights(self, number: int) -> Path:
        model = type(self.plan.nets[0].header)()
        layer = model.layer.add(name=_name(number))
        while (stored := self._recording.path("weights", number, len(layer.blobs))).exists():
            array, blob = np.load(stored), layer.blobs.add()
            blob.shape.dim.extend(array.shape)
            blob.data.extend(array.ravel().tolist())
        path = self._bench.new_path(".caffemodel")
        path.write_bytes(model.SerializeToString())
        return path

    def _run(self, call: str, **more: Any) -> dict[str, Any]:
        task, answer = self._bench.new_path(".json"), self._task["answer"]
        task.write_text(json.dumps(self._task | more | {"call": call}, default=str))
        answer.write_text("{}")
        done = self._python.run(self._bench, "-m", f"{TASKS_PACKAGE}.job.tracing.opencv", str(task))
        told = dict(json.loads(answer.read_text() or "{}"))
        if done.returncode == 0:
            return told
        net, lines = self.plan.nets[0], done.stderr.strip().splitlines()
        layer = None if told.get("layer") is None else net.layers[told["layer"]]
        what = f"the {layer.type} {layer.culprit()}" if layer else net.document.name
        said = [line for line in lines if "error" in line.lower()] or [f"status {done.returncode}"]
        known = "".join(f" {cause}" for _, cause, _ in opencv_departures(layer)) if layer else ""
        raise CannotRun(f"{self.label} cannot run {what}.{known} It says: {said[-1][-300:]}")


def _name(number: int) -> str:
    """OpenCV finds a layer's weights by its name, which two layers of a net may share."""
    return f"layer{number}"


class Python:
    """An interpreter whose cv2 reads Caffe's nets: the one named, the target's, or this one."""

    def __init__(self, bench: Bench, named: str | None) -> None:
        choices = [(str(bench.target.python), bench.target.runner.env), (sys.executable, None)]
        if named:
            found = shutil.which(os.path.expanduser(named))
            if not found:
                raise CannotRun(f"--against opencv={named}: that is not an executable.")
            choices = [(os.path.abspath(found), None)]
        for self.program, self._env in choices:
            done = self.run(bench, "-c", _ASK)
            if done.returncode == 0:
                self.version = done.stdout.strip()
                return
        raise CannotRun(
            f"There is no cv2.dnn.readNetFromCaffe in {' or '.join(dict(choices))}. OpenCV has it "
            "from 3.3 to 4.x. Name an interpreter that has one: --against opencv=PYTHON."
        )

    def run(self, bench: Bench, *arguments: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [self.program, "-B", *arguments],
                cwd=bench.scratch,
                env=self._env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=bench.target.runner.timeout,
            )
        except subprocess.TimeoutExpired:
            raise CannotRun("OpenCV was still running at --timeout. Raise it.") from None
