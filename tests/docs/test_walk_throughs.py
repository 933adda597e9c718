"""The walk-throughs' commands give the output and the exit status that their pages show.

In a `console` block, a command follows `$ `. Below it is its standard output, and then
`[exit status N]` unless that is 0. An `sh` block needs root, a network or hardware, and is not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = {
    "my-job-crashed.md": "conda",
    "my-numbers-are-wrong.md": "conda",
    "i-maintain-a-fork.md": "source",
    "gpu-ci-and-jetson.md": "emulated-gpu",
}
# Its last digits depend on the processor. Whole numbers and versions must be as shown.
FRACTION = r"(?<![\w.])-?\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)(?!\.?\d)"


def steps(page):
    """Each command, with the output and the status that the page shows for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            output, _, status = shown.partition("[exit status ")
            yield command, output, int(status.strip("]\n") or 0)


def fits(shown, output):
    """`...` is any text. Spacing, the length of a rule and the value of a fraction are free."""

    def plain(text):
        return re.sub(r"\s+", "", re.sub(FRACTION, "#", re.sub("─+", "─", text)))

    pattern = ".*".join(re.escape(plain(part)) for part in shown.split("..."))
    return re.fullmatch(pattern, plain(output)) is not None


def typed(commands, folder):
    """Each command's output and status, from one shell that starts in the clone."""
    script = "".join(f"{command}\nprintf '\\0%d\\0' $?\n" for command in commands)
    env = {name: value for name, value in os.environ.items() if name != "CAFFE_ROOT"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    env |= {"TMPDIR": str(folder), "COLUMNS": "100"}
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=ROOT,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        timeout=1800,
    )
    parts = done.stdout.split("\0")
    return zip(parts[:-1:2], map(int, parts[1::2]), strict=True)


@pytest.mark.parametrize(("name", "build"), PAGES.items())
def test_a_walk_through_goes_as_its_page_shows(name, build, managed, tmp_path):
    managed(build)
    shown = list(steps((ROOT / "docs" / name).read_text()))
    assert shown
    seen = typed([command for command, _, _ in shown], tmp_path)
    wrong = [
        f"$ {command}\n{output}[exit status {status}]\nThe page shows:\n{text}[exit status {code}]"
        for (command, text, code), (output, status) in zip(shown, seen, strict=True)
        if status != code or not fits(text, output)
    ]
    assert not wrong, "\n\n".join(wrong)


@pytest.mark.parametrize(
    ("shown", "output", "expected"),
    [
        ("a ...\n  loss 0.25", "a b\nc loss -1e-03\n", True),
        ("record 12", "record 13", False),
        ("loss 0.25", "loss nan", False),
        ("OpenCV 4.3.0", "OpenCV 4.4.0", False),
        ("", "a surprise", False),
        ("... first ... second", "second first", False),
    ],
)
def test_only_what_varies_may_differ(shown, output, expected):
    assert fits(shown, output) == expected
