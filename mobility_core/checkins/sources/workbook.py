"""Convert each sheet of a workbook to CSV, so that its header is found as in a text file."""

import csv
import re
from functools import reduce
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from mobility_core.checkins.sources import limits
from mobility_core.checkins.sources.delimited import holds_table
from mobility_core.errors import InputError

LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def is_workbook(archive: ZipFile) -> bool:
    return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def check_extent(archive: ZipFile, name: str) -> None:
    """Refuse a huge sheet. All cells up to the last are loaded, even if they are empty."""
    for member in archive.namelist():
        with archive.open(member) as xml:
            if last := LAST_CELL.search(xml.read(4096)):
                width = reduce(lambda n, letter: 26 * n + letter - ord("@"), last[1], 0)
                what = f"cells, up to {last[1].decode()}{int(last[2])}"
                limits.check_count(name, what, width * int(last[2]), limits.MOST_SHEET_CELLS)


def sheets_as_csv(path: Path, name: str, folder: Path) -> dict[str, Path]:
    """The visible sheets that hold a table, by title."""
    sheets = {}
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for index, sheet in enumerate(book.sheets_metadata):
                if sheet.visible == SheetVisibleEnum.Visible:
                    sheets[sheet.name] = folder / f"{index}.csv"
                    cells = book.get_sheet_by_index(index, load_merged_cells=False)
                    rows = cells.to_python(skip_empty_area=False)
                    with sheets[sheet.name].open("w", encoding="utf-8", newline="") as out:
                        csv.writer(out).writerows(map(_for_csv, row) for row in rows)
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV, "
            "without a password."
        ) from error
    return {title: path for title, path in sheets.items() if holds_table(path)}


def _for_csv(value: object) -> object:
    """Write 7.0 as 7. Numbers over 15 digits keep their exponent, to show they were rounded."""
    if isinstance(value, float) and value.is_integer():
        return int(value) if abs(value) < 1e15 else f"{value:.14e}"
    return value
