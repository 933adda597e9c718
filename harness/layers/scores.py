"""What the layers that hold scores to labels share."""

from math import prod

from .record import Array, Draw, Operand, Setup, Shape, Value, np

MODES = ("FULL", "BATCH_SIZE", "NONE", "VALID")


def labelled(draw: Draw, shape: Shape, least_axis: int = 1) -> tuple[dict[str, Value], Operand]:
    """An axis of classes, perhaps an ignored label, and a label for each place off that axis."""
    is_given = len(shape) < 2 or draw.maybe()
    settings: dict[str, Value] = {"axis": draw.axis(len(shape), least_axis)} if is_given else {}
    axis = settings.get("axis", 1) % len(shape)
    settings |= draw.some(ignore_label=(0, 1, shape[axis]))
    only: Value = draw.deal("labels", None, None, None, None, shape[axis] - 1, "ignored", "ignored")
    if only == "ignored":
        only = settings["ignore_label"] = draw.pick(0, 0, -1, 255)
    classes = shape[axis] + (settings.get("ignore_label") == shape[axis])
    sides = (*shape[:axis], *[1] * draw.maybe(), *shape[axis + 1 :]) or (1,)
    return settings, Operand(same_samples(draw, sides), "label", classes, only=only)


def same_samples(draw: Draw, shape: Shape) -> Shape:
    """Another shape with as many numbers for each sample: a row, or four axes as of old."""
    row = (shape[0], prod(shape[1:]))
    return draw.deal("sample shape", shape, shape, row, (*row, 1, 1))


def one_label_each(draw: Draw, shape: Shape) -> Setup:
    return Setup(inputs=[Operand(same_samples(draw, shape[:1]), "label", prod(shape[1:]))])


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
