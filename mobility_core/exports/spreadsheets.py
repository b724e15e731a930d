"""CSV files that spreadsheets open with the right encoding, and without running any formula."""

import codecs

import pandas as pd

BYTE_ORDER_MARK = codecs.BOM_UTF8  # Without it, Excel assumes the system's own encoding.


def as_text(values: pd.Series) -> pd.Series:
    """Put an apostrophe before what a spreadsheet would run as a formula. -12 is left alone."""
    runs = values.str.match(r"\s*[=+\-@]|[\t\r]") & ~values.str.fullmatch(r"[+-]?\d+(\.\d+)?")
    return values.mask(runs.fillna(False).astype(bool), "'" + values)


def to_csv(table: pd.DataFrame) -> bytes:
    """The table as CSV for Excel: no index, UTF-8 with a byte order mark, and no formulas."""
    texts = table.select_dtypes(["object", "string", "category"]).astype("str")
    inert = table.assign(**{name: as_text(column) for name, column in texts.items()})
    return BYTE_ORDER_MARK + inert.to_csv(index=False).encode()
