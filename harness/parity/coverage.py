"""Which layer types a written check runs. A fork's checks count as soon as they are declared."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..targets.target import Target

_nets: list[Path] = []
_types: set[str] = set()


def cover(*layer_types: str) -> None:
    _types.update(layer_types)


def cover_net(path: Path) -> None:
    _nets.append(path)


def uncovered(target: "Target") -> list[str]:
    """The target's types that no net has, leaving aside the nets that it cannot run."""
    from google.protobuf import text_format

    covered = set(_types)
    for path in _nets:
        net = target.schema.message("NetParameter")()
        try:
            text_format.Parse(path.read_text(errors="replace"), net)
        except text_format.ParseError:
            continue
        types = {layer.type for layer in net.layer}
        covered |= types if types <= target.layer_types else set()
    return sorted(target.layer_types - covered)
