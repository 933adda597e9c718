"""Gives a report its faults' titles, families and kinds, so that it reads without the catalogue."""

from ..reports.result import RunReport
from .fault import Fault
from .loading import Catalogue
from .page import FAMILIES

_CHECKS = "Checks that every healthy build passes"


def describe_faults(report: RunReport, catalogue: Catalogue) -> None:
    """In the order of the catalogue's page. What the report already says is kept."""
    known = {
        entry.id: {
            "title": entry.title,
            "section": FAMILIES.get(entry.family, entry.family)
            if isinstance(entry, Fault)
            else _CHECKS,
        }
        for entry in catalogue.entries.values()
    } | report.about
    rank = {section: number for number, section in enumerate([*FAMILIES.values(), _CHECKS])}
    present = sorted({result.fault for result in report.results} & known.keys())
    present.sort(key=lambda id: rank.get(known[id].get("section", ""), len(rank)))
    bugs = {fault.id for fault in catalogue.faults if fault.is_caffe_bug}
    for result in report.results:
        result.caffe_bug |= result.fault in bugs
    report.about = {id: known[id] for id in present}
