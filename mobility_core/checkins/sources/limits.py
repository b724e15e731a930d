"""Size limits, which refuse a file before it can fill the disk or the memory."""

from mobility_core.errors import InputError

FORMATS = "Save it as CSV. Parquet, Excel, OpenDocument, OMX, GPX and GIS files are read too."
MOST_BYTES = 20 * 10**9  # of all files together, unpacked
MOST_FILES = 20_000
MOST_COLUMNS = 1_000
MOST_SHEET_CELLS = 50_000_000
MOST_MATRIX_CELLS = 1_000_000_000

# Tables compress about tenfold, so a far higher ratio suggests a zip bomb. Small files are exempt.
MOST_PACKING = 200
ALWAYS_UNPACKED = 200 * 10**6


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The data comes to more than the limit of {MOST_BYTES / 1e9:g} GB. Leave out the "
            "columns that are not needed, or export a shorter period."
        )


def check_packing(name: str, packed: int, unpacked: int) -> None:
    check_bytes(unpacked)
    if unpacked > max(ALWAYS_UNPACKED, MOST_PACKING * packed):
        raise InputError(
            f"{name} unpacks to over {MOST_PACKING} times its size, which is the limit. If it "
            "really is a table, unpack it yourself and give the result."
        )


def check_count(name: str, what: str, count: int, most: int) -> None:
    if count > most:
        raise InputError(
            f"{name} has {count:,} {what}, and the limit is {most:,}. "
            "Save only the data that is needed, as one CSV or Parquet file."
        )
