"""The part of the case API by which a fault says how it shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..logs.patterns import Pattern, example_line
from .record import LOSS_KINDS, LossKind, Relation, TextSymptom, filled
from .table import cause_named, is_of_building, table

Lines = Sequence[Pattern]


@dataclass(frozen=True)
class Recorded:
    """Points at the cause of this name in messages/, which has the fault's words and symptoms."""

    name: str

    @property
    def cause(self) -> str:
        return filled(cause_named(self.name).why, {})

    @property
    def fix(self) -> str:
        return filled(cause_named(self.name).fix, {})

    @property
    def tell_apart(self) -> str | None:
        return filled(cause_named(self.name).tell, {}) or None

    @property
    def symptoms(self) -> list[TextSymptom]:
        return table(is_of_building(self.name)).symptoms.get(self.name, [])


def Error(
    name: str, line: str, context: Lines = (), unless: Lines = (), numbers: Relation | None = None
) -> TextSymptom:
    """The run stops with a fatal check or an exception whose message holds `line`."""
    symptom = TextSymptom(name=name, line=line, context=context, unless=unless, values=numbers)
    if numbers and not symptom.is_in(example_line(line)):
        raise ValueError(f"{name}: its line needs a (A vs. B) for which `numbers` holds")
    return symptom


def Crash(name: str, signal: str, context: Lines = (), unless: Lines = ()) -> TextSymptom:
    """The run dies of `signal`. Give the stack frame that ties it to the cause as `context`."""
    return TextSymptom(name=name, signal=signal, context=context, unless=unless)


def Refusal(name: str, line: str, context: Lines = ()) -> TextSymptom:
    """The clear error of a build that has been fixed. It makes the trigger `absent`."""
    return TextSymptom(name=name, line=line, context=context, refusal=True)


def Silent(
    name: str,
    description: str,
    loss: Sequence[LossKind] = (),
    context: Lines = (),
    unless: Lines = (),
) -> TextSymptom:
    """The run ends well with a wrong result, which the case sees with Job.observe.

    `diagnose` has only the log. It suspects the fault when the loss does one of `loss` and the
    lines fit, or, with no `loss`, on `context` alone.
    """
    if not set(loss) <= set(LOSS_KINDS):
        raise ValueError(f"{name}: loss must be a list of some of {LOSS_KINDS}, not {loss!r}")
    return TextSymptom(
        name=name, description=description, loss=loss, context=context, unless=unless
    )
