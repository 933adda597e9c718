"""The catalogue as one Markdown page, in which a user can search for an error line."""

import re
from collections.abc import Iterator, Sequence

from . import needs
from .fault import Fault
from .loading import Catalogue
from .symptom import Symptom

# In the page's order. A fork's own families follow, under their own names.
FAMILIES = {
    "wiring": "Net wiring and phases",
    "shapes": "Shapes",
    "data": "Data sources",
    "labels": "Labels",
    "weights": "Weights and snapshots",
    "solver": "Solver settings",
    "python": "Python layers and pycaffe",
    "gpu": "GPU code",
    "gpu-set-up": "GPU set-up",
    "building": "Compiling and linking",
    "environment": "Environment",
    "caffe-bugs": "Bugs in Caffe itself",
}

_INTRODUCTION = """\
# Catalogue

<!-- Generated from cases/: caffe-faults list --markdown > docs/catalogue.md -->

Search this page for a few fixed words of your error, leaving out numbers and names, or give the
log to `caffe-faults diagnose`. `caffe-faults show ID --out DIR` writes a fault and its fixes as
folders that run without the harness.

Causes and fixes that come from reports are model-labelled from excerpts of the threads. Each entry
says what confirmed its fix: the source, this project's run, both or neither. Where the source does
not confirm it, a report may show only the symptom. [validation.md](validation.md) says what has
run on a GPU.
"""


def catalogue_page(catalogue: Catalogue) -> str:
    faults = sorted(catalogue.faults, key=lambda fault: fault.id)
    families = dict.fromkeys([*FAMILIES, *(fault.family for fault in faults)])
    sections = {
        FAMILIES.get(family, family): members
        for family in families
        if (members := [fault for fault in faults if fault.family == family])
    }
    blocks = [_INTRODUCTION.rstrip(), "\n".join(_contents(catalogue, sections))]
    for heading, members in sections.items():
        blocks.append(f"## {heading}")
        for fault in members:
            blocks += _entry(fault, catalogue.symptoms(fault))
    return "\n\n".join(blocks) + "\n"


def confirmation(fault: Fault) -> str:
    """What has shown that the fix works."""
    forms = [form for form in fault.forms if needs.physical_gpu not in form.needs]
    if not forms:
        source = "the source only" if fault.source.fix_confirmed else "neither the source nor a run"
        return f"{source}; this project has never run it"
    on_cpu = any("cpu" in form.devices for form in forms)
    run = "this project's run" + ("" if on_cpu else " on the emulated GPU")
    return f"the source and {run}" if fault.source.fix_confirmed else f"{run} only"


def _contents(catalogue: Catalogue, sections: dict[str, list[Fault]]) -> Iterator[str]:
    def row(name: str, faults: Sequence[Fault]) -> str:
        silent = sum(any(symptom.silent for symptom in catalogue.symptoms(f)) for f in faults)
        return f"| {name} | {len(faults)} | {silent} |"

    yield "| Family | Faults | That can be silent |"
    yield "|---|--:|--:|"
    for heading, faults in sections.items():
        yield row(f"[{heading}](#{heading.lower().replace(' ', '-')})", faults)
    yield row("All", catalogue.faults)


def _entry(fault: Fault, symptoms: Sequence[Symptom]) -> Iterator[str]:
    yield f"### {fault.id}"
    yield f"**{_prose(fault.title)}**"
    if printed := list(dict.fromkeys(line for each in symptoms for line in _printed(each))):
        yield "\n".join(["```text", *printed, "```"])
    where = fault.source.where
    facts = [
        *(("With no error", _prose(each.example)) for each in symptoms if each.silent),
        ("Cause", _prose(fault.cause)),
        ("Fix", _prose(fault.fix)),
        ("Patch", fault.patch and f"`caffe-faults patch TREE`. {_prose(fault.patch.summary)}"),
        ("To tell it apart", _prose(fault.tell_apart)),
        ("Source", f"<{where}>" if re.fullmatch(r"https?://\S+", where) else _prose(where)),
        ("Fix confirmed by", confirmation(fault)),
        ("Upstream", _prose(fault.upstream)),
        ("Not run", _prose(fault.not_run)),
        ("Needs", _prose(", ".join(_shared_needs(fault)))),
        ("Reproduce", f"`caffe-faults run -k {fault.id}`" if fault.forms else ""),
    ]
    yield "\n".join(f"- {label}: {text}" for label, text in facts if text)


def _printed(symptom: Symptom) -> list[str]:
    """The error, and under it the other lines that go with it."""
    if symptom.silent:
        return []
    first = symptom.example + ("  (a fixed build's refusal)" if symptom.refusal else "")
    return [first, *(f"  with: {line}" for line in symptom.example_context if line not in first)]


def _shared_needs(fault: Fault) -> list[str]:
    """What every one of its cases needs."""
    if not fault.forms:
        return []
    shared = [n.what for n in fault.forms[0].needs if all(n in f.needs for f in fault.forms)]
    any_gpu = all(form.devices == ("gpu",) for form in fault.forms)
    return ["a GPU", *shared] if any_gpu and needs.physical_gpu.what not in shared else shared


def _prose(text: str | None) -> str:
    """Declarations are plain text with `code`. Elsewhere, Markdown's marks must stay literal."""
    parts = (text or "").split("`")
    parts[::2] = [re.sub(r"[*<\[\\]|(?<!\w)_", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)
