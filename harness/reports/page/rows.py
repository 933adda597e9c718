"""What the page's search and filters work on."""

from xml.etree.ElementTree import Element

from ..markup import add
from ..matrix import Cell, Column
from ..result import Result, RunReport


def filter_keys(result: Result, report: RunReport) -> dict[str, str]:
    return {
        "state": Cell([result], report.strict).state,
        "target": result.target,
        "device": Column.of(result).device_title,
    }


def add_item(
    parent: Element, tag: str, keys: dict[str, str], style: str = "", text: str = ""
) -> Element:
    data = {f"data_{name}": value for name, value in keys.items()}
    return add(parent, tag, text, f"item {style}".strip(), **data)
