"""Whether this is a container."""

import os
from collections.abc import Mapping
from pathlib import Path

from .files import ROOT

_MARKERS = {".dockerenv": "Docker", "run/.containerenv": "Podman"}

SCOPE = (
    "These results describe the container's image, not the host: "
    "the host's own Caffe, OpenCV and cuDNN are invisible from inside."
)


def container_kind(root: Path = ROOT, environ: Mapping[str, str] = os.environ) -> str | None:
    """What runs this container, or None outside one."""
    if "KUBERNETES_SERVICE_HOST" in environ:
        return "Kubernetes"
    if "APPTAINER_CONTAINER" in environ or "SINGULARITY_CONTAINER" in environ:
        return "Apptainer"
    marked = (kind for marker, kind in _MARKERS.items() if os.path.exists(root / marker))
    # systemd's convention, which our own image follows too.
    return next(marked, environ.get("container") or None)
