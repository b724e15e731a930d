"""Bytes to text: a file in any encoding, to UTF-8 with Unix line ends."""

import codecs
import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from mobility_core.checkins.sources.limits import FORMATS
from mobility_core.errors import InputError

BLOCK = 1 << 20
# What spreadsheets write, commonest first. A few place names cannot tell rarer ones from these.
CODE_PAGES = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "gb18030": "Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
ENCODINGS = ["utf_16", *CODE_PAGES, "utf_16_le", "utf_16_be"]
STRAY = "stray"  # the name of a way to handle errors in decoding
EMPTY_LINE = re.compile("\n(?=\n)")


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """A byte that is not UTF-8 is nearly always a letter that a Windows program added."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY, _stray_bytes)


def copy_as_utf8(source: Path, name: str, target: Path, encoding: str | None) -> str:
    """Write the text of `source` to `target`, and return the encoding that it had."""
    if not encoding and _is_plain(source):
        with suppress(OSError):  # Windows may not allow links.
            target.symlink_to(source.absolute())
            return "utf_8"
    encoding = encoding or _guess_encoding(source, name)
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"The encoding '{encoding}' is unknown. Try utf-8 or cp1252.") from None
    with (
        source.open(encoding=encoding, errors=STRAY) as text,
        target.open("x", encoding="utf-8", newline="") as out,  # never through a link
    ):
        while block := text.read(BLOCK) + text.readline(BLOCK):
            # DuckDB passes over empty lines without counting them, which would shift line numbers.
            out.write(EMPTY_LINE.sub("\n ", "\n" + block.lstrip("\ufeff"))[1:].replace("\0", ""))
    return encoding


def _is_plain(path: Path) -> bool:
    """Whether a copy would be the same: ASCII, with Unix line ends and no empty lines."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            breaks = np.frombuffer(b"\n" + block, np.uint8) == ord("\n")
            has_empty_line = (breaks[1:] & breaks[:-1]).any()  # much faster than `in` for a pair
            if has_empty_line or not block.isascii() or b"\r" in block or b"\0" in block:
                return False
    return True


def _guess_encoding(source: Path, name: str) -> str:
    sample = _telling_lines(source)
    valid = [
        b"\0" not in line and "\ufffd" not in line.decode(errors="replace")
        for line in sample.split(b"\n")
    ]
    if 2 * sum(valid) > len(valid):  # UTF-8 is no accident, however odd its names and emoji look.
        return "utf_8"
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf)
    if not matches:
        raise InputError(f"{name} is not a text file. {FORMATS}")
    chaos = {page: match.chaos for match in matches for page in match.could_be_from_charset}
    return min(chaos, key=lambda page: (chaos[page], ENCODINGS.index(page)))


def _telling_lines(path: Path) -> bytes:
    """The first lines that are not plain ASCII: in a table they may be few, and come late."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            if b"\0" in block:  # Two bytes a character: lines cannot be picked out.
                return block[: len(block) // 2 * 2]
            if not block.isascii():
                return b"\n".join(line for line in block.splitlines() if not line.isascii())
    return b""
