"""Measures the catalogue's speed. Run it on an idle machine."""

import statistics
import subprocess
import sys
import time
from collections import Counter

from timing import children_cpu_seconds

from caffe_faults.catalogue.experiment.outcome import perform
from caffe_faults.catalogue.experiment.trial import scratch_job
from caffe_faults.catalogue.loading import load_catalogue
from caffe_faults.nets.layers import inputs, layer
from caffe_faults.targets.request import TargetOptions, TargetRequest
from caffe_faults.targets.target import Target, open_target

FIELD_REPORTS = (
    "crop-too-small or detectnet or oom-kill or label-out-of-range or solver-has-no-update "
    "or snapshot-disk-full"
)
TARGET_SECONDS = {"emulated-gpu": 45, "conda": 25}
FORWARD = "caffe.Net('net.prototxt', caffe.TEST).forward()"
BARE_FORK = """
import os, sys, time
import caffe
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
for _ in range(int(sys.argv[1])):
    began = time.time()
    if os.fork() == 0:
        exec(open("run.py").read(), {})
        os._exit(0)
    assert os.wait()[1] == 0
    print(time.time() - began)
"""


def conda(cold: bool = False) -> Target:
    return open_target(TargetRequest("conda", "conda"), TargetOptions(cold=cold))


def timed(build: str, *arguments: str) -> str:
    """The median of three whole commands, start-up included."""
    command = [sys.executable, "-m", "caffe_faults"]
    subprocess.run([*command, "build", build], check=True, stdout=subprocess.DEVNULL)
    command += ["run", "--caffe", build, *arguments]
    times = []
    for _ in range(3):
        began, cpu = time.monotonic(), children_cpu_seconds()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append((time.monotonic() - began, children_cpu_seconds() - cpu))
    return "{:.1f} s, {:.1f} CPU-s".format(*sorted(times)[1])


def profile(cold: bool) -> tuple[Counter[str], Counter[str]]:
    """Seconds and counts by kind of work, over every CPU form."""
    seconds: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    entries = load_catalogue().entries.values()
    with conda(cold) as target:
        for form in (form for entry in entries for form in entry.forms if "cpu" in form.devices):
            began = time.monotonic()
            with scratch_job(target, "cpu") as job:
                perform(form, job)
            seconds["controller"] += time.monotonic() - began
            for command, run in zip(job.commands, job.runs, strict=True):
                kind = "pycaffe" if command.script else "tool"
                seconds[kind] += run.seconds
                seconds["controller"] -= run.seconds
                counts[kind] += 1
    return seconds, counts


def one_run(repeats: int = 200) -> tuple[float, float]:
    """Median seconds for one script: through the harness, and in a bare fork."""
    with conda() as target, scratch_job(target, "cpu") as job:
        job.net(inputs(data=(1, 3, 8, 8)), layer("out", "ReLU", "data"))
        job.python(FORWARD)
        ours = []
        for _ in range(repeats):
            began = time.monotonic()
            job.run(script="run.py")
            ours.append(time.monotonic() - began)
        command = [str(target.python), "-c", BARE_FORK, str(repeats)]
        bare = subprocess.check_output(command, cwd=job.folder, env=target.runner.env)
    return statistics.median(ours), statistics.median(map(float, bare.split()))


def main() -> None:
    for build, most in TARGET_SECONDS.items():
        print(f"Catalogue on {build}, 2 workers: {timed(build, '-n2')} (< {most} s)", flush=True)
    ours, bare = one_run()
    print(
        f"One run: {ours * 1e3:.1f} ms; bare fork {bare * 1e3:.1f} ms; {ours / bare:.2f}x (<= 2x)"
    )
    print(f"Field reports: {timed('conda', '-k', FIELD_REPORTS)} (< 15 s)")
    (warm, counts), (cold, _) = profile(cold=False), profile(cold=True)
    print(
        f"{counts['pycaffe']} pycaffe runs: {warm['pycaffe']:.1f} s; "
        f"--cold {cold['pycaffe']:.1f} s; {cold['pycaffe'] / warm['pycaffe']:.1f}x (>= 4x)"
    )
    print(f"{counts['tool']} tool runs: {warm['tool']:.1f} s")
    print(f"Controller (inputs, probes and checks): {warm['controller']:.1f} s")


if __name__ == "__main__":
    main()
