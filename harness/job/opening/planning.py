"""Works out which nets a job makes, and of which layers.

Caffe decides. It is given the solver with nets that keep each layer's rules and nothing else,
and the names of the layers that come out say which ones went in.
"""

import copy
import os
from functools import partial
from typing import Any, Literal

from ...data import limits
from ...errors import CannotRun
from ...finding import Culprit
from ...layers.scaffolding import made_up
from ...observed.job import BadSetting
from ...targets.running.command import Command
from ...targets.schema import as_list, is_repeated
from ..bench import Bench
from ..blame import Said, death, solver_culprit
from ..inputs import require_within_limits
from ..model import Document, Layer, Net, Plan
from ..report import Report, Stopped
from ..spans import FieldPath, spans_of
from .devices import choose_gpus
from .documents import Kind, read_document
from .upgrade import upgraded_layers

_NET_FILES = ("net", "train_net", "test_net")
_INLINE_NETS = ("net_param", "train_net_param", "test_net_param")
NET_FIELDS = (*_NET_FILES, *_INLINE_NETS)


def plan_job(bench: Bench, report: Report) -> Plan:
    request = bench.request
    kind: Kind = "SolverParameter" if request.solver else "NetParameter"
    document = read_document(bench, report, request.entry, kind)
    skeletons = _Skeletons(bench, report)
    if request.solver:
        solver = copy.deepcopy(document.message)
        tests = len(solver.test_net) + len(solver.test_net_param)
        if max(tests, len(solver.test_iter)) > limits.TEST_NETS:
            raise CannotRun(f"{document.name} has over {limits.TEST_NETS} test nets, the limit.")
        skeletons.put_into(solver, document)
    else:
        solver = bench.target.schema.message("SolverParameter")()
        solver.train_net = bench.write(skeletons.of(document, document.message, ()))
        solver.train_state.phase = "TEST"
    solver.train_state.stage.extend(request.stages)
    if request.level is not None or skeletons.tool_resets_level(solver):
        solver.train_state.level = request.level or 0
    weights = _weights(bench, report, solver)
    if solver.HasField("snapshot_prefix"):
        solver.snapshot_prefix = str(bench.scratch / "snapshot")

    skeleton = bench.write(solver, document.name)
    run = bench.run("reading.select_layers", solver=skeleton)
    if not run.ok:
        report.keep(death(report.catalogue, run, partial(skeletons.culprit, document)), run)
        raise Stopped
    nets = skeletons.nets(run["nets"], trains=bool(request.solver))
    if request.solver and not nets[0].layers:
        field = next(name for name in NET_FIELDS if document.spans.named(name))
        cause = f"The training net, {nets[0].document.name}, has no layers."
        report.add(BadSetting("net"), document.culprit(field), cause)
        raise Stopped
    require_within_limits(request, Plan(nets, weights=weights, snapshot=request.snapshot))
    gpus = choose_gpus(bench, report, document if request.solver else None)
    if not request.solver:
        return Plan(nets, weights=weights, gpus=gpus)
    for field in NET_FIELDS:
        solver.ClearField(field)
    solver.ClearField("snapshot_prefix")
    return Plan(nets, solver, document, weights, request.snapshot, gpus)


def _weights(bench: Bench, report: Report, solver: Any) -> tuple[str, ...]:
    request = bench.request
    own = list(getattr(solver, "weights", ()))
    if own:
        solver.ClearField("weights")
    if request.snapshot and request.weights:
        report.add(
            BadSetting("--weights"),
            Culprit(flag="--snapshot and --weights"),
            "`caffe train` refuses to be given both.",
            "Give --snapshot to resume training, or --weights to fine-tune.",
        )
    if request.snapshot:
        return ()
    if request.model:
        return (request.weights,) if request.weights else ()
    lists = [request.weights] if request.weights else own
    return tuple(name.strip() for names in lists for name in names.split(","))


class _Skeletons:
    def __init__(self, bench: Bench, report: Report) -> None:
        self._bench = bench
        self._report = report
        self._whole: list[Net] = []

    def of(self, document: Document, net: Any, path: FieldPath) -> Any:
        """Layers are named "NET.LAYER", after a first that is named "NET"."""
        field = "layers" if net.layers else "layer"
        params = net.layer
        if net.layers:
            params = upgraded_layers(self._bench, self._report, document, net)
        header = copy.deepcopy(net)
        header.ClearField("layer")
        header.ClearField("layers")
        layers = [Layer(param, document, (*path, field, n)) for n, param in enumerate(params)]
        number = len(self._whole)
        self._whole.append(Net("", header, tuple(layers), document))

        skeleton = type(net)(state=net.state)
        named = [(f"{number}.{n}", param) for n, param in enumerate(params)]
        for name, param in [(str(number), type(net)().layer.add()), *named]:
            bone = skeleton.layer.add(**made_up(name, {name: [1]}))
            bone.include.extend(param.include)
            bone.exclude.extend(param.exclude)
        return skeleton

    def put_into(self, solver: Any, document: Document) -> None:
        written: dict[str, str] = {}
        for field, value in solver.ListFields():
            if field.name in _INLINE_NETS:
                for number, net in enumerate(as_list(field, value)):
                    net.CopyFrom(self.of(document, copy.deepcopy(net), (field.name, number)))
            elif field.name in _NET_FILES:
                for name in as_list(field, value):
                    written[name] = written.get(name) or self._of_file(name)
                if is_repeated(field):
                    value[:] = [written[name] for name in value]
                else:
                    setattr(solver, field.name, written[value])

    def _of_file(self, name: str) -> str:
        path = self._bench.request.resolve(name)
        if os.path.isdir(path):  # Caffe reads it as an empty text
            empty = self._bench.target.schema.message("NetParameter")()
            return self._bench.write(self.of(Document(name, empty, spans_of("")), empty, ()), name)
        if not os.path.exists(path):
            return str(self._bench.new_path(".prototxt", standing_for=name))
        document = read_document(self._bench, self._report, name, "NetParameter")
        return self._bench.write(self.of(document, document.message, ()), name)

    def tool_resets_level(self, solver: Any) -> bool:
        """A tool that has --level sets the level to 0 when the flag is not given."""
        if not (solver.train_state.level or any(net.header.state.level for net in self._whole)):
            return False
        if not self._bench.target.tool:
            return False
        usage = self._bench.target.run(Command(self._bench.scratch, tool_args=("--help",)))
        return "-level (" in usage.log

    def culprit(self, document: Document, said: Said) -> Culprit:
        if "include rules or exclude rules" in said.words:
            for layer in (layer for net in self._whole for layer in net.layers):
                if layer.param.include and layer.param.exclude:
                    return layer.culprit("exclude")
        return solver_culprit(document, said)

    def nets(self, selected: list[list[str]], trains: bool) -> tuple[Net, ...]:
        nets = []
        for number, (first, *names) in enumerate(selected):
            whole = self._whole[int(first)]
            let_in = {int(name.partition(".")[2]) for name in names}
            layers = [whole.layers[index].edited() for index in sorted(let_in)]
            left_out = tuple(each for n, each in enumerate(whole.layers) if n not in let_in)
            for layer in layers:
                layer.param.ClearField("include")
                layer.param.ClearField("exclude")
            title = "the test net" if len(selected) <= 2 else f"test net #{number - 1}"
            title = title if number else "the training net" if trains else "the net"
            phase: Literal["TRAIN", "TEST"] = "TRAIN" if trains and not number else "TEST"
            nets.append(Net(title, whole.header, tuple(layers), whole.document, phase, left_out))
        return tuple(nets)
