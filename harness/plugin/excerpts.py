"""What a failed test shows of its run."""

import re
from collections.abc import Iterator, Sequence

_LOG_LINES, _LOG_CHARACTERS = 12, 1 << 20
# What crash handlers and reading threads print would push the lines that matter out of sight.
_NOISE = re.compile(
    r'\s*($|@|PC: @|\*\*\* |Current thread 0x|Extension modules: |File ".*/target_side/'
    r"|.*] Restarting data prefetching)"
)
_ABORTING = re.compile(r"(gsignal|raise|abort|pthread_kill)$|google::(Log|logging_fail)")


def run_excerpt(log: str | None, stack: Sequence[str], folder: object) -> Iterator[str]:
    if lines := [
        line for line in (log or "")[-_LOG_CHARACTERS:].splitlines() if not _NOISE.match(line)
    ]:
        yield "The log ends:"
        yield from (f"  {line[:200]}" for line in lines[-_LOG_LINES:])
    if frames := [frame for frame in stack if not _ABORTING.match(frame)]:
        yield "Native stack: " + " < ".join(frames[:8])
    if folder:
        yield f"Its folder: {folder}"
