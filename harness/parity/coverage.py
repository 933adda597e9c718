"""Which layer types a written check runs. A fork's checks count as soon as they are declared."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..targets.target import Target

_nets: list[Path] = []
_types: set[str] = set()


def cover(*layer_types: str) -> None:
    _types.update(layer_types)


def cover_net(path: Path) -> None:
    _nets.append(path)


def nets(target: "Target") -> Iterator[tuple[Path, Any]]:
    """Those that the target can read and has the layers of."""
    from google.protobuf import text_format

    for path in _nets:
        net = target.schema.message("NetParameter")()
        try:
            text_format.Parse(path.read_text(errors="replace"), net)
        except text_format.ParseError:
            continue
        if {layer.type for layer in net.layer} <= target.layer_types:
            yield path, net


def uncovered(target: "Target") -> list[str]:
    """The target's types that none of its nets has."""
    covered = {layer.type for _, net in nets(target) for layer in net.layer}
    return sorted(target.layer_types - covered - _types)
