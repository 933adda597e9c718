"""How much input `diagnose` takes. docs/diagnose.md states the same figures."""

LOG_BYTES = 16 << 30  # after decompression
LINE_BYTES = 16 << 20
STATUS_FILE_BYTES = 256 << 20

# Beyond these, input is not refused but read in part.
WHOLE_LOG_BYTES = 8 << 20
LINE_CHARACTERS = 2000
MESSAGE_CHARACTERS = 30_000  # of a run's own line, which is glog's limit too
PREFIXES = 12  # quote marks, timestamps and the like before one line
ERRORS_PER_RUN = 20
FAILED_RUNS = 20


def size(count: int) -> str:
    return f"{count >> 30} GiB" if count >= 1 << 30 else f"{count >> 20} MiB"
