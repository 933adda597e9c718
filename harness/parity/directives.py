"""The comments by which a net says how it is to be checked. docs/parity.md lists them."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..layers.record import Shape

_EXCUSE = re.compile(
    r"^# *(cpu-only|gpu-only|one-pass|fixed-shape|mixes-samples|not-derivative): *(\S.*)",
    re.MULTILINE,
)
# The values may go on over further comment lines, which hold only numbers and brackets.
_VALUES = re.compile(r"^# *values +([^\s:]+): *(.*(?:\n#[-+\d \t.,eE\[\]]*$)*)", re.MULTILINE)


@dataclass(frozen=True)
class Directives:
    excuses: dict[str, str] = field(default_factory=dict)  # such as {"cpu-only": its reason}
    values: dict[str, Any] = field(default_factory=dict)  # arrays, by input


def read_directives(path: Path, text: str, inputs: Mapping[str, Shape]) -> Directives:
    """Raises ValueError for values that cannot be read, or that fit none of the net's `inputs`."""
    values = {name: _array(path, name, given) for name, given in _VALUES.findall(text)}
    for name, array in values.items():
        if name not in inputs:
            raise ValueError(f"it gives values for {name}, which is not one of its inputs")
        if array.size != (room := math.prod(inputs[name])):
            raise ValueError(f"it gives {array.size} values for {name}, which holds {room}")
    return Directives({word: why.strip() for word, why in _EXCUSE.findall(text)}, values)


def _array(path: Path, name: str, written: str) -> Any:
    import numpy as np

    written = written.replace("\n#", " ").strip()
    try:
        if written.endswith(".npy"):
            return np.load(path.parent / written).astype("f")
        return np.array(json.loads(written), "f")
    except (OSError, EOFError, TypeError, ValueError) as error:
        raise ValueError(
            f"the values of {name} are neither a list of numbers nor a .npy file: {error}"
        ) from None
