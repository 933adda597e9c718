"""What `trace` is asked, beyond the job itself."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class InputFile:
    blob: str | None  # None for the net's first input
    path: Path


@dataclass(frozen=True, kw_only=True)
class TraceRequest:
    inputs: tuple[InputFile, ...] = ()
    mean: tuple[float, ...] = ()  # taken from a picture's channels, before `scale`
    scale: float = 1.0
    seed: int = 0  # of the inputs and weights that nothing gives
    batch: int | None = None  # the most samples to compare on
    rtol: float = 1e-4
    atol: float | None = None  # None suits it to each blob
    save: Path | None = None
    time: bool = False
