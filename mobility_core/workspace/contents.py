"""What the workspace holds, and deleting it."""

import contextlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from mobility_core.checkins import CheckIns
from mobility_core.errors import InputError
from mobility_core.storage import PARTIAL_FILES, delete_file, read_json, sweep_partial_files
from mobility_core.workspace.fits import fits_of
from mobility_core.workspace.home import LOCK_NAME
from mobility_core.workspace.queues import pending_jobs
from mobility_core.workspace.uploads import Upload


@dataclass(frozen=True)
class StoredItem:
    """A data set with all that came from it, or a download."""

    id: str
    name: str
    paths: list[Path]
    home: Path

    @property
    def size_bytes(self) -> int:
        size = 0
        for file in (each for path in self.paths for each in _files(path)):
            with contextlib.suppress(FileNotFoundError):  # a fit is writing there
                size += file.stat().st_size
        return size

    @property
    def n_models(self) -> int:
        return sum(1 for path in self.paths for _ in path.glob("*/model.npz"))

    def delete(self) -> None:
        """Its fits stop too. Models stay while another copy of the same rows uses them.

        A file that was opened where it lay is left alone.
        """
        for job_files in pending_jobs():
            if Path(job_files.read().get("checkins", "")).parent in self.paths:
                job_files.cancel()
        others = [each for each in Upload.all_in(self.home) if each.folder not in self.paths]
        shared = {path for each in others for path in _paths(self.home, each)}
        # The rows go first. A worker that finds them gone removes whatever it wrote meanwhile.
        for path in (each for each in self.paths if each not in shared):
            # The description goes last, so that what cannot be deleted now is still listed.
            for file in sorted(_files(path), key=lambda file: file.name == "about.json"):
                if file.name != LOCK_NAME:  # which is empty, and on Windows is its worker's
                    delete_file(file)
            shutil.rmtree(path, ignore_errors=True)


def stored_items(home: Path) -> list[StoredItem]:
    """The dashboard's data sets, then those fitted from Python or a command, then downloads.

    What killed writes left behind is removed first, since it may belong to none of them.
    """
    for folders in ("uploads/*", "uploads/*/*", "fits/*/*", "downloads"):
        sweep_partial_files(home.glob(f"{folders}/{PARTIAL_FILES}"))
    uploads = {each: _paths(home, each) for each in Upload.all_in(home)}
    claims = {path for paths in uploads.values() for path in paths}
    found = [StoredItem(each.id, each.name, paths, home) for each, paths in uploads.items()]
    for about in sorted(home.glob("fits/*/about.json")):
        if about.parent not in claims:
            name = f"Models of {read_json(about) or 'unknown check-ins'}"
            found.append(StoredItem(about.parent.name, name, [about.parent], home))
    for path in sorted(home.glob("downloads/[!.]*")):
        found.append(StoredItem(path.name, f"Downloaded: {path.name}", [path], home))
    return found


def discard_unclaimed_fits(home: Path, checkins: CheckIns) -> None:
    fits = home.joinpath(*fits_of(checkins))
    if not any(fits in _paths(home, each) for each in Upload.all_in(home)):
        shutil.rmtree(fits, ignore_errors=True)


def _files(path: Path) -> list[Path]:
    """The file itself, or all those in the folder. Unlike `rglob`, this lets folders vanish."""
    if path.is_file():
        return [path]
    return [Path(folder, name) for folder, _, names in os.walk(path) for name in names]


def _paths(home: Path, upload: Upload) -> list[Path]:
    fits = set()
    for table in upload.folder.glob("*.parquet"):
        with contextlib.suppress(InputError):
            fits.add(home.joinpath(*fits_of(CheckIns.describe(table))))
    return [upload.folder, *fits]
