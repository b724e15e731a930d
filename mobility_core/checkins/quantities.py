"""Parse amounts written as 1,234.5, 1.234,5 or 1 234, and durations written as 0:27:33."""

import re
from collections.abc import Iterable, Iterator

from mobility_core.checkins import names
from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.sample import MISSING_NUMBER, Column, Table

QUANTITY = r"[-+−]?\.?\d[\d\s.,'’]*(e[-+]?\d+)?"
CLOCK = r"(\d+ days?,? )?\d+:\d\d(:\d\d(\.\d+)?)?"
AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 means 1234 in Germany
OTHER_MARK = {".": ",", ",": "."}


def is_quantity(column: Column) -> bool:
    """Whether most of the values that are not missing are numbers."""
    values = [value for value in column.values if value not in MISSING_NUMBER]
    numbers = [value for value in values if re.fullmatch(QUANTITY, value, re.IGNORECASE)]
    return 2 * len(numbers) >= max(len(values), 1)


def quantity(column: Column) -> str:
    """SQL for the column as numbers, which is NULL where a value is not one.

    Raises:
        AmbiguousError: Nothing in the table tells whether 1.234 is above a thousand.
    """
    decimal, text = _decimal_mark(column), f"trim({column.sql})"
    marks = f"[{OTHER_MARK[decimal]} ''’\u00a0\u202f]"
    grouped = rf"-?[1-9]\d?\d?({marks}\d\d\d?)*{marks}\d\d\d([.,]\d+)?"
    is_grouped = f"strlen({column.sql}) > 4 AND regexp_full_match({text}, '{grouped}')"
    sql = f"number(if({is_grouped}, regexp_replace({text}, '{marks}', '', 'g'), {text}))"
    return f"coalesce(try_cast({column.sql} AS DOUBLE), {sql})" if decimal == "." else sql


def clock_seconds(column: Column) -> str:
    """SQL for a column of durations that are written as `CLOCK`. 0:45 is 45 minutes."""
    text = f"trim({column.sql})"
    seconds = f"epoch(try_cast(replace({text}, ',', '') AS INTERVAL))"
    return f"if(regexp_full_match({text}, '{CLOCK}'), {seconds}, NULL)"


def _decimal_mark(column: Column) -> str:
    """Find the decimal mark of a column, or ask.

    The evidence is tried in this order: the column's values, the other columns, the option
    `decimal`, and the file's format.
    """
    table = column.table
    if len(marks := _proven_marks(column.values)) == 1:
        return marks.pop()
    query = f"""SELECT DISTINCT trim({column.sql}) FROM {table.sql}
                WHERE contains({column.sql}, '.') OR contains({column.sql}, ',') LIMIT 10000"""
    marked = [text for (text,) in table.db.execute(query).fetchall()]
    if len(marks := _proven_marks(marked)) == 1:
        return marks.pop()
    if not (example := min(filter(AMBIGUOUS.fullmatch, marked), default="")):
        return "."
    if not marks and len(others := _proven_marks(_sampled_cells(table))) == 1:
        return others.pop()
    if table.decimal:
        return table.decimal
    mark, whole = example[-4], [v for v in column.values if re.fullmatch(r"[1-9]\d*", v)]
    if not marks:
        if any(len(value) > 3 for value in whole):  # Thousands are not marked.
            return mark
        # Whole numbers beside 1.234 suggest thousands, as decimals seldom come out whole.
        suggests_point = bool(whole) == (mark == ",")
        if not table.separator or (table.separator == "," and mark == ","):
            return "."
        if suggests_point and table.separator != ";":
            return "."
    raise AmbiguousError(
        f"In {table.name}, '{column.name}' has numbers such as {example}, where the mark could be "
        "a thousands separator or a decimal mark.",
        [
            Answer(example.replace(mark, ""), {"decimal": OTHER_MARK[mark]}),
            Answer(f"about {float(example.replace(',', '.')):.1f}", {"decimal": mark}),
        ],
    )


def _sampled_cells(table: Table) -> Iterator[str]:
    """The text of every sampled cell. Latitudes gain a 0, as 40.755 surely has decimals."""
    rows = table.db.execute(f"SELECT * EXCLUDE line FROM {table.sql}_sample").fetchall()
    for column, cells in zip(table.columns, zip(*rows, strict=True), strict=False):
        suffix = "0" if names.fits("lat", column.name) else ""
        yield from (cell.strip() + suffix for cell in cells if cell)


def _proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    marks = set()
    for text in texts:
        if AMBIGUOUS.fullmatch(text):
            continue
        if found := re.fullmatch(r"-?[1-9]\d{0,2}([.,])(\d{2,3}\1)+\d{3}", text):
            marks.add(OTHER_MARK[found[1]])
        elif found := re.fullmatch(r"-?(\d*|\d{1,3}(\D\d{3})+)([.,])\d+([eE][-+]?\d+)?", text):
            marks.add(found[3])
    return marks
