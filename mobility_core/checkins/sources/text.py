"""Convert a text file in any encoding to UTF-8 with Unix line ends."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from charset_normalizer import CharsetMatch, from_bytes

from mobility_core.checkins.sources.limits import FORMATS
from mobility_core.errors import InputError

BLOCK = 1 << 20
# Central European cp1250 is left out, because the detector would choose it for Western text too.
ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
]
EMPTY_LINE = re.compile("\n(?=\n)")


def detect(content: bytes, name: str) -> CharsetMatch:
    """Detect the encoding of some bytes. `str` of the result is their text."""
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf).best()
    if match is None:
        raise InputError(f"{name} is not a text file. {FORMATS}")
    return match


def copy_as_utf8(source: Path, name: str, target: Path, encoding: str | None) -> str:
    """Write the text of `source` to `target`, and return the encoding that it had."""
    if not encoding and _is_plain(source):
        with suppress(OSError):  # Windows may not allow links.
            target.symlink_to(source.absolute())
            return "utf_8"
    encoding = encoding or detect(_first_non_ascii_block(source), name).encoding
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"The encoding '{encoding}' is unknown. Try utf-8 or cp1252.") from None
    with (
        source.open(encoding=encoding, errors="replace") as text,
        # "x" refuses to write through a link
        target.open("x", encoding="utf-8", newline="") as out,
    ):
        while block := text.read(BLOCK) + text.readline(BLOCK):
            # DuckDB does not count empty lines, so each gets a space to keep line numbers right.
            out.write(EMPTY_LINE.sub("\n ", "\n" + block.lstrip("\ufeff"))[1:].replace("\0", ""))
    return encoding


def _is_plain(path: Path) -> bool:
    """Whether a file needs no conversion: ASCII, with Unix line ends and no empty lines."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            breaks = np.frombuffer(b"\n" + block, np.uint8) == ord("\n")
            has_empty_line = (breaks[1:] & breaks[:-1]).any()  # much faster than `in` for a pair
            if has_empty_line or not block.isascii() or b"\r" in block or b"\0" in block:
                return False
    return True


def _first_non_ascii_block(path: Path) -> bytes:
    """The part of a file to give the detector, since the whole may not fit in memory."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            if b"\0" in block:  # UTF-16 must not be cut in the middle of a two-byte character.
                return block[: len(block) // 2 * 2]
            if not block.isascii():
                return block
    return b""
