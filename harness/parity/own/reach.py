"""Whether the check of an own layer runs other layer types too, told without running it."""

from collections.abc import Iterator

from ...targets.target import Target
from .library import Occurrence, library_of


def is_fed_by(target: Target, kind: str, types: set[str]) -> bool:
    """Its inputs come from the layers below it in real nets, or below its namesake."""
    library = library_of(target)
    kinds = [kind, *library.namesakes(kind)]
    texts = [text for text in library.texts.values() if any(each in text for each in types)]
    worth_parsing = (x for x in kinds if any(x.partition(".")[0] in text for text in texts))
    uses = (use for each in worth_parsing for use in library.uses(each))
    return any(types.intersection(_types_below(use)) for use in uses)


def _types_below(use: Occurrence) -> Iterator[str]:
    wanted = set(use.layer.bottom)
    for layer in reversed(use.net.layer[: use.number]):
        if wanted.intersection(layer.top):
            wanted.update(layer.bottom)
            yield layer.type
