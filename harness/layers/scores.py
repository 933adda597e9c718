"""What the layers that hold scores to labels share."""

from math import prod

from .record import Array, Draw, Operand, Setup, Shape, Value, np

MODES = ("FULL", "BATCH_SIZE", "NONE", "VALID")


def labelled(draw: Draw, shape: Shape) -> tuple[dict[str, Value], Operand]:
    """An axis of classes, perhaps an ignored label, and a label for each place off that axis."""
    settings: dict[str, Value] = {"axis": draw.axis(len(shape), least=1)} if draw.maybe() else {}
    axis = settings.get("axis", 1) % len(shape)
    settings |= draw.some(ignore_label=(0, 1, shape[axis]))
    classes = shape[axis] + (settings.get("ignore_label") == shape[axis])
    sides = (*shape[:axis], *[1] * draw.maybe(), *shape[axis + 1 :])
    return settings, Operand(sides, "label", classes)


def one_label_each(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Operand(shape[:1], "label", prod(shape[1:]))])


def counted_rows(x: Array, labels: Array, axis: int, ignore_label: int | None) -> tuple[Value, ...]:
    """A row of classes for each label that counts, and those labels."""
    rows = np.reshape(np.moveaxis(x, axis, -1), (-1, x.shape[axis]))
    counted = np.flatnonzero(labels.ravel() != ignore_label)
    return rows[counted], labels.ravel()[counted].astype(int)


def normalised(total: Array, batch: int, full: int, valid: int, mode: str, **s: Value) -> Array:
    if "normalize" in s:
        mode = "VALID" if s["normalize"] else "BATCH_SIZE"
    divisors = {"FULL": full, "VALID": valid, "BATCH_SIZE": batch, "NONE": 1}
    return total / max(divisors[s.get("normalization", mode)], 1)


def normalisation(draw: Draw) -> dict[str, Value]:
    return draw.some(normalize=(False, True)) if draw.maybe(3) else draw.some(normalization=MODES)
