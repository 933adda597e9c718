"""What is wrong with an installation, whatever job it is given."""

from dataclasses import dataclass
from typing import Literal

from ..machine.cuda import CudaMismatch as CudaMismatch

Lack = Literal["module", "library", "symbol", "entry point"]


@dataclass(frozen=True)
class FailedImport:
    """`import caffe` fails for the lack of something."""

    lacks: Lack
    name: str  # empty for an entry point


@dataclass(frozen=True)
class BuildTrouble:
    """A cause of an error in building, loading or importing, other than a FailedImport's."""

    kind: str  # the `kind`, or else the `name`, of a cause in diagnosis/messages, or empty
    library: str  # as diagnosis/libraries.py names the one that the error is about, or empty


@dataclass(frozen=True)
class TwoOpenCvs:
    """Each core library is given by whether it is OpenCV 2.4's."""

    loaded: tuple[bool, ...]  # by Caffe and cv2 together
    caffes: tuple[bool, ...]  # by Caffe alone


@dataclass(frozen=True)
class UnsavedJob:
    """A DIGITS job's folder holds neither its status nor a log."""
