"""Find the tables inside folders, archives and workbooks."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from tempfile import mkdtemp
from typing import IO, Any

from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sources import limits, omx, workbook
from mobility_core.checkins.sources.files import File
from mobility_core.checkins.sources.text import BLOCK
from mobility_core.errors import InputError
from mobility_core.overwriting import protect

DEEPEST = 4  # archives within archives
ZIP, OLD_EXCEL = (b"PK\3\4", b"PK\5\6"), b"\xd0\xcf\x11\xe0"
COMPRESSED: dict[bytes, tuple[str, Callable[[Path], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"BZh": ("bzip2", bz2.open),
    b"\xfd7zXZ": ("xz", lzma.open),
}
DAMAGED = (EOFError, OSError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
DATA_FILE = re.compile(
    r"[^.]+|.*\.(csv|tsv|tab|txt|dat|t?gz|bz2|xz|tar|zip|parquet|xls[xmb]?|ods|"
    r"omx|gpx|plt|geojson|gpkg|shp)",
    re.I,
)
HIDDEN = re.compile(r"[._~].*")
NOTES = re.compile(r"(?!.*\.csv).*read_?me.*|licen[cs]e(\.\w+)?", re.I)


def find_tables(paths: Sequence[Path], ledger: Ledger) -> list[File]:
    """Every table in `paths`, unpacked into the ledger's folder where that is needed."""
    unpacker = _Unpacker(ledger)
    files = [file for path in dict.fromkeys(paths) for file in unpacker.listed(path)]
    for file in files:
        protect(file.path)
    limits.check_count("The data", "files", len(files), limits.MOST_FILES)
    limits.check_bytes(sum(file.path.stat().st_size for file in files))
    tables = [table for file in files for table in unpacker.tables(file)]
    if not tables:
        given = ", ".join(path.name for path in paths) or "an empty list"
        raise InputError(f"No table was found in {given}. {limits.FORMATS}")
    return tables


class _Unpacker:
    def __init__(self, ledger: Ledger) -> None:
        self.folder, self.passed_over = ledger.folder, ledger.passed_over
        self.written = 0

    def listed(self, path: Path) -> list[File]:
        if not path.is_dir():
            return [File(path.name, path)]
        inside = sorted(f.relative_to(path).as_posix() for f in path.rglob("*") if f.is_file())
        return [File(name, path / name) for name in inside if self._wants(name)]

    def _wants(self, name: str) -> bool:
        path = PurePath(name)
        if any(map(HIDDEN.fullmatch, path.parts)):
            return False
        if not (wanted := DATA_FILE.fullmatch(path.name) and not NOTES.fullmatch(path.name)):
            self.passed_over.append(name)
        return bool(wanted)

    def tables(self, file: File, depth: int = 0) -> Iterator[File]:
        limits.check_count(file.name, "levels of packing", depth, DEEPEST)
        opening = file.opening()
        codecs = (codec for magic, codec in COMPRESSED.items() if opening.startswith(magic))
        kind, unpack = next(codecs, ("zip, tar or Excel", None))
        try:
            if unpack:
                yield from self._unpacked(file.name, unpack(file.path), file, depth)
            elif opening.startswith(ZIP):
                yield from self._zipped(file, depth)
            elif opening[257:262] == b"ustar":
                yield from self._tarred(file, depth)
            elif opening.startswith(OLD_EXCEL):
                yield from self._sheets(file)
            elif opening.startswith(omx.MAGIC):
                for name in omx.matrix_names(file.path):
                    yield File(f"{file.name}/{name}", file.path, file.name, name)
            else:
                yield file
        except DAMAGED as error:
            if getattr(error, "errno", None):  # The disk's fault, not the file's.
                raise
            raise InputError(
                f"{file.name} is a damaged or incomplete {kind} file. Download or save it again."
            ) from error
        except RuntimeError as error:  # How zipfile refuses passwords and unknown methods.
            raise InputError(
                f"{file.name} has a password, or is packed in an unusual way. Unpack it first."
            ) from error

    def _zipped(self, file: File, depth: int) -> Iterator[File]:
        with zipfile.ZipFile(file.path) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            size = sum(member.file_size for member in members)
            limits.check_packing(file.name, file.path.stat().st_size, size)
            limits.check_count(file.name, "files", len(members), limits.MOST_FILES)
            if workbook.is_workbook(archive):
                workbook.check_extent(archive, file.name)
                yield from self._sheets(file)
                return
            if any(member.filename.lower().endswith(".shp") for member in members):
                yield file  # A shapefile is several files.
                members = [m for m in members if m.filename.lower().endswith(".csv")]
            for member in members:
                if not member.is_dir() and self._wants(member.filename):
                    yield from self._unpacked(member.filename, archive.open(member), file, depth)

    def _tarred(self, file: File, depth: int) -> Iterator[File]:
        with tarfile.open(file.path) as archive:
            members = sorted(archive, key=lambda member: member.name)
            limits.check_count(file.name, "files", len(members), limits.MOST_FILES)
            for member in members:
                packed = archive.extractfile(member) if member.isfile() else None
                if packed and self._wants(member.name):
                    yield from self._unpacked(member.name, packed, file, depth)

    def _sheets(self, file: File) -> Iterator[File]:
        sheets = workbook.sheets_as_csv(file.path, file.name, Path(mkdtemp(dir=self.folder)))
        for title, path in sheets.items():
            yield File(f"{file.name}/{title}" if len(sheets) > 1 else file.name, path, file.name)

    def _unpacked(self, name: str, packed: IO[bytes], origin: File, depth: int) -> Iterator[File]:
        path, size = Path(mkdtemp(dir=self.folder), "unpacked"), origin.path.stat().st_size
        with packed, path.open("wb") as out:
            while block := packed.read(BLOCK):
                self.written += out.write(block)
                limits.check_packing(origin.name, size, out.tell())
                limits.check_bytes(self.written)
        return self.tables(File(name, path), depth + 1)
