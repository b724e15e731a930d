"""Delimited text. DuckDB parses it; finding the table inside the file is done here.

DuckDB's own sniffer reads a file with one short row as a single column, and mistakes a padded title
for the header. Both are easy to get right when rows are known to hold times and coordinates.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from mobility_core.checkins.ledger import LINES_PER_FILE, MALFORMED, Ledger
from mobility_core.checkins.names import count_roles
from mobility_core.checkins.sources import limits, matrix
from mobility_core.checkins.sources.files import File
from mobility_core.checkins.sources.text import BLOCK, copy_as_utf8
from mobility_core.errors import InputError

SEPARATORS = ",;\t| "
HEAD_LINES = 200
GEOLIFE_HEADER = ["lat", "lon", "break", "altitude", "days", "date (UTC)", "time (UTC)"]
NUMBER_OR_TIME = re.compile(
    r"[-+−]?\d+([.,]\d+)?([eE][-+]?\d+)?|\d{1,3}([.,'’ \xa0\u202f]\d{3})+([.,]\d+)?|"
    r"\d+[-/.:]\d+[-/.:]\d[\w :.+-]*"
)
WKT = re.compile(r"(MULTI)?(POINT|LINESTRING|POLYGON) ?\(")
OUTLINE = re.compile(r"(POLYGON|LINESTRING) ?Z? ?\([-+\d .,()eE]*(\)|$)")
PADDED = re.compile(r"[*#] | +\S|.*\S  +\S")
OTHER_FORMATS = {
    "a TNTP file": "<NUMBER OF",
    "an Emme batch file": r"(c.*\n)*t matrices",
    "a wrapped or scaled Visum matrix": r"\$V[MN]*\b|(?s:\$O.*\* Fa.tor\s+(?!\s|1\.0*\s))",
}

Rows = list[list[str]]


class NoTableError(InputError):
    """The file is text, but nothing in it looks like rows of data."""


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skip_lines: int
    quotes: list[str]  # the quote characters to try in turn, where "" means no quoting


def load_delimited(ledger: Ledger, file: File, index: int) -> list[str]:
    """Define `part`, and record the lines that have too few or too many fields."""
    # The copy also has a name that DuckDB cannot mistake for a glob.
    path, name = ledger.folder / "source.txt", file.name
    path.unlink(missing_ok=True)
    encoding = copy_as_utf8(file.path, name, path, ledger.options.encoding)
    if encoding != "utf-8":
        ledger.notes.append(f"The text was decoded as {encoding}.")
    lines = _head(path)
    separator = _find_separator(lines, name)
    if separator == " " and any(map(PADDED.match, lines)):
        lines = _head(path := _without_padding(path))
    ledger.separators[name] = "" if file.book else separator
    if axes := matrix.find_axes(_split(lines, separator)):
        with path.open(encoding="utf-8") as text:
            return matrix.load_matrix(ledger, name, _rows(text, separator), axes)
    layout = _find_layout(lines, separator, name, ledger.notes)
    limits.check_count(name, "columns", len(layout.header), limits.MOST_COLUMNS)

    fields = [f"c{i}" for i in range(len(layout.header))]
    columns = dict.fromkeys(fields, "VARCHAR")
    for quote in layout.quotes:
        ledger.db.execute("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
        ledger.db.execute(
            """CREATE OR REPLACE TABLE records AS FROM read_csv(
                   $1, delim = $2, skip = $3, columns = $4, header = false, auto_detect = false,
                   quote = $5, escape = $5, new_line = '\\n', store_rejects = true)""",
            [str(path), layout.separator, layout.skip_lines, columns, quote],
        )
        if not (line := quote and _stray_quote(ledger, layout, fields)):
            break
    else:
        raise InputError(f"Line {line} opens a quotation mark that is not closed. Correct {name}.")
    path.unlink()
    ledger.db.execute(
        "CREATE OR REPLACE TABLE rejects AS SELECT DISTINCT ON (line) * FROM reject_errors"
    )
    broken = rf"""SELECT line + {index * LINES_PER_FILE} AS line FROM rejects
                  WHERE regexp_matches(csv_line, '[^\s,;|"]')"""
    ledger.record(MALFORMED, broken)
    _number_lines(ledger, fields, layout.skip_lines)
    return layout.header


def holds_table(path: Path) -> bool:
    """Whether a comma-separated file has rows of data, as opposed to notes or nothing."""
    rows = _split(_head(path), ",")
    return any(count_roles(row) >= 2 or _count_values(row) >= 3 for row in rows)


def _number_lines(ledger: Ledger, fields: list[str], skipped: int) -> None:
    """Define `part`. A record's line is its rank, plus the lines skipped and rejected before it."""
    blank = " AND ".join(f"coalesce(trim({field}), '') = ''" for field in fields)
    blank = f"(c0 IS NULL OR c0 < '!') AND {blank}"  # DuckDB's statistics can rule this out.
    ranked = f"SELECT rowid + {skipped + 1} AS line, * FROM records"
    (untidy,) = ledger.one(f"SELECT EXISTS (FROM rejects) OR EXISTS (FROM records WHERE {blank})")
    if not untidy:  # The usual case needs no copy.
        ledger.db.execute(f"CREATE VIEW part AS {ranked}")
        return
    ledger.db.execute(f"""
        CREATE OR REPLACE TABLE records AS
        SELECT line + coalesce(passed, 0) AS line, {", ".join(fields)}
        FROM ({ranked} WHERE NOT ({blank})) ASOF LEFT JOIN (
            SELECT line - passed + 1 AS next_rank, max(passed) AS passed
            FROM (SELECT line::BIGINT AS line, rank() OVER (ORDER BY line) AS passed FROM rejects)
            GROUP BY 1
        ) ON line >= next_rank;
        CREATE VIEW part AS FROM records
    """)


def _stray_quote(ledger: Ledger, layout: Layout, fields: list[str]) -> int | None:
    """The line of an unclosed quote, if any. It would silently swallow the rows after it."""
    swallows = r"regexp_matches(csv_line, '\S.*\n\s*\S')"
    is_stray = "true" if "" in layout.quotes else swallows
    query = "SELECT min(line) FROM reject_errors WHERE error_type = 'UNQUOTED VALUE'"
    if line := ledger.one(f"{query} AND {is_stray}")[0]:
        return line
    # A swallowed row makes a long field, and testing the length first is much faster.
    has_break = " OR ".join(f"strlen({c}) > 20 AND contains({c}, chr(10))" for c in fields)
    query = f"SELECT rowid, * FROM records WHERE {has_break} LIMIT 10000"
    for rank, *cells in ledger.db.sql(query).fetchall():
        inner = [text.split(layout.separator) for c in cells if c for text in c.split("\n")[1:]]
        if any(len(row) == len(fields) and _is_data(row) for row in inner):
            return rank + layout.skip_lines + 1
    return None


def _head(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as file:
        lines = islice(StringIO(file.read(BLOCK)), HEAD_LINES)
    # Shorten WKT geometries, whose commas and spaces would be mistaken for separators.
    return [OUTLINE.sub(r"\1(0)", line)[:50_000] for line in lines]


def _without_padding(path: Path) -> Path:
    """A copy with one space between fields, no "* comment" lines, and no # before the header."""
    copy = path.with_name("unpadded.txt")
    with path.open(encoding="utf-8") as lines, copy.open("w", encoding="utf-8", newline="") as out:
        for line in lines:
            fields = [] if line.startswith("*") else line.removeprefix("# ").split()
            out.write(f"{' '.join(fields) or ' '}\n")
    return copy


def _find_separator(lines: list[str], name: str) -> str:
    opening = "".join(lines).lstrip()
    if not opening:
        raise NoTableError(f"{name} is empty. It needs a table with rows.")
    for kind, pattern in OTHER_FORMATS.items():
        if re.match(pattern, opening):
            raise InputError(f"{name} is {kind}, which is not read. {limits.FORMATS}")
    if opening.startswith(("<", "{", "[{")) and not any(map(_is_data, _split(lines, ","))):
        raise InputError(f"{name} holds XML or JSON, not a table. {limits.FORMATS}")
    return max(SEPARATORS, key=lambda separator: _score(_split(lines, separator), separator))


def _find_layout(lines: list[str], separator: str, name: str, notes: list[str]) -> Layout:
    """Find the header, the first line of data and the quoting, from the first lines."""
    if lines[1:2] == ["WGS 84\n"]:  # a Geolife .plt file
        return Layout(",", GEOLIFE_HEADER, 6, ['"'])
    rows = _split(lines, separator)
    data = [i for i, row in enumerate(rows) if _is_data(row)]
    # Failing that, accept rows with one number, such as "A,B,30".
    data = data or [i for i, row in enumerate(rows) if len(row) >= 3 and _count_values(row)]
    while data and data[0] and _shares_a_value(rows[data[0] - 1], [rows[i] for i in data]):
        data.insert(0, data[0] - 1)
    header_at = _find_header(rows, data[0] if data else len(rows))
    if header_at is None and not data:
        raise NoTableError(
            f"No table of times and coordinates was found in {name}. Save it as CSV, with a row "
            "per check-in and columns for user, time, latitude and longitude."
        )
    start = data[0] if header_at is None else header_at
    if start:
        notes.append(f"The table starts on line {start + 1}.")
    # Tab-separated files seldom quote anything, so their texts may hold any quotation marks.
    quotes = ['"', ""] if separator == "\t" and '"' not in lines[start] else ['"']
    if header_at is None:
        return Layout(separator, [""] * mode(len(rows[i]) for i in data), start, quotes)
    header = rows[start]
    body = [rows[i] for i in data if i > start]
    is_short = all(len(row) == len(header) + 1 and row[-1] for row in body)
    if body and is_short and re.match(r'"\d+"', lines[start + 1]):
        header = ["", *header]  # R numbers the rows, in quotes, and gives that column no heading.
    # Rows may end in a spare separator. Values beyond the header mean that fields have shifted.
    width = mode(len(row) for row in [header, *body] if not any(row[len(header) :]))
    return Layout(separator, (header + [""] * width)[:width], start + 1, quotes)


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _split(lines: list[str], separator: str) -> Rows:
    try:
        return list(_rows(lines, separator))
    except csv.Error:  # A stray quote ran past the field size limit.
        return [line.split(separator) for line in lines]


def _count_values(row: list[str]) -> int:
    """How many cells of a row are numbers or times. A WKT geometry counts as two."""
    return sum(2 if WKT.match(cell) else bool(NUMBER_OR_TIME.fullmatch(cell)) for cell in row)


def _is_data(row: list[str]) -> bool:
    return _count_values(row) >= 2


def _shares_a_value(row: list[str], data: Rows) -> bool:
    """Whether a row with few numbers, such as "2A,2B,", has a value in common with the data."""
    alike = (other for other in data if len(other) == len(row))
    return any(a and a == b for other in alike for a, b in zip(row, other, strict=True))


def _score(rows: Rows, separator: str) -> float:
    """A separator's score: how many of the fields are numbers, times or known column names."""
    found = sum(_count_values(row) for row in rows if len(row) >= 3 or _is_data(row))
    found += max(map(count_roles, rows[:30]))
    # Spaces score less, because they also split times and titles into pieces.
    return found / 3 if separator == " " else found


def _find_header(rows: Rows, first_data: int) -> int | None:
    """The row with the most known names or, failing that, a full row just above the data."""
    named = max(range(len(rows)), key=lambda i: count_roles(rows[i]))
    if count_roles(rows[named]) >= 2 and not _is_data(rows[named]):
        return named
    above = [i for i in range(first_data) if any(rows[i])]
    if above and first_data < len(rows):
        words = sum(bool(cell) for cell in rows[above[-1]])
        fewest = 2 if any(map(WKT.match, rows[first_data])) else 3  # An id and a shape will do.
        if words >= max(fewest, len(rows[first_data]) - 1) and not _count_values(rows[above[-1]]):
            return above[-1]
    return None
