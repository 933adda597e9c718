"""`caffe-faults patch TREE`. The diff goes to standard output, and all else to standard error."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from ...builds import managed
from ...builds.progress import announce
from ...catalogue import needs
from ...catalogue.fault import Fault
from ...catalogue.loading import Catalogue, load_catalogue
from ...diagnosis.refusals import refusal_text
from ...errors import CannotRun
from ...reports.files import write_document
from ...reports.wording import listed
from .. import options
from .draft import TreeDraft
from .mending import Confirmer, Mend, Status, drafted, read_code
from .porting import port

_BUILDS = [name for name in managed.NAMES if name != "conda"]
_NOT_OURS = ("--caffe", "--source-tree", "--debian-mirror", "--opencv-core", "--old-cv2")
_FOR_BUILDING: options.Options = {
    "--caffe": {
        "metavar": "BUILD",
        "action": "append",
        "help": "the managed build to confirm on (default: emulated-gpu, and emulated-cudnn)",
    },
    **{flag: settings for flag, settings in options.TARGET.items() if flag not in _NOT_OURS},
}
_FOR_BUGS: options.Options = {
    "--no-build": {"action": "store_true", "help": "only read the code, and confirm nothing"},
    "--only": {"metavar": "ID", "action": "append", "help": "patch this fault and no other"},
    "--skip": {"metavar": "ID", "action": "append", "help": "leave this fault alone"},
    **options.CASES,
}
_HEADINGS: dict[Status, str] = {
    "confirmed": "Mended, and confirmed by a build of the patched tree",
    "unconfirmed": "In the diff, but NOT confirmed",
    "absent": "Not in this tree",
    "not-placed": "Left out: could not be placed",
    "not-mended": "Left out: the patch did not work here",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tree", **options.place("TREE", "the top folder of a Caffe checkout"))
    parser.add_argument(
        "--port",
        action="store_true",
        help="instead, the changes that let its Makefile or CMake build on today's systems",
    )
    options.add_options(parser, _FOR_BUGS, _FOR_BUILDING, options.JSON)


def main(args: argparse.Namespace) -> int:
    original = TreeDraft.of(args.tree)
    return _port(args, original) if args.port else _mend(args, original)


def _port(args: argparse.Namespace, draft: TreeDraft) -> int:
    options.refuse_unused(
        args, [*_FOR_BUGS, *_FOR_BUILDING], "--port mends no bug, and builds nothing"
    )
    changes = port(draft)
    _print_diff(draft)
    for change in changes:
        announce(f"{change.status}: {change.what} ({listed(change.files, 3)})")
    announce("Nothing was compiled." if changes else "Found nothing to port.")
    if args.json:
        write_document(args.json, changes=[vars(change) for change in changes])
    return int(bool(changes))


def _mend(args: argparse.Namespace, original: TreeDraft) -> int:
    catalogue = load_catalogue(args.cases or [])
    mends = [read_code(fault, original) for fault in _chosen(catalogue, args.only, args.skip)]
    if args.no_build:
        options.refuse_unused(args, _FOR_BUILDING, "with --no-build, no Caffe is run")
    else:
        _confirm(args, catalogue, original, mends)
    _print_diff(drafted(mends, original))
    announce("\n".join(_report(mends)))
    if args.json:
        write_document(args.json, faults=[_as_json(mend) for mend in mends])
    return int(any(mend.status != "absent" for mend in mends))


def _chosen(catalogue: Catalogue, only: list[str] | None, skip: list[str] | None) -> list[Fault]:
    faults = {fault.id: fault for fault in catalogue.faults if fault.patch}
    for name in [*(only or []), *(skip or [])]:
        if catalogue.find(name).id not in faults:
            raise CannotRun(f"{name} has no patch. `caffe-faults show {name}` gives its fix.")
    if chosen := [
        f for id, f in faults.items() if id in (only or faults) and id not in (skip or [])
    ]:
        return chosen
    raise CannotRun("--skip leaves no fault to patch.")


def _confirm(
    args: argparse.Namespace, catalogue: Catalogue, original: TreeDraft, mends: list[Mend]
) -> None:
    """cuDNN's layers hide some bugs of Caffe's own, so by default it gets only its own."""
    on_cudnn = [mend for mend in mends if needs.cudnn_engine in mend.fault.needs]
    others = [mend for mend in mends if mend not in on_cudnn]
    plan = {"emulated-gpu": others, "emulated-cudnn": on_cudnn}
    if args.caffe:
        if len(args.caffe) > 1 or args.caffe[0] not in _BUILDS:
            raise CannotRun(f"Give --caffe one build to make of the tree: {', '.join(_BUILDS)}.")
        plan = {args.caffe[0]: mends}
    given = dict.fromkeys(map(options.value_name, _NOT_OURS)) | vars(args) | {"caffe": [*plan]}
    target_options = options.target_options(argparse.Namespace(**given))
    built = []
    for build, group in plan.items():
        confirmer = Confirmer(build, target_options, catalogue, original)
        try:
            if group:
                confirmer.look_for_bugs(group)
                built.append((confirmer, group))
        except CannotRun as error:
            if args.caffe:
                raise
            announce(f"{refusal_text(error)}\nTo confirm on another build, give --caffe.\n")
            for mend in (each for each in group if each.status != "absent"):
                mend.evidence = f"the tree does not build as {build}"
            break
    for confirmer, group in built:
        confirmer.confirm(group, mends)


def _print_diff(draft: TreeDraft) -> None:
    """A file or a pipe gets the tree's own bytes, without which the diff would not apply."""
    if sys.stdout.isatty():
        print(draft.diff(), end="", flush=True)
    else:
        sys.stdout.buffer.write(draft.diff().encode(errors="surrogateescape"))


def _report(mends: Sequence[Mend]) -> Iterator[str]:
    width = max(len(mend.fault.id) for mend in mends)
    for status, heading in _HEADINGS.items():
        if group := [mend for mend in mends if mend.status == status]:
            yield f"{heading} ({len(group)})"
            yield from (f"  {mend.fault.id:{width}}  {_reason(mend)}" for mend in group)
    for mend in mends:
        if mend.in_diff and mend.patch.caution:
            yield f"Take care with {mend.fault.id}: {mend.patch.caution}"
    if any(mend.in_diff for mend in mends):
        yield "Nothing was written. Apply the diff in the tree, with `git apply` or `patch -p1`."


def _reason(mend: Mend) -> str:
    if mend.status != "not-placed":
        return mend.evidence
    known = "The tree has this bug" if mend.has_bug else "The tree may have this bug"
    return f"{mend.obstacle}. {known}: {mend.evidence}"


def _as_json(mend: Mend) -> dict[str, object]:
    return {
        "fault": mend.fault.id,
        "status": mend.status,
        "in_diff": mend.in_diff,
        "has_bug": mend.has_bug,
        "reason": _reason(mend),
        "files": mend.files if mend.in_diff else [],
        "patch": mend.patch.summary,
        "caution": mend.patch.caution,
    }
