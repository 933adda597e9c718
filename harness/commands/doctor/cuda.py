"""The driver, CUDA runtime and cuDNN that the target loads, and whether they go together."""

from ...catalogue.loading import load_catalogue
from ...finding import Culprit, Finding
from ...machine.cuda import Version, dotted, mismatches
from ...targets.cuda import LoadedCuda
from ...targets.running.run import Run
from ...targets.target import Target
from .examination import Examination, as_catalogued


def examine(target: Target) -> Examination:
    loaded = target.cuda
    broken = mismatches(loaded.stack, list(loaded.paths.values()))
    findings = [as_catalogued(*each) for each in broken.items()]
    if not (target.gpu.evidence or target.gpu.cpu_only_build):
        already = {finding.fault for finding in findings}
        findings += [f for f in recognise(target.probe("gpu()")) if f.fault not in already]
    return Examination(_facts(loaded), findings)


def recognise(failed_forward_pass: Run) -> list[Finding]:
    """The catalogue's faults of the GPU set-up that end in this way."""
    run = failed_forward_pass
    return [
        Finding(
            fault=fault.id,
            culprit=Culprit(component="the first GPU forward pass"),
            cause=fault.cause,
            fix=fault.fix,
            evidence=[run.ending],
            inferred=True,
        )
        for fault in load_catalogue().faults
        if fault.family == "gpu-set-up"
        and any(symptom.matches(run.errors, run.signal, run.log) for symptom in fault.symptoms)
    ]


def _facts(loaded: LoadedCuda) -> dict[str, str]:
    if loaded.failure:
        return {"CUDA": f"its libraries could not be asked ({loaded.failure})"}
    if not loaded.paths:
        return {}
    stack = loaded.stack
    described = {
        "Driver": ("driver", f"{_shown(stack.driver)}, up to CUDA {_shown(stack.driver_cuda)}"),
        "CUDA runtime": ("runtime", _shown(stack.runtime)),
        "cuDNN": ("cudnn", f"{_shown(stack.cudnn)}, built for CUDA {_shown(stack.cudnn_cuda)}"),
    }
    facts = {
        label: f"{text} ({loaded.paths[name]})" if name in loaded.paths else "no library is loaded"
        for label, (name, text) in described.items()
    }
    for number, device in enumerate(loaded.devices):
        memory = f"{device.memory / 2**30:.1f} GiB"
        facts[f"GPU {number}"] = f"compute capability {dotted(device.capability)}, {memory}"
    return facts


def _shown(version: Version | None) -> str:
    return dotted(version) if version else "unknown"
