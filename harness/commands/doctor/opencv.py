"""Two OpenCV cores in one process."""

from pathlib import Path

from ...finding import Culprit, Finding
from ...observed.installation import TwoOpenCvs
from ...targets.old_cv2 import given_old_cv2
from ...targets.opencv import cores, is_old_core
from ...targets.target import Target
from .examination import Examination, as_catalogued


def examine(target: Target) -> Examination:
    """With --old-cv2, that module is examined in place of the target's own."""
    if old := given_old_cv2(target):
        cv2, loaded = f"2.4, from --old-cv2 {old.module}", cores(old.libraries)
    else:
        run = target.probe("opencv()")
        cv2 = run["version"] if run.ok else f"does not import ({run.ending})"
        loaded = cores(run.values.get("libraries", target.libraries))
    listed = ", ".join(map(str, loaded)) or "none as a shared library"
    examination = Examination({"cv2": cv2, "OpenCV cores": listed})
    if len(loaded) > 1:
        examination.findings.append(_two_cores(loaded, cores(target.libraries)))
    return examination


def _two_cores(loaded: list[Path], caffes: list[Path]) -> Finding:
    seen = TwoOpenCvs(tuple(map(is_old_core, loaded)), tuple(map(is_old_core, caffes)))
    account = Finding(
        culprit=Culprit(component=" and ".join(core.name for core in loaded)),
        cause="Caffe and cv2 load different OpenCV cores into one process, "
        "so calls meant for one can land in the other.",
        fix="Use one OpenCV for both, or the statically linked opencv-python wheel.",
        evidence=list(map(str, loaded)),
        # Versions 3 and 4 have been seen to work together; 2.4 with a later one has not.
        advice=len(set(seen.loaded)) == 1,
    )
    return as_catalogued(seen, account)
