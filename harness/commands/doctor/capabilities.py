"""Versions, and what the target can do."""

from ...catalogue import needs
from ...targets.target import Target
from .examination import Examination

_FEATURES = {
    "Python layers": needs.python_layers,
    "OpenCV": needs.opencv,
    "LMDB": needs.lmdb,
    "LevelDB": needs.leveldb,
    "HDF5": needs.hdf5,
    "apply_update": needs.call("Solver.apply_update"),
    "set_random_seed": needs.call("caffe.set_random_seed"),
}


def examine(target: Target) -> Examination:
    about, gpu = target.describe(), target.gpu
    has = [name for name, need in _FEATURES.items() if need.met(target)]
    kind = "emulated, not physical" if gpu.evidence == "emulated-gpu" else "physical"
    return Examination(
        {
            "Caffe": about["version"] or "(no version string)",
            "Library": about["library"],
            "Tool": about["tool"] or "none that uses this library",
            **({"Toolchain": target.toolchain} if target.toolchain else {}),
            "Python": f"{target.python_version} on {target.machine}, {target.python}",
            "numpy": about["numpy_version"],
            "Layer types": str(len(target.layer_types)),
            "Has": ", ".join(has) or "-",
            "Lacks": ", ".join(name for name in _FEATURES if name not in has) or "-",
            "GPU": gpu.reason or f"{gpu.count} ({kind})",
        }
    )
