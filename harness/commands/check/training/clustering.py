"""Finds DetectNet's clustering layers, which call OpenCV only once a trained net's boxes agree."""

from typing import Any

from ....job.layout import Layout
from ....logs.set_up import Shape

_USUAL_STRIDE = 16


def clustering_layers(layout: Layout) -> list[dict[str, Any]]:
    """Python layers that turn a grid of coverage and one of corners into tables of boxes."""
    found = []
    for net_number, each in enumerate(layout.nets):
        for number, layer in enumerate(each.net.layers):
            if layer.role != "python" or len(layer.param.bottom) != 2:
                continue
            python = layer.param.python_param
            coverage, corners = (each.shapes[name] for name in layer.param.bottom)
            grids = len(corners) == 4 and corners[1] == 4 and coverage[2:] == corners[2:]
            if grids and _are_tables([each.shapes[name] for name in layer.param.top], corners):
                fed = (each.shapes[name] for name in each.net.fed_blobs)
                picture = next((shape for shape in fed if len(shape) == 4), None)
                stride = picture[3] // corners[3] if picture else _USUAL_STRIDE
                stated = python.param_str.split(",")[2:3]  # after the image's width and height
                found.append(
                    {
                        "net": net_number,
                        "layer": number,
                        "bottoms": list(layer.param.bottom),
                        "tops": list(layer.param.top),
                        "stride": next((int(s) for s in stated if s.strip().isdecimal()), stride),
                    }
                )
    return found


def _are_tables(tops: list[Shape], grid: Shape) -> bool:
    """A row has four corners, and may have a score."""
    return bool(tops) and all(top[2:] != grid[2:] and top[2:][-1:] in ((4,), (5,)) for top in tops)
