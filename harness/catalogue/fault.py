"""The declaration of a fault, and of the cases that show it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ..reports.result import Step
from .conditions import Condition, Sign
from .edits import Proposer
from .needs import Need
from .patch import Patch
from .symptom import Pointer, Symptom

if TYPE_CHECKING:
    from ..targets.target import Target

Body = TypeVar("Body", bound=Callable[..., None])
Value = TypeVar("Value")
Arguments = Mapping[str, Any]
Variants = Callable[["Target"], Mapping[str, Arguments]]  # each one's arguments, by its name

DEVICES = ("cpu", "gpu")


@dataclass(frozen=True)
class Source:
    """Where a fault is documented."""

    where: str  # a report's URL or description, or the check in Caffe's source
    fix_confirmed: bool = False  # there, and not only by our run


@dataclass(frozen=True)
class Form:
    """One experiment: a case's body with the arguments of its trigger or of one fix."""

    variant: str
    step: Step
    name: str  # a fix's own name, else the step's
    body: Callable[..., None]
    arguments: Arguments
    needs: tuple[Need, ...]
    devices: tuple[str, ...]


@dataclass
class Entry:
    """What faults and checks share."""

    id: str
    title: str
    _: KW_ONLY
    needs: Sequence[Need] = ()
    forms: list[Form] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", self.id):
            raise ValueError(f"{self.id!r} is not an id: use lower-case words and hyphens")

    @property
    def has_case(self) -> bool:
        return bool(self.forms)

    def forms_on(self, target: "Target") -> list[Form]:
        """Its forms, with any that only this target has."""
        return [f for f in self.forms if all(n.met(target) for n in f.needs if n.is_scope)]

    def _add(
        self,
        body: Callable[..., None],
        variant: str | None,
        steps: Sequence[tuple[Step, str, Arguments]],
        needs: Sequence[Need],
        devices: Sequence[str],
    ) -> None:
        variant = variant or body.__name__.replace("_", "-")
        if any(form.variant == variant for form in self.forms):
            raise ValueError(f"{self.id} already has a variant named {variant}")
        if not devices or not set(devices) <= set(DEVICES):
            raise ValueError(f"{self.id}: devices must be some of {DEVICES}, not {devices!r}")
        all_needs = (*self.needs, *needs)
        self.forms += [
            Form(variant, step, name, body, arguments, all_needs, tuple(devices))
            for step, name, arguments in steps
        ]


class _OrRecorded(Generic[Value]):
    """A field that a fault's record supplies. Few commands need the table, so it is read late."""

    def __init__(self, default: Any = None) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, fault: "Fault", value: Value) -> None:
        vars(fault)[self._name] = value

    def __get__(self, fault: "Fault | None", owner: type) -> Value:
        own: Any = vars(fault)[self._name] if fault else self._default
        if fault and fault.record:
            recorded = getattr(fault.record, self._name)
            own = [*recorded, *own] if isinstance(recorded, list) else own or recorded
        return cast(Value, own)


@dataclass(kw_only=True)
class Fault(Entry):
    """A documented failure."""

    source: Source
    record: Pointer | None = None  # in the table of errors, which then supplies the next four
    cause: _OrRecorded[str] = _OrRecorded()
    fix: _OrRecorded[str] = _OrRecorded()
    tell_apart: _OrRecorded[str | None] = _OrRecorded()  # from other causes of its message
    symptoms: _OrRecorded[Sequence[Symptom]] = _OrRecorded(())
    family: str = "other"  # its section of the catalogue page
    upstream: str | None = None  # the commit that fixed it, or made its error clear
    not_run: str | None = None  # why it has no case, and what would show it
    signs: Sequence[Sign] = ()  # what the engine may observe of it, beyond a log
    # For a bug in Caffe itself: the sign of a Scene. It holds only on a build that has the bug.
    condition: Condition | None = None
    # For `diagnose`, where the failing layer is not it: a field, or a pattern whose group finds it.
    culprit: str | re.Pattern[str] | None = None
    edits: Proposer | None = None  # what `check` tries on a copy of a job that may have it
    patch: Patch | None = None  # what `patch` changes in a tree that has it

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.record and None in (self.cause, self.fix):
            raise TypeError(f"{self.id} needs a cause and a fix, or a record that has them")

    @property
    def is_caffe_bug(self) -> bool:
        """A bug in Caffe's own source, and not a mistake in a job or an installation."""
        return self.family == "caffe-bugs" or self.patch is not None

    @property
    def own_symptoms(self) -> Sequence[Symptom]:
        """Those that are not its record's, and so need no table. Every silent one is here."""
        return cast(Sequence[Symptom], vars(self)["symptoms"])

    def case(
        self,
        trigger: Arguments,
        fixes: Mapping[str, Arguments],
        variant: str | None = None,
        needs: Sequence[Need] = (),
        devices: Sequence[str] = DEVICES,
        variants: Mapping[str, Arguments] | None = None,
    ) -> Callable[[Body], Body]:
        """Runs the body with the trigger's arguments, then with each fix's laid over them.

        With `variants`, it does so for each, whose own arguments are laid over the trigger's first.
        """
        if not fixes or "trigger" in fixes:
            raise ValueError(f"{self.id}: a case needs at least one fix, not named 'trigger'")
        if variant and variants:
            raise ValueError(f"{self.id}: give a case `variant` or `variants`, and not both")

        def add(body: Body) -> Body:
            for each, own in (variants or {variant or "": {}}).items():
                broken = {**trigger, **own}
                steps: list[tuple[Step, str, Arguments]] = [("trigger", "trigger", broken)]
                steps += [("fix", name, {**broken, **change}) for name, change in fixes.items()]
                self._add(body, each, steps, needs, devices)
            return body

        return add

    def fixes_of(self, variant: str) -> Iterator[Form]:
        return (form for form in self.forms if form.variant == variant and form.step == "fix")


@dataclass(kw_only=True)
class Check(Entry):
    """Something that every healthy build gets right. It has no trigger."""

    _families: list[tuple[Variants, Callable[..., None]]] = field(
        default_factory=list, init=False, repr=False
    )

    def cases_for(self, variants: Variants) -> Callable[[Body], Body]:
        """Runs the body once for each variant that `variants` finds on a target."""

        def add(body: Body) -> Body:
            self._families.append((variants, body))
            return body

        return add

    @property
    def has_case(self) -> bool:
        return bool(self.forms or self._families)

    def forms_on(self, target: "Target") -> list[Form]:
        return self.forms + [
            Form(variant, "check", "check", body, arguments, tuple(self.needs), DEVICES)
            for variants, body in self._families
            for variant, arguments in variants(target).items()
        ]

    def case(
        self,
        arguments: Arguments | None = None,
        variant: str | None = None,
        needs: Sequence[Need] = (),
        devices: Sequence[str] = DEVICES,
    ) -> Callable[[Body], Body]:
        def add(body: Body) -> Body:
            self._add(body, variant, [("check", "check", arguments or {})], needs, devices)
            return body

        return add
