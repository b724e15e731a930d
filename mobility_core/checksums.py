"""A checksum over every byte of a Parquet file or a zip archive, kept in the file itself.

Parquet's page checksums leave out the footer and the page headers, and DuckDB neither writes nor
reads them. Those of a zip archive leave out its directory. So a file is written with `BLANK` in its
metadata (under `KEY`) or as its comment, and `stamp` then fills that in.
"""

import mmap
import zlib
from lzma import LZMAError
from os import SEEK_END
from pathlib import Path
from zipfile import BadZipFile, ZipFile

KEY = "mobility.checksum"
_PREFIX, _ZEROS = b"mobility-crc32=", b"00000000"
BLANK = (_PREFIX + _ZEROS).decode()
_CHUNK_BYTES = 1 << 20
# A damaged directory can ask for any decompressor, a password, or a place before the file's start.
_ZIP_ERRORS = (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, ValueError, zlib.error)


def stamp(path: Path) -> None:
    """Replace the `BLANK` in a newly written file with its checksum."""
    at = _position(path)
    checksum = _checksum(path, at)
    with path.open("rb+") as file:
        file.seek(at)
        file.write(checksum)


def is_intact(path: Path) -> bool:
    """Whether the file was stamped, and no byte of it has changed since."""
    try:
        at = _position(path)
    except ValueError:  # empty, or never stamped
        return False
    with path.open("rb") as file:
        file.seek(at)
        return file.read(len(_ZEROS)) == _checksum(path, at)


def stamp_archive(path: Path) -> None:
    """Give a newly written zip archive its checksum."""
    with ZipFile(path, "a") as archive:
        archive.comment = BLANK.encode()
    stamp(path)


def is_intact_archive(path: Path) -> bool:
    """Whether a zip archive is as it was stamped or, if it never was, shows no damage."""
    if is_intact(path):
        return True
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            # A damaged length in the directory hides later members, but the end record counts them.
            file.seek(-12, SEEK_END)
            n_members = int.from_bytes(file.read(2), "little")
            is_complete = n_members == len(archive.infolist())
            return not archive.comment and is_complete and archive.testzip() is None
        except _ZIP_ERRORS:
            return False


def _position(path: Path) -> int:
    """Of the digits. They come last, after any value of the user's that looks like them."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if (start := content.rfind(_PREFIX)) < 0:
            raise ValueError(f"{path} has no checksum.")
    return start + len(_PREFIX)


def _checksum(path: Path, at: int) -> bytes:
    """Of all but the digits at `at`."""
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(min(_CHUNK_BYTES, at - file.tell())):
            crc = zlib.crc32(chunk, crc)
        file.seek(at + len(_ZEROS))
        return b"%08x" % zlib.crc32(file.read(), crc)
