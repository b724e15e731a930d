"""The rule that no output replaces a file that was read.

Readers call `protect`, and `storage.atomic_write`, through which every file is written, calls
`check_output`. Files are told apart as the disk does it, so links and spellings do not matter.
"""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from mobility_core.errors import InputError

Kind: TypeAlias = Literal["check-ins", "model", "scenario", "other"]
Identity: TypeAlias = tuple[int, int, int, int]

SHAPEFILE_SIDECARS = (".shx", ".dbf", ".prj", ".cpg")


@dataclass
class _Files:
    read: set[Identity] = field(default_factory=set)
    own: dict[Identity, Kind] = field(default_factory=dict)  # those known to be made by us
    planned: set[Identity] = field(default_factory=set)  # those that a command is to replace


_scopes = [_Files()]


def protect(path: Path, kind: Kind | None = None) -> None:
    """Note that a file is read. One that we saved as a `kind` may be saved again as that kind."""
    files = _scopes[-1]
    for each in [path, *_sidecars(path)]:
        if identity := _identity(each):
            if identity in files.planned:
                raise _refusal(each)
            files.read.add(identity)
    if kind:
        note_own(path, kind)


def note_own(path: Path, kind: Kind) -> None:
    """Let a program write a file, read it back, and write it again."""
    if identity := _identity(path):
        _scopes[-1].own[identity] = kind


def check_output(path: Path, kind: Kind) -> None:
    """Raise InputError if writing a file of this `kind` to `path` would destroy an input."""
    files, identity = _scopes[-1], _identity(path)
    if identity in files.read and files.own.get(identity) != kind:
        raise _refusal(path)


@contextmanager
def planned_outputs(paths: Sequence[Path]) -> Iterator[None]:
    """Run a command that will write `paths`. It is refused as soon as it reads one of them."""
    for path in paths:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    # Whether the disk tells a.csv from A.csv cannot be asked before they exist.
    places = [(path.parent.resolve(), path.name.casefold()) for path in paths]
    for path, place in zip(paths, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{path} is named for two outputs. They need a file each.")
    _scopes.append(_Files(planned=set(filter(None, map(_identity, paths)))))
    try:
        yield
    finally:
        _scopes.pop()


def _identity(path: Path) -> Identity | None:
    """The size and time are part of it, as a deleted file's number is soon given to another."""
    try:
        state = path.stat()
    except OSError:  # whoever opens it will say why
        return None
    return state.st_dev, state.st_ino, state.st_size, state.st_mtime_ns


def _sidecars(path: Path) -> list[Path]:
    if path.suffix.lower() != ".shp":
        return []
    namesakes = path.parent.glob(f"{glob.escape(path.stem)}.*")
    return [each for each in namesakes if each.suffix.lower() in SHAPEFILE_SIDECARS]


def _refusal(path: Path) -> InputError:
    return InputError(f"{path} is the input file. Choose another name for the output.")
