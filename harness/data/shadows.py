"""Stand-ins for the user's databases, which Caffe writes to even when it only reads them."""

import os
import shutil
from pathlib import Path


def is_lmdb(path: Path) -> bool:
    return os.path.isfile(path / "data.mdb")


def is_leveldb(path: Path) -> bool:
    return os.path.isfile(path / "CURRENT")


def make_shadow(database: Path, shadow: Path) -> None:
    """Links to the bulk that is only ever read, and copies of the rest."""
    shadow.mkdir()
    if is_lmdb(database):
        (shadow / "data.mdb").symlink_to(database.absolute() / "data.mdb")
    if not is_leveldb(database):
        return
    files = [path for path in database.absolute().iterdir() if path.is_file()]
    numbered = {path: int(path.stem) for path in files if path.stem.isdecimal()}
    # Recovery writes tables with numbers above its oldest log's, and would do so through a link.
    oldest_log = min((n for path, n in numbered.items() if path.suffix == ".log"), default=0)
    for path in files:
        if path.suffix in (".ldb", ".sst") and numbered.get(path, oldest_log) < oldest_log:
            (shadow / path.name).symlink_to(path)
        elif path in numbered or path.name.startswith(("CURRENT", "MANIFEST-")):
            shutil.copyfile(path, shadow / path.name)


def refuses_writing(database: Path) -> bool:
    """Whether Caffe would be denied its lock file there."""
    if is_lmdb(database) and os.statvfs(database).f_flag & os.ST_RDONLY:
        return False  # LMDB does without one on a read-only file system
    lock = database / "lock.mdb"
    return not os.access(lock if os.path.exists(lock) else database, os.W_OK)
