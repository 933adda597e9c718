"""`caffe-faults doctor`."""

import argparse
from typing import Any

from ...finding import Finding
from ...reports.files import write_document
from ...reports.finding import exit_status, finding_json, finding_lines
from ...targets.import_failure import ImportFailure
from ...targets.request import parse_requests
from ...targets.target import Target, open_target
from .. import options
from . import capabilities, cuda, machine, opencv
from .examination import as_catalogued

# Each takes a Target and returns an Examination.
EXAMINERS = [
    capabilities.examine,
    opencv.examine,
    cuda.examine,
    machine.examine,
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_options(parser, options.TARGET, options.JSON)


def main(args: argparse.Namespace) -> int:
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
            found = [as_catalogued(failure.seen, failure.finding)]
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
    examinations = [examine(target) for examine in EXAMINERS]
    facts = {name: value for each in examinations for name, value in each.facts.items()}
    width = max(map(len, facts))
    print(target.label)
    for name, value in facts.items():
        print(f"  {name:{width}}  {value}")
    findings = [finding for each in examinations for finding in each.findings]
    return target.describe() | {"facts": facts}, findings
