"""Load an origin-destination matrix, with zones down the side and along the top, as pairs."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa

from mobility_core.checkins import names, times
from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.quantities import is_quantity
from mobility_core.checkins.sample import Table
from mobility_core.errors import InputError

HEADER = ["origin", "destination", "count"]
TITLE_ROWS = 30
UNLABELLED = re.compile(r"column \d+|[XV]\d[\w.]*")  # no heading, or one that R made
AXIS_WORD = re.compile(r"(orig|entry|entries|board|resid|home)|dest|exit|alight|place of work")


class Axes(NamedTuple):
    """The row and the column that hold the zones' ids."""

    top: int
    side: int


def find_axes(rows: list[list[str]]) -> Axes | None:
    """Find the ids in a table's first rows. It is a matrix if a column repeats its top row."""
    filled = [sum(map(bool, row)) for row in rows]
    top = next((i for i, n in enumerate(filled) if n >= max(0.6 * max(filled), 2)), TITLE_ROWS)
    # Zones' names or a line of prose may lie above their ids.
    for at in range(top, min(top + 3, len(rows) - 2, TITLE_ROWS)):
        labels = list(map(_normalised, _aligned(rows[at], rows[at + 1])))
        shared = {}
        for side in {0, 1, len(labels) - 1}:  # Parquet keeps an index last.
            cells = (row[side] for row in rows[at + 1 :] if side < len(row))
            ids = [_normalised(cell) for cell in cells if cell]
            others = set(labels[:side] + labels[side + 1 :]) - {""}
            is_unique = len(set(ids)) >= 0.9 * len(ids) and not set(labels[side:][:1]) & set(ids)
            least = max(0.75 * min(len(ids), len(others) - 1), 2 if at == top else 4)
            # A long table that starts with a number is no matrix: it has a row index and no header.
            is_long = "".join(labels[side:][:1]).isdecimal() and len(ids) > 2 * len(others)
            if is_unique and not is_long and len(others & set(ids)) >= least:
                shared[side] = len(others & set(ids)), side
        if shared:
            return Axes(at, max(shared.values())[1])
    return None


def check_labelled(table: Table) -> None:
    """Refuse a matrix that has no zone ids, as its small numbers would be mistaken for ids."""
    inner = table.columns[1:]
    is_square = len(inner) >= 3 and abs(table.n_rows - len(table.columns)) <= 1
    if is_square and all(
        UNLABELLED.fullmatch(c.name) and is_quantity(c) and times.numeric_unit(c) != "seconds"
        for c in inner
    ):
        raise InputError(
            f"{table.name} looks like a matrix, but lacks the zones' ids. Put the same ids along "
            "the top and down the side. R turns the heading 1 into X1, unless check.names = FALSE."
        )


def load_matrix(ledger: Ledger, name: str, rows: Iterable[list[str]], axes: Axes) -> list[str]:
    """Define `part` from all the rows of a table."""
    rows = iter(rows)
    *titles, labels = islice(rows, axes.top + 1)
    labels = _aligned(labels, first := next(rows))
    corner = labels[axes.side]
    if not ledger.options.origins and _leads_with_destinations(corner, titles):
        raise AmbiguousError(
            f"The headings of {name} suggest that its rows are destinations. Where do trips start?",
            [Answer(f"in the {axis}", {"origins": axis}) for axis in ("columns", "rows")],
        )
    # Columns with no heading get a false id, so that their trips are reported as dropped.
    labels[axes.side :] = ["", *(label or "(no id)" for label in labels[axes.side + 1 :])]

    def batches() -> Iterator[pa.Table]:
        for line, row in enumerate(chain([first], rows), axes.top + 2):
            if any(row[len(labels) :]):
                raise InputError(
                    f"Line {line} of {name} has more values than there are zones. Give every "
                    "column a zone's id in the top row."
                )
            if side := "".join(row[axes.side :][:1]):
                cells = row[: len(labels)]
                yield pa.table([[side] * len(cells), labels[: len(cells)], cells], HEADER)

    return load_pairs(ledger, pa.concat_tables(batches()))


def unpivot_if_matrix(ledger: Ledger, name: str, header: list[str]) -> list[str]:
    """If `part` is a matrix, replace it with a row per pair."""
    header = ["" if title.startswith("__index_level_") else title for title in header]
    rows = ledger.db.sql("SELECT coalesce(COLUMNS(* EXCLUDE line), '') FROM part")
    if not (axes := find_axes([header, *map(list, rows.limit(200).fetchall())])):
        return header
    cells = [list(header), *map(list, rows.fetchall())]
    return load_matrix(ledger, name, cells, axes)


def load_pairs(ledger: Ledger, cells: pa.Table) -> list[str]:
    """Define `part` from each cell's row, column and value. Cells with no trips are left out."""
    origins = ledger.options.origins or "rows"
    start, end = ("#2", "#1") if origins == "columns" else ("#1", "#2")
    ledger.notes.append(f"A matrix was read, with its origins in the {origins}.")
    ledger.db.register("cells", cells)
    ledger.db.execute(f"""
        CREATE OR REPLACE TABLE records AS SELECT row_number() OVER () AS line, *
        FROM (SELECT {start}::TEXT AS c0, {end}::TEXT AS c1, #3::TEXT AS c2 FROM cells)
        WHERE '' NOT IN (c0, c1, c2) AND ({ledger.of_costs} OR number(c2) IS DISTINCT FROM 0);
        CREATE OR REPLACE VIEW part AS FROM records
    """)
    return HEADER


def _leads_with_destinations(corner: str, titles: list[list[str]]) -> bool:
    """Whether the corner, or else a title, names destinations first, as "To \\ From" does."""
    if (end := names.end_of(corner)) != names.UNSTATED:
        return end == names.DESTINATION
    found = AXIS_WORD.search(" ".join(chain([corner], *reversed(titles))).lower())
    return bool(found and not found[1])


def _aligned(labels: list[str], row: list[str]) -> list[str]:
    """Add the corner cell to a top row that lacks it, as those written by R do."""
    return ["", *labels] if len(row) == len(labels) + 1 and row[-1] else labels


def _normalised(label: str) -> str:
    return re.sub(r"^0+(?=\d)|\.0$", "", label).lower()
