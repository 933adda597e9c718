"""The case that tries one family of generated nets, and shrinks the first that fails."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain, count, islice, tee

from google.protobuf import text_format

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ...catalogue.experiment.trial import scratch_job
from ...catalogue.fault import Fault
from ...catalogue.loading import load_catalogue
from ...catalogue.recognition import faults_met
from ...layers.draws import Decks, Draw, Invalid, simpler
from ...targets.target import Target
from ..engines import with_caffe_engine
from .batches import Prepared, failures, prepare, write_reproducer
from .forms import FORMS
from .generating import FAMILIES, Family, generate
from .nets import DrawnNet, Unsupported

_BATCH = 200
_DRAWS_PER_NET = 30  # before a family is given up as one that the target cannot run
_SHRINKING_ROUNDS = 20
_CANDIDATES_PER_ROUND = 40


@cache
def _known_faults() -> list[Fault]:
    return [fault for fault in load_catalogue().faults if fault.condition]


def _prepared(target: Target, family: Family, draw: Draw) -> Prepared | Exception:
    try:
        return prepare(generate(family, draw), draw.choices, target)
    except (Invalid, Unsupported) as error:
        return error.with_traceback(None)


@lru_cache(maxsize=2)
def _drawn(target: Target, family: Family, seed: str) -> Iterator[Prepared | Exception]:
    """Each device takes a copy of this, so that the right answers are computed once."""
    decks: Decks = {}
    draws = (Draw(f"{seed} {number}", decks=decks) for number in count())
    return tee(_prepared(target, family, draw) for draw in draws)[0]


class _Search:
    def __init__(self, job: Job, family: Family) -> None:
        self.job, self.family = job, family
        self.lacking: str | None = None
        self.judged = 0

    def engines(self, drawn: Prepared | Exception) -> list[Prepared]:
        """One for each engine, but none that has no right answer, or a known fault."""
        if isinstance(drawn, Exception):
            self.lacking = str(drawn) or self.lacking
            return []
        engines = [drawn]
        if self.job.target.cudnn and (plain := with_caffe_engine(drawn.message)) != drawn.message:
            engines = [replace(drawn, message=plain)]
            if self.job.device == "gpu":  # on the CPU, cuDNN's layers run Caffe's own code
                engines.append(drawn)
        return [each for each in engines if not self._meets_a_known_fault(each)]

    def _meets_a_known_fault(self, each: Prepared) -> bool:
        scenes = each.scenes(self.job.device, bool(self.job.target.cudnn))
        return any(any(faults_met(_known_faults(), scene)) for scene in scenes)

    def nets(self, seed: str, wanted: int) -> Iterator[Prepared]:
        drawn = copy(_drawn(self.job.target, self.family, seed))
        found = map(self.engines, islice(drawn, wanted * _DRAWS_PER_NET))
        return chain.from_iterable(islice(filter(None, found), wanted))

    def failures(
        self, batch: list[Prepared], most: int | None = None
    ) -> list[tuple[Prepared, str]]:
        with scratch_job(self.job.target, self.job.device) as scratch:
            found = list(islice(failures(scratch, batch), most))
            self.job.runs[:] = scratch.runs[-1:]
            self.judged += scratch.configurations
            return found

    def shrunk(self, failed: Prepared, how: str) -> tuple[Prepared, str]:
        tried = {failed.choices}
        for _ in range(_SHRINKING_ROUNDS):
            fresh = (each for each in simpler(failed.choices) if each not in tried)
            candidates = []
            for choices in fresh:
                tried.add(choices)
                engines = self.engines(
                    _prepared(self.job.target, self.family, Draw(replayed=choices))
                )
                candidates += [each for each in engines if _size(each) < _size(failed)]
                if len(candidates) >= _CANDIDATES_PER_ROUND:
                    break
            if not candidates:
                break
            [(failed, how)] = self.failures(sorted(candidates, key=_size), 1) or [(failed, how)]
        return failed, how


def _size(each: Prepared) -> tuple[int, ...]:
    net = each.net
    extras = sum(map(bool, (net.before, net.reloads, net.accumulates)))
    extras += (net.form != DrawnNet.form) + (net.asks != DrawnNet.asks)
    settings = sum(len(layer.setup.settings) for layer in net.layers) + len(net.solver or ())
    elements = sum(values.size for values in each.values.values())
    return len(net.layers), extras + settings, elements, sum(each.choices)


def check(job: Job, name: str) -> None:
    options, (family, share) = job.target.options, FAMILIES[name]
    wanted = -(-options.generated * share // sum(share for _, share in FAMILIES.values()))
    search = _Search(job, family)
    nets = search.nets(f"{options.seed} {name}", wanted)
    while batch := list(islice(nets, _BATCH)):
        if found := search.failures(batch):
            # Where a baseline accepts this failure, it still sees another net begin to fail.
            job.record("failing nets", [any(x is each for x, _ in found) for each in batch])
            _fail(job, *(found[0] if job.runs[-1].timed_out else search.shrunk(*found[0])))
    job.checks = job.configurations = search.judged
    if not search.judged:
        job.skip(f"this Caffe has no {name} as it is defined here (it lacks {search.lacking})")


def _fail(job: Job, failed: Prepared, how: str) -> None:
    stub = "Not Implemented" in how and job.device == "cpu"
    job.runs.clear()
    write_reproducer(job, failed)
    if stub and job.runs[-1].record.type_without_cpu_code:
        job.finished(job.runs[-1])
    net, options = failed.net, job.target.options
    method = None if how.startswith("Caffe") else "Backward" if "gradient" in how else "Forward"
    for layer in net.layers:
        job.blame(layer.definition.type, method)
    if net.solver:
        job.blame(f"{net.solver['type']}Solver", "ComputeUpdateValue")
    names = {layer.name for layer in net.layers}
    layers = (layer for layer in failed.message.layer if layer.name in names)
    one_line = partial(text_format.MessageToString, as_one_line=True)
    is_rewritten = FORMS[net.form](failed.message) != failed.message
    lines = [
        *(f"layer {{ {one_line(layer)} }}" for layer in layers),
        *([f"solver: {one_line(failed.solver)}"] if net.solver else []),
        f"{net.regime} inputs in phase {net.phase}: {_shapes(net)}"
        + (f", after a pass on {_shapes(net.before)}" if net.before else ""),
        *([f"The prototxt has {net.form}."] if is_rewritten else []),
        *([f"Gradients are asked for by {net.asks}."] if net.asks != DrawnNet.asks else []),
        *([f"The weights are reloaded: {net.reloads}."] if net.reloads else []),
        f"Found with --seed {options.seed} --generate {options.generated}. --artifacts keeps it.",
        how,
    ]
    raise WrongResult("\n".join(lines))


def _shapes(net: DrawnNet) -> str:
    return ", ".join(
        f"{name} {'x'.join(map(str, blob.shape)) or 'with no axes'}"
        for name, blob in net.inputs.items()
    )
