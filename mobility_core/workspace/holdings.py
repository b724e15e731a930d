"""What the workspace holds, and deleting it."""

import contextlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from mobility_core.checkins import CheckIns
from mobility_core.errors import InputError
from mobility_core.workspace.fits import fits_of
from mobility_core.workspace.queues import Queue
from mobility_core.workspace.uploads import Upload


@dataclass(frozen=True)
class Holding:
    """A data set with all that came from it, or a download."""

    id: str
    name: str
    paths: list[Path]

    @property
    def size_bytes(self) -> int:
        size = 0
        for path in [*self.paths, *(each for top in self.paths for each in top.rglob("*"))]:
            with contextlib.suppress(FileNotFoundError):  # a fit is writing there
                size += path.stat().st_size * path.is_file()
        return size

    @property
    def n_models(self) -> int:
        return sum(1 for path in self.paths for _ in path.glob("*/model.npz"))

    def delete(self) -> None:
        """Its fits stop too. A file that was opened where it lay is left alone."""
        for ticket in (ticket for queue in Queue.all() for ticket in queue.waiting()):
            with contextlib.suppress(FileNotFoundError):  # it has just ended
                if Path(json.loads(ticket.request.read_text())["checkins"]).parent in self.paths:
                    ticket.withdraw()
        for path in filter(Path.exists, self.paths):
            if path.is_file():
                path.unlink()
            shutil.rmtree(path, ignore_errors=True)  # a worker may be clearing up in there too
            if path.exists():
                shutil.rmtree(path)


def holdings(home: Path) -> list[Holding]:
    """The dashboard's data sets, then those fitted from Python or a command, then downloads."""
    found = [Holding(each.id, each.name, _paths(home, each)) for each in Upload.all_in(home)]
    claimed = {path for holding in found for path in holding.paths}
    for about in sorted(home.glob("fits/*/about.json")):
        if about.parent not in claimed:
            name = f"Models of {json.loads(about.read_text())}"
            found.append(Holding(about.parent.name, name, [about.parent]))
    downloads = sorted(home.glob("downloads/*"))
    return found + [Holding(path.name, f"Downloaded: {path.name}", [path]) for path in downloads]


def _paths(home: Path, upload: Upload) -> list[Path]:
    fits = set()
    for table in upload.folder.glob("*.parquet"):
        with contextlib.suppress(InputError):
            fits.add(home.joinpath(*fits_of(CheckIns.load(table))))
    return [upload.folder, *fits]
