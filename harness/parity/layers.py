"""Turns a folder of tiny nets into a check. docs/parity.md says how to write one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..catalogue import needs
from ..catalogue.experiment.job import Job
from ..catalogue.fault import Check
from ..layers import named
from . import coverage, invariants
from .comparison import are_numbers, expect_as_on_cpu, record_all
from .directives import Directives, read_directives
from .engines import with_caffe_engine
from .observation import Observation, Subject, observe
from .shapes import input_shapes

_PLACES_PER_BLOB = 24
_DISCRETE = ("label", "flag", "zero_one", "offsets_in_map")
_TABLES = ("rois", "priors", "boxes", "detections", "box_table", "im_info")


def layer_parity(id: str, folder: Path, *, skip_unsupported: bool = False) -> Check:
    """A check with one variant for each prototxt in `folder`.

    A layer type or field that the target lacks fails its net, unless `skip_unsupported`.
    """
    check = Check(id=id, title="Layers agree with finite differences, and the GPU with the CPU")
    paths = sorted(Path(folder).glob("*.prototxt"))
    if not paths:
        raise ValueError(f"{folder} holds no .prototxt")
    for path in paths:
        coverage.cover_net(path)
        arguments = {"path": path, "skip_unsupported": skip_unsupported}
        check.case(variant=path.stem, arguments=arguments)(_check_net)
    return check


def _check_net(job: Job, path: Path, skip_unsupported: bool) -> None:
    net, directives = _read(job, path, skip_unsupported)
    excuses = directives.excuses
    for layer in net.layer:
        job.cover(layer.type, "none")  # what stands if it skips or dies
    if (other := "cpu-only" if job.device == "gpu" else "gpu-only") in excuses:
        job.skip(excuses[other])
    accumulates = needs.field("SolverParameter.iter_size").met(job.target)
    subject = subject_of(
        net, directives, path, 2 if accumulates and "one-pass" not in excuses else 1
    )
    engines = {"the GPU": subject}
    if job.target.cudnn and (plain := with_caffe_engine(net)) != net:
        engines = {"the CAFFE engine": replace(subject, net=plain), "cuDNN": subject}
    without_cudnn = next(iter(engines.values()))

    cpu = None
    if job.device == "gpu" and "gpu-only" not in excuses:
        cpu = observe(job, without_cudnn, "cpu")
    if not cpu or cpu.is_stub:
        _check_alone(job, without_cudnn, path, "not-derivative" not in excuses)
        if not subject.backward and not skip_unsupported:
            job.note(f"{path.name} has no force_backward, so no gradient was checked")
        return
    job.finished(cpu.run)
    for engine, each in engines.items():
        gpu = _observe(job, each, "gpu", reuse=True)
        _cover(job, subject, gpu)
        if each is without_cudnn:
            record_all(job, gpu.numbers)
        expect_as_on_cpu(job, gpu.numbers, cpu.numbers, engine)
        _expect_invariants(job, subject, gpu)


def _check_alone(job: Job, subject: Subject, path: Path, has_derivative: bool) -> None:
    """With no other device to compare with."""
    seen = _observe(job, subject, job.device, places=_PLACES_PER_BLOB * has_derivative, reuse=True)
    _cover(job, subject, seen)
    _expect_something_computed(job, path, seen)
    record_all(job, seen.numbers)
    _expect_invariants(job, subject, seen)


def _read(job: Job, path: Path, skip_unsupported: bool) -> tuple[Any, Directives]:
    """The net, as the target's own schema reads it."""
    from google.protobuf import text_format

    net, text = job.target.schema.message("NetParameter")(), path.read_text(errors="replace")
    try:
        text_format.Parse(text, net)
    except text_format.ParseError as error:
        if skip_unsupported:
            problem = str(error).split(" : ")[-1].rpartition("': ")[2]
            job.skip(f"needs a newer caffe.proto: {problem}")
        job.expect(False, f"{path}:{error}")
    if skip_unsupported:
        job.require(*(needs.layer(layer.type) for layer in net.layer))
    try:
        return net, read_directives(path, text, input_shapes(net))
    except ValueError as error:
        job.expect(False, f"{path}: {error}")
        raise


def subject_of(net: Any, directives: Directives, path: Path, passes: int) -> Subject:
    backward = net.force_backward or any(layer.loss_weight for layer in net.layer)
    frozen = [
        layer.name for layer in net.layer if layer.param and not any(p.lr_mult for p in layer.param)
    ]
    inputs = [*net.input, *(t for x in net.layer if named(x.type).role == "input" for t in x.top)]
    real = [name for name in inputs if not name.startswith((*_DISCRETE, *_TABLES))]
    return Subject(
        net,
        differentiated=real if net.force_backward else [],
        learning=[layer.name for layer in net.layer if layer.name not in frozen],
        frozen=frozen,
        positive=frozen,
        backward=backward,
        passes=passes if backward else 0,
        given=directives.values,
        folder=path.parent,
        reshapes="fixed-shape" not in directives.excuses,
    )


def _observe(job: Job, subject: Subject, device: str, **depth: Any) -> Observation:
    seen = observe(job, subject, device, **depth)
    if seen.is_stub and device == "cpu":
        job.skip(f"a layer of it has no CPU code ({seen.run.ending})")
    if not seen.complete:
        job.expect("twin" not in seen.run.values, seen.death)
        job.finished(seen.run)
    return seen


def _expect_invariants(job: Job, subject: Subject, seen: Observation) -> None:
    written = [top for layer in subject.net.layer if layer.bottom for top in layer.top]
    invariants.expect_inputs_left_alone(job, seen, in_place=written)
    job.expect(seen.run["repeatable"], "its outputs differ from one new net to the next")
    invariants.expect_slopes(job, seen, seen.probes)
    job.expect(not seen.probes or any(seen.probes.values()), "no gradient could be compared")
    if seen.run["steady"]:
        invariants.expect_accumulation(job, seen, weights=subject.passes > 1)
    invariants.expect_the_same_rearranged(job, seen)
    invariants.expect_no_memory(job, seen)


def _cover(job: Job, subject: Subject, seen: Observation) -> None:
    """A layer's gradient is checked if one that was checked came through it."""
    slopes = [name for name, probes in seen.probes.items() if probes]
    for layer in subject.net.layer:
        through = any(name in seen.run["reached"] for name in layer.bottom)
        own = any(name.startswith(f"{layer.name}[") for name in slopes)
        if all(map(are_numbers, seen.numbers.values())):
            job.cover(layer.type, "gradient" if slopes and (through or own) else "forward")


def _expect_something_computed(job: Job, path: Path, seen: Observation) -> None:
    """Zeros would agree with their finite differences, and with any device."""
    job.expect(seen.arrays["output"], f"{path.name} has no output")
    for name, values in seen.arrays["output"].items():
        job.expect(values.any(), f"output {name} is all zeros")
