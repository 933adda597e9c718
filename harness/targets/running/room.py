"""Tells a full temporary folder from a failure of Caffe's."""

import errno
import os
import resource
import tempfile
from pathlib import Path

from ...errors import CannotRun


def require_room(folder: Path) -> None:
    """For use after a failure: raises CannotRun if a write in the folder would fail now."""
    limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
    sizes = (path.lstat().st_size for path in folder.rglob("*")) if limited else ()
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            os.pwrite(probe.fileno(), b"\0", max(sizes, default=0))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise CannotRun(
                f"Cannot write in the temporary folder {folder.parent}: {error.strerror}. "
                "Make room there, lift any `ulimit -f`, or set TMPDIR to another folder."
            ) from None
