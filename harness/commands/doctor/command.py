"""`caffe-faults doctor`."""

import argparse
from collections.abc import Iterator
from typing import Any

from ...catalogue.experiment.trial import scratch_job
from ...catalogue.loading import load_catalogue
from ...diagnosis.refusals import explained
from ...finding import Culprit, Finding
from ...reports.files import write_document
from ...reports.finding import exit_status, finding_json, finding_lines
from ...targets.import_failure import ImportFailure
from ...targets.request import parse_requests
from ...targets.target import Target, open_target
from .. import options
from . import capabilities, cuda, images, machine, opencv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_options(parser, options.TARGET, options.JSON)


def main(args: argparse.Namespace) -> int:
    options.refuse_unused(args, ["--opencv-core"], "doctor runs no case")
    targets: list[dict[str, Any]] = []
    findings: list[dict[str, Any]] = []
    status = 0
    for request in parse_requests(args.caffe or []):
        try:
            with open_target(request, options.target_options(args)) as target:
                about, found = _examine(target)
            targets.append(about)
            label = target.label
        except ImportFailure as failure:
            label, status = request.label or str(failure.python), 2
            found = [explained(failure.finding, failure, load_catalogue().faults)]
            print(f"{label}: `import caffe` fails")
        found.sort(key=lambda finding: finding.advice)
        for finding in found:
            print("", *finding_lines(finding), sep="\n")
        if not found:
            print("\nNothing inconsistent was found.")
        findings += [finding_json(finding) | {"target": label} for finding in found]
        status = max(status, exit_status(found))
    if args.json:
        write_document(args.json, targets=targets, findings=findings)
    return status


def _examine(target: Target) -> tuple[dict[str, Any], list[Finding]]:
    examinations = [part.examine(target) for part in (capabilities, images, opencv, cuda, machine)]
    facts = {name: value for each in examinations for name, value in each.facts.items()}
    width = max(map(len, facts))
    print(target.label)
    for name, value in facts.items():
        print(f"  {name:{width}}  {value}")
    findings = [finding for each in examinations for finding in each.findings]
    quoted = {line for finding in findings if not finding.advice for line in finding.evidence}
    findings += [each for each in _crashes(target) if not quoted.intersection(each.evidence)]
    return target.describe() | {"facts": facts}, findings


def _crashes(target: Target) -> Iterator[Finding]:
    crashes = target.crashes()
    # Probes end without unloading Caffe, which is where libraries of mixed versions often crash.
    with scratch_job(target, "cpu") as job:
        if not (run := job.python("", set_device=False, fresh=True, may_fail=True)).ok:
            crashes["import caffe"] = run
    for call, run in crashes.items():
        yield Finding(
            culprit=Culprit(file=str(target.library)),
            cause=f"A script that only tried `{call}` failed, so the build is broken.",
            fix="Libraries of mixed versions are the usual cause: check `ldd` on _caffe.so.",
            evidence=[run.ending],
        )
