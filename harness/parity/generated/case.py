"""The case that tries one family of generated nets, and shrinks the first that fails."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, count, islice

from google.protobuf import text_format

from ...catalogue.experiment.job import Job
from ...catalogue.experiment.signals import WrongResult
from ...catalogue.experiment.trial import scratch_job
from ...catalogue.fault import Fault
from ...catalogue.loading import load_catalogue
from ...catalogue.recognition import faults_met
from ...layers.draws import Draw, Invalid, simpler
from ..engines import with_caffe_engine
from .batches import Prepared, first_failure, prepare, write_reproducer
from .generating import FAMILIES, Family, generate
from .nets import DrawnNet, Unsupported

_BATCH = 200
_DRAWS_PER_NET = 30  # before a family is given up as one that the target cannot run
_SHRINKING_ROUNDS = 20
_CANDIDATES_PER_ROUND = 40


@cache
def _known_faults() -> list[Fault]:
    return [fault for fault in load_catalogue().faults if fault.condition]


class _Search:
    def __init__(self, job: Job, family: Family) -> None:
        self.job, self.family = job, family
        self.lacking: str | None = None
        self.judged = 0

    def prepared(self, draw: Draw) -> list[Prepared]:
        """One for each engine, but none that has no right answer, or a known fault."""
        target = self.job.target
        try:
            drawn = prepare(generate(self.family, draw), draw.choices, target)
        except Invalid:
            return []
        except Unsupported as lacking:
            self.lacking = str(lacking)
            return []
        engines = [drawn]
        if target.cudnn and (plain := with_caffe_engine(drawn.message)) != drawn.message:
            engines = [replace(drawn, message=plain)]
            if self.job.device == "gpu":  # on the CPU, cuDNN's layers run Caffe's own code
                engines.append(drawn)
        return [each for each in engines if not self._meets_a_known_fault(each)]

    def _meets_a_known_fault(self, each: Prepared) -> bool:
        scenes = each.scenes(self.job.device, bool(self.job.target.cudnn))
        return any(any(faults_met(_known_faults(), scene)) for scene in scenes)

    def nets(self, seed: str, wanted: int) -> Iterator[Prepared]:
        draws = (Draw(f"{seed} {number}") for number in count())
        found = map(self.prepared, islice(draws, wanted * _DRAWS_PER_NET))
        return chain.from_iterable(islice(filter(None, found), wanted))

    def first_failure(self, batch: list[Prepared]) -> tuple[Prepared, str] | None:
        with scratch_job(self.job.target, self.job.device) as scratch:
            found = first_failure(scratch, batch)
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
                engines = self.prepared(Draw(replayed=choices))
                candidates += [each for each in engines if _size(each) < _size(failed)]
                if len(candidates) >= _CANDIDATES_PER_ROUND:
                    break
            if not candidates:
                break
            failed, how = self.first_failure(sorted(candidates, key=_size)) or (failed, how)
        return failed, how


def _size(each: Prepared) -> tuple[int, ...]:
    net = each.net
    extras = sum(map(bool, (net.before, net.reloads, net.accumulates)))
    settings = sum(len(layer.setup.settings) for layer in net.layers) + len(net.solver or ())
    elements = sum(values.size for values in each.values.values())
    return len(net.layers), extras + settings, elements, sum(each.choices)


def check(job: Job, name: str) -> None:
    options, (family, share) = job.target.options, FAMILIES[name]
    wanted = -(-options.generated * share // sum(share for _, share in FAMILIES.values()))
    search = _Search(job, family)
    nets = search.nets(f"{options.seed} {name}", wanted)
    while batch := list(islice(nets, _BATCH)):
        if failure := search.first_failure(batch):
            _fail(job, *(failure if job.runs[-1].timed_out else search.shrunk(*failure)))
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
    names = {layer.name for layer in net.layers}
    layers = (layer for layer in failed.message.layer if layer.name in names)
    one_line = partial(text_format.MessageToString, as_one_line=True)
    lines = [
        *(f"layer {{ {one_line(layer)} }}" for layer in layers),
        *([f"solver: {one_line(failed.solver)}"] if net.solver else []),
        f"{net.regime} inputs in phase {net.phase}: {_shapes(net)}"
        + (f", after a pass on {_shapes(net.before)}" if net.before else ""),
        f"Found with --seed {options.seed} --generate {options.generated}. --artifacts keeps it.",
        how,
    ]
    raise WrongResult("\n".join(lines))


def _shapes(net: DrawnNet) -> str:
    return ", ".join(
        f"{name} {'x'.join(map(str, blob.shape))}" for name, blob in net.inputs.items()
    )
