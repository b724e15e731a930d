"""Users' files, kept as they came, so that they can be read again in another way."""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from mobility_core.checkins import CheckIns, ReadOptions, read_checkins
from mobility_core.errors import InputError
from mobility_core.storage import atomic_write, write_json
from mobility_core.workspace.home import digest, private_folder


@dataclass(frozen=True)
class Upload:
    """The folder is named after the content: a changed file never meets its old results."""

    folder: Path

    @classmethod
    def store(cls, home: Path, name: str, content: bytes) -> Self:
        upload = cls(private_folder(home, "uploads", hashlib.sha256(content).hexdigest()[:20]))
        if not upload._source.exists():
            with atomic_write(upload._source) as partial:
                partial.write_bytes(content)
        write_json(upload.folder / "name.json", name)
        return upload

    @classmethod
    def all_in(cls, home: Path) -> list[Self]:
        """Newest first."""
        names = sorted(home.glob("uploads/*/name.json"), key=lambda name: -name.stat().st_mtime)
        return [cls(name.parent) for name in names]

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return json.loads((self.folder / "name.json").read_text())

    @property
    def options(self) -> ReadOptions:
        """How the user last asked for the file to be read."""
        return ReadOptions(**self._choices.get("options", {}))

    @property
    def cell_km(self) -> float | None:
        """The cell size that the user last chose for it, if any."""
        return self._choices.get("cell_km")

    def remember(self, options: ReadOptions, cell_km: float | None) -> None:
        write_json(self.folder / "choices.json", {"options": asdict(options), "cell_km": cell_km})

    def read(self, options: ReadOptions) -> CheckIns:
        path = self.folder / f"{digest(asdict(options))}.parquet"
        with contextlib.suppress(InputError):  # absent or damaged
            return CheckIns.load(path)
        read_checkins(self._source, options).save(path)
        return CheckIns.load(path)

    @property
    def _source(self) -> Path:
        return self.folder / "upload"

    @property
    def _choices(self) -> dict[str, Any]:
        path = self.folder / "choices.json"
        return json.loads(path.read_text()) if path.exists() else {}
