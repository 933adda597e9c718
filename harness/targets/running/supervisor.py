"""The controller's end of a supervisor process (target_side/supervisor.py)."""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

TARGET_SIDE = Path(__file__).parents[2] / "target_side"
_MARKER = b"caffe-faults:"


class SupervisorLost(Exception):
    """The supervisor ended or went silent."""

    def __init__(self, log: str, returncode: int | None, spoke: bool) -> None:
        super().__init__(log)
        self.log = log
        self.returncode = returncode  # None when it hung
        self.spoke = spoke  # whether it got as far as running our code


class Supervisor:
    def __init__(self, argv: list[str], env: dict[str, str], timeout: float) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._unread = b""
        self._spoke = False
        # In its own session, Ctrl-C reaches only the controller, which then closes the pipe.
        self._process = subprocess.Popen(
            argv,
            env=env,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            start_new_session=True,
        )
        self._receive(timeout)
        self._spoke = True
        self.greeting = self._receive(timeout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # reported below, with its log
            self._process.stdin.write(json.dumps(_as_latin1(request)).encode() + b"\n")
        return self._receive(timeout)

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        if self._process.stdin.closed:
            return
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2 if hasattr(self, "greeting") else 0)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process.stdout.close()
        self._log.close()

    def _receive(self, timeout: float) -> dict[str, Any]:
        try:
            return self._read_message(time.monotonic() + timeout)
        except BaseException:
            self.close()
            raise

    def _read_message(self, deadline: float) -> dict[str, Any]:
        assert self._process.stdout
        while True:
            *lines, partial = self._unread.split(b"\n")
            for index, line in enumerate(lines):
                if line.startswith(_MARKER):
                    self._unread = b"\n".join([*lines[index + 1 :], partial])
                    return dict(json.loads(line.removeprefix(_MARKER)))
            if time.monotonic() > deadline:
                raise self._lost(None)
            self._unread = partial[-65536:]
            if select.select([self._process.stdout], [], [], 0.2)[0]:
                chunk = self._process.stdout.read(65536)
                self._unread += chunk
                if chunk:
                    continue
                time.sleep(0.01)
            if not self.alive:
                raise self._lost(self._process.returncode)

    def _lost(self, returncode: int | None) -> SupervisorLost:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 65536))
        return SupervisorLost(self._log.read().decode(errors="replace"), returncode, self._spoke)


def _as_latin1(value: Any) -> Any:
    if isinstance(value, dict):
        return {_as_latin1(key): _as_latin1(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_latin1(item) for item in value]
    if isinstance(value, str | Path):
        return os.fsencode(value).decode("latin-1")
    return value
