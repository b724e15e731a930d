"""Convert a text file in any encoding to UTF-8 with Unix line ends."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

import chardet
import numpy as np

from mobility_core.checkins.sources.limits import FORMATS
from mobility_core.errors import InputError

BLOCK = 1 << 20
# What spreadsheets write. A few place names are too little text to tell rarer encodings from these.
CODE_PAGES = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "gb18030": "Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", *CODE_PAGES]
STRAY = "stray"  # the name under which `_stray_bytes` handles decoding errors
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
            return "utf-8"
    encoding = encoding or _encoding_of(source, name)
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"The encoding '{encoding}' is unknown. Try utf-8 or cp1252.") from None
    with (
        source.open(encoding=encoding, errors=STRAY) as text,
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


def _encoding_of(path: Path, name: str) -> str:
    sample = _sample(path)
    fields = sample.decode(errors="replace").split("\n")
    if b"\0" not in sample and 2 * sum("\ufffd" in field for field in fields) < len(fields):
        return "utf-8"  # chardet would rule this out because of a single stray byte.
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
    )
    # Western text is the commonest, and a few of its accented names often fit cp1250 as well.
    best = max(guesses, key=lambda g: g["confidence"] * (4 if g["encoding"] == "cp1252" else 1))
    if best["encoding"] is None:
        raise InputError(f"{name} is not a text file. {FORMATS}")
    return best["encoding"]


def _sample(path: Path) -> bytes:
    """The first distinct fields that are not ASCII. The numbers around them mislead a detector."""
    with path.open("rb") as file:
        while block := file.read(BLOCK) + file.readline(BLOCK):
            if b"\0" in block:  # UTF-16 must not be cut in the middle of a two-byte character.
                return block[: len(block) // 2 * 2]
            if not block.isascii():
                fields = dict.fromkeys(re.split(rb"[,;\t\r\n]", block))
                return b"\n".join(field for field in fields if not field.isascii())
    return b""
