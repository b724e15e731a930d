"""The files, sheets and matrices of a source, and which of them to read."""

import re
from dataclasses import dataclass
from pathlib import Path

from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.ledger import some
from mobility_core.checkins.sources.text import BLOCK
from mobility_core.errors import InputError

GIS = re.compile(rb"PK\x03\x04|\0\0\x27\x0a|SQLite format 3|.{,3}\s*{.*\"Feature", re.DOTALL)


@dataclass(frozen=True)
class File:
    """A table in a file. `name` is only shown to users, and never becomes part of a path."""

    name: str
    path: Path
    book: str = ""  # the name of the workbook or OMX file that it is part of
    matrix: str = ""  # its name in an OMX file

    def opening(self) -> bytes:
        """The first bytes, which tell a format more reliably than a name does."""
        with self.path.open("rb") as file:
            return file.read(2048)

    def is_gis(self) -> bool:
        """Whether `read_geometries` is needed. GeoParquet in degrees is read as any Parquet is."""
        if not (opening := self.opening()).startswith(b"PAR1"):
            return bool(GIS.match(opening))
        with self.path.open("rb") as file:
            file.seek(max(self.path.stat().st_size - BLOCK, 0))
            return bool(re.search(rb'ProjectedCRS|"encoding": ?"(multi)?(point|poly)', file.read()))


def chosen(tables: list[File], name: str) -> list[File]:
    """The tables that the option `table` names. "a + b" names two."""
    matches = [each for each in tables if f"/{each.name}".lower().endswith(f"/{name.lower()}")]
    if not matches and " + " in name:
        return [table for each in name.split(" + ") for table in chosen(tables, each)]
    if not matches:
        found = some([table.name for table in tables])
        raise InputError(f"There is no file or sheet called '{name}'. Choose one of: {found}.")
    return matches


def ask_which(rivals: list[File], files: list[File], may_add: bool = True) -> None:
    """Ask which of several sheets or matrices to read. The other `files` are read anyway."""
    if len(rivals) > 1:
        others = [file.name for file in files if file not in rivals]
        ways = {f"'{f.name.removeprefix(rivals[0].book + '/')}'": [f.name] for f in rivals}
        if may_add:
            ways["all of them together"] = [file.name for file in rivals]
        raise AmbiguousError(
            f"{rivals[0].book} holds several tables. Which one should be read?",
            [Answer(label, {"table": " + ".join(each + others)}) for label, each in ways.items()],
        )
