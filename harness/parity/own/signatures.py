"""The sets of inputs that layers conventionally take."""

import re

from .configuration import Input

MAP = (2, 4, 6, 8)  # no two sides alike, so that a confusion of them shows
_PRIORS = 12
_CLASSES = 3

_map, _rows = Input("data", MAP), Input("data", (6, 4))
_picture = Input("data", (2, 3, 16, 24))
# Zeros and ones are safe as labels, as targets, as a mask and as features.
_mask = Input("zero_one", MAP)
_pixel_labels = Input("label", (2, 1, *MAP[2:]))
_rois, _boxes = Input("rois", (7, 5)), Input("boxes", (1, 1, 5, 8))
_offsets, _priors = Input("data", (2, 4 * _PRIORS)), Input("priors", (1, 2, 4 * _PRIORS))
_scores = (2, _CLASSES * _PRIORS)

# A set is tried first for a type whose name matches its pattern, and last for any other.
_SIGNATURES: tuple[tuple[str | None, tuple[Input, ...]], ...] = (
    (None, (_map,)),
    (None, (Input("positive", MAP),)),
    (None, (_picture,)),
    (None, (_rows,)),
    ("3d", (Input("data", (2, 3, 4, 4, 6)),)),
    (None, (_map, _mask)),
    (None, (_map, _pixel_labels)),
    (None, (_rows, Input("label", (6,)))),
    (None, (Input("fraction", MAP), _mask)),
    (None, (_map, Input("zero_one", (*MAP[:2], 1, 1)))),
    (None, (_map, Input("zero_one", (2, 2, *MAP[2:])))),
    ("roi", (_map, _rois)),
    ("prior|anchor", (Input("data", (2, 4, 2, 3)), _picture)),
    ("eval", (Input("detections", (1, 1, 10, 7)), _boxes)),
    ("detect.*transform", (Input("positive", _picture.shape), Input("box_table", (2, 1, 3, 16)))),
    (None, (_map, _mask, _mask)),
    (None, (_rows, Input("zero_one", (6, 4)), Input("zero_one", (6,)))),
    (None, (_map, _pixel_labels, Input("zero_one", _pixel_labels.shape))),
    (None, (Input("data", (*MAP[:2], 1, 1)), _map, _mask)),
    ("roi", (_map, _rois, Input("zero_one", (7, 2, 2, 3)))),
    ("detect.*out|box", (_offsets, Input("fraction", _scores), _priors)),
    (
        "proposal",
        (Input("fraction", (1, 18, 3, 4)), Input("data", (1, 36, 3, 4)), Input("im_info", (1, 3))),
    ),
    (None, (_map, _mask, _mask, _mask)),
    ("box.*loss", (_offsets, Input("data", _scores), _priors, _boxes)),
)


def signatures(layer_type: str, counts: range) -> list[tuple[Input, ...]]:
    """Those with one of these numbers of inputs, the likeliest first."""
    fitting = [(hint, inputs) for hint, inputs in _SIGNATURES if len(inputs) in counts]

    def rank(hint: str | None) -> int:
        return 1 if hint is None else 0 if re.search(hint, layer_type.lower()) else 2

    ranked = [inputs for _, inputs in sorted(fitting, key=lambda each: rank(each[0]))]
    return ranked or [(_map, *[_mask] * (counts[0] - 1))]


def is_made_for(layer_type: str, inputs: tuple[Input, ...]) -> bool:
    hints = (hint for hint, each in _SIGNATURES if hint and each == inputs)
    return any(re.search(hint, layer_type.lower()) for hint in hints)
