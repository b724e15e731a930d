"""Users' files, stored unchanged so that they can be read again with other options."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from mobility_core.checkins import CheckIns, Preview, ReadOptions, read_checkins
from mobility_core.errors import InputError
from mobility_core.fingerprints import digest
from mobility_core.progress import Progress, silent
from mobility_core.storage import atomic_write, read_json, write_json
from mobility_core.workspace.home import private_folder


@dataclass(frozen=True)
class Upload:
    """The files of one data set, and the user's choices about them."""

    folder: Path

    @classmethod
    def store(cls, home: Path, name: str, content: bytes) -> Self:
        return cls.store_together(home, [(name, content)])

    @classmethod
    def store_together(cls, home: Path, files: Sequence[tuple[str, bytes]]) -> Self:
        """Store files that make one data set. Each is a pair of a name and its content."""
        files = sorted(files)
        # With several files, a file's name can be read as a person's id, so it is part of the key.
        key = [
            [name if len(files) > 1 else "", hashlib.sha256(content).hexdigest()]
            for name, content in files
        ]
        folder, sources = private_folder(home, "uploads", digest(key)), []
        try:
            for index, (name, content) in enumerate(files):
                path = _write_once(private_folder(folder, str(index)), name, content)
                sources.append(path.relative_to(folder))
        except OSError:
            # Without about.json the upload is not listed, so the user could never delete it.
            if not (folder / "about.json").exists():
                shutil.rmtree(folder, ignore_errors=True)
            raise
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        return cls(folder)._write_about(files[0][0] + others, sources)

    @classmethod
    def link(
        cls, home: Path, path: Path, name: str | None = None, beside: Sequence[Path] = ()
    ) -> Self:
        """Register a file or folder without copying it. It is read again whenever it changes.

        `beside` lists further files of the same data set, such as its zones.
        """
        path = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - never raises
        if not os.access(path, os.R_OK):
            raise InputError(f"Cannot open {path}. Check the path.")
        upload = cls(private_folder(home, "uploads", digest(str(path))))
        return upload._write_about(name or path.name, [path, *beside])

    @classmethod
    def all_in(cls, home: Path) -> list[Self]:
        """The uploads in a workspace, newest first."""
        found = sorted(home.glob("uploads/*/about.json"), key=lambda each: -each.stat().st_mtime)
        return [cls(each.parent) for each in found]

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self._read_json("about").get("name", "A damaged upload")

    @property
    def file_names(self) -> list[str]:
        return [source.name for source in self._sources]

    @property
    def options(self) -> ReadOptions:
        """How the user last asked for the file to be read."""
        return ReadOptions(**self._choices("options"))

    @property
    def cells(self) -> dict[str, Any]:
        """The arguments of `Dataset` that the user last chose for the places and costs."""
        return self._choices("cells")

    @property
    def settings(self) -> dict[str, Any]:
        """All the arguments of `Dataset` that the user has set."""
        settings = self.cells | {"names": self._read_json("names")}
        if "zones" in settings:  # A zones file is read with the same options as the rows.
            settings |= {key: getattr(self.options, key) for key in ("crs", "encoding", "decimal")}
        return settings

    def _choices(self, kind: str) -> dict[str, Any]:
        choices = self._read_json("choices").get(kind, {})
        for name in filter(choices.get, ["zones", "costs"]):
            # The stored path is absolute, and the workspace may have been moved since.
            parts = PureWindowsPath(choices[name]).parts  # this splits on both / and \
            if (kept := self.folder.joinpath(*parts[-2:])).exists():
                choices[name] = str(kept)
        return choices

    def remember(self, options: ReadOptions, cells: dict[str, Any]) -> None:
        write_json(self.folder / "choices.json", {"options": asdict(options), "cells": cells})

    def remember_names(self, names: dict[str, str]) -> None:
        """Store `Dataset.names`, which includes the names given under other choices of places."""
        write_json(self.folder / "names.json", names)

    def keep_beside(self, name: str, content: bytes) -> Path:
        """Store a file that belongs with the data, such as its zones or costs."""
        folder = private_folder(self.folder, hashlib.sha256(content).hexdigest()[:20])
        return _write_once(folder, name, content)

    @property
    def preview(self) -> Preview:
        """The columns and first rows that the last read found, even if it then failed."""
        return Preview(**self._read_json("preview"))

    def table_path(self, options: ReadOptions) -> Path:
        """The path of the cached table. It changes when the files or the `options` do."""
        # Replacing a file can preserve its size and mtime, but not its ctime (except on Windows).
        stamps = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in self._file_stats]
        return self.folder / f"{digest([asdict(options), stamps])}.parquet"

    def read(self, options: ReadOptions, progress: Progress = silent) -> CheckIns:
        path = self.table_path(options)
        with contextlib.suppress(InputError):  # absent or damaged
            return CheckIns.load(path)

        def keep(preview: Preview) -> None:
            write_json(self.folder / "preview.json", asdict(preview))

        read_checkins(self._sources, options, progress, keep).save(path)
        return CheckIns.describe(path)

    @property
    def size_bytes(self) -> int:
        return sum(each.st_size for each in self._file_stats)

    @property
    def _file_stats(self) -> list[os.stat_result]:
        files = [each for path in self._sources for each in [path, *sorted(path.rglob("*"))]]
        return [file.stat() for file in files if file.exists()]

    @property
    def _sources(self) -> list[Path]:
        return [self.folder / source for source in self._read_json("about").get("sources", [])]

    def _write_about(self, name: str, sources: list[Path]) -> Self:
        if (about := {"name": name, "sources": list(map(str, sources))}) != self._read_json(
            "about"
        ):
            write_json(self.folder / "about.json", about)
        return self

    def _read_json(self, subject: str) -> dict[str, Any]:
        return read_json(self.folder / f"{subject}.json") or {}


def _write_once(folder: Path, name: str, content: bytes) -> Path:
    if not (path := folder / safe_name(name)).exists():
        with atomic_write(path) as partial:
            partial.write_bytes(content)
    return path


def safe_name(name: str) -> str:
    """A file name that is valid on every system, and as close to `name` as possible."""
    name = re.sub(r'[\\/:*?"<>|\0-\x1f]', "_", name)[-60:].strip(". ") or "upload"
    return re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", name)  # Windows' devices
