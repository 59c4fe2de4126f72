"""One sheet of an xlsx file, as rows."""

import io
import re
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.readers.cells import UNCALCULATED
from gbexplain.readers.table import Cell, Row, Tidied

_MOST_CELLS = 50_000_000
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    KeyError,
    OSError,
    EOFError,
    NotImplementedError,
)


def read_workbook(content: bytes, where: str, wanted: str | None) -> tuple[list[Row], list[str]]:
    """The rows, and a notice if there were other sheets to choose from."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size(unpacked, limits.XLSX_UNPACKED_BYTES, "an unpacked xlsx file", where)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _sheets_to_try(book, wanted, where)
        hidden = {name: _hidden_cells(_sheet_xml(archive, name), where) for name in names}
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        if not sheets:
            raise InputError(f"{where} is empty.")
        sheet = next((sheet for sheet in sheets if min(sheet.height, sheet.width) > 1), sheets[0])
        grid = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    except _DAMAGE:
        raise InputError(
            f"{where} cannot be read as an xlsx file. Save it as xlsx, with no password, or as CSV."
        ) from None
    for (row, column), text in hidden[sheet.name].items():
        grid += [[] for _ in range(row + 1 - len(grid))]
        grid[row] += [""] * (column + 1 - len(grid[row]))
        grid[row][column] = text
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in grid[top + 1 : bottom + 1]:  # a value merged downwards belongs to each row
            cells[left : left + 1] = grid[top][left : left + 1]
    width = max(map(len, grid))
    rows = [(i + 1, cells + [""] * (width - len(cells))) for i, cells in enumerate(grid)]
    others = listing(quoted(other.name) for other in sheets if other is not sheet)
    notice = f"{where}: reading sheet {quoted(sheet.name)}. --sheet chooses another: {others}."
    return rows, [notice] if others else []


def _sheets_to_try(book: CalamineWorkbook, wanted: str | None, where: str) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        return [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    if find(wanted, names) is None and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    return [names[require(wanted, names, "sheet", where)]]


def _cell(value: Any) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(f"{value:.15g}")  # what the spreadsheet shows: it keeps 15 digits
    return Tidied.of(str(value))


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = {sheet.get("name"): sheet for sheet in book.iterfind(".//{*}sheet")}[name]
    link = {key.rpartition("}")[2]: value for key, value in sheet.attrib.items()}["id"]
    target = {link.get("Id"): link.attrib["Target"] for link in links}[link]
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _hidden_cells(xml: bytes, where: str) -> dict[tuple[int, int], str]:
    """Errors and formulas with no stored result, which calamine gives as empty cells."""
    found, height, width = {}, 0, 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            element.clear()
        address = re.fullmatch(r"([A-Z]{1,3})([1-9]\d{0,6})", element.get("r", ""))
        if not element.tag.endswith("}c") or address is None or not len(element):
            continue
        column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(address[1][::-1]))
        height, width = max(height, int(address[2])), max(width, column)
        value = element.findtext("{*}v")
        uncalculated = element.find("{*}f") is not None and not value and element.get("t") != "str"
        if element.get("t") == "e" or uncalculated:
            found[int(address[2]) - 1, column - 1] = value or UNCALCULATED
    # One far-off cell would otherwise have every empty cell up to it built in memory.
    limits.check_count(width, limits.COLUMNS, "columns", where)
    limits.check_count(height * width, _MOST_CELLS, "cells", where)
    return found
