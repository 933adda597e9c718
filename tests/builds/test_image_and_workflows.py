"""Lints the Dockerfile and the workflows, the one that the docs give to forks included."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from caffe_faults.builds.conda_forge import ensure_package

PROJECT = Path(__file__).parents[2]
DOCKERFILE = (PROJECT / "Dockerfile").read_text()
FIRST_ON_NODE_24 = {"checkout": 5, "cache": 5, "upload-artifact": 6}


def complaints(*command, stdin=None):
    done = subprocess.run(command, cwd=PROJECT, input=stdin, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else None


def test_the_dockerfile():
    assert not complaints(Path(sysconfig.get_path("scripts"), "hadolint"), "Dockerfile")


def test_every_stage_takes_the_steps_that_ci_builds():
    stages = DOCKERFILE.split("\nFROM ")[-3:]
    steps = [re.findall(r"^(?!ARG|#|\$|COPY --from)\S.*", stage, re.MULTILINE) for stage in stages]
    jetson, desktop, cpu = steps
    assert jetson == desktop == cpu and any(step.startswith("RUN ") for step in cpu)


def test_what_is_copied_before_compiling_is_enough_for_the_recipe(tmp_path):
    for part in set(re.findall(r"(?<= )harness/\S+", DOCKERFILE)):
        (tmp_path / part).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / part).symlink_to(PROJECT / part)
    builds = set(re.findall(r"^ARG BUILD=(.+)", DOCKERFILE, re.MULTILINE))
    assert builds
    script = f"""
from harness.builds import managed
for name in {builds}:
    __import__("harness.builds." + managed._MAKERS[name][0])
"""
    subprocess.run([sys.executable, "-BS", "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("stages", [["cpu"], ["desktop"], ["micromamba", "jetson"]], ids=str)
def test_the_classic_builder_is_given_no_other_stage(tmp_path, stages):
    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\ncat\n')
    (tmp_path / "docker").chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    command = [PROJECT / "docker/build.sh", stages[-1], "-t", "a"]
    given = subprocess.check_output(command, env=env, text=True)
    assert given.startswith("build --file - -t a .\n")
    assert re.findall(r"^FROM .* AS (.+)", given, re.MULTILINE) == stages
    assert "\nARG CPU_BASE=" in given and given.count("\nCMD ") == 1


def test_the_docs_make_the_reports_folder_before_docker_makes_it_as_root():
    examples = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/docker.md").read_text(), re.DOTALL)
    mounting = [example for example in examples if ":/reports" in example]
    assert mounting
    for example in mounting:
        assert re.search(r"mkdir -p reports\n.*--user .*:/reports", example, re.DOTALL)


@pytest.mark.parametrize("source", [".github/workflows/ci.yml", "docs/ci.md"])
def test_a_workflow(source):
    text = (PROJECT / source).read_text()
    if source.endswith(".md"):
        (text,) = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    actionlint = ensure_package("actionlint", offline=False) / "bin" / "actionlint"
    assert not complaints(actionlint, "-config-file=.github/actionlint.yaml", "-", stdin=text)
    for action, version in re.findall(r"uses: actions/(.+)@v(\d+)", text):
        assert int(version) >= FIRST_ON_NODE_24[action]
