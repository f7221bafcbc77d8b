"""The merged cells of an OpenDocument sheet, which calamine does not report."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from zero, of its first cell and of its last."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(path: Path, sheet: str) -> Iterator[CellRange]:
    """The first column of each range that spans several rows."""
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        is_wanted, row = False, 0
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                is_wanted, row = element.get(f"{_TABLE}name") == sheet, 0
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if is_wanted:
                    yield from _starting_in(element, row)
                row += _count(element, "rows-repeated")
                element.clear()


def _starting_in(cells: ElementTree.Element, row: int) -> Iterator[CellRange]:
    column = 0
    for cell in cells:
        if (spanned := _count(cell, "rows-spanned")) > 1:
            yield (row, column), (row + spanned - 1, column)
        column += _count(cell, "columns-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
