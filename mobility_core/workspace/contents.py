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
    """One entry of the workspace: a data set with its models, or a downloaded file."""

    id: str
    name: str
    paths: list[Path]
    home: Path

    @property
    def size_bytes(self) -> int:
        size = 0
        for file in (each for path in self.paths for each in _files(path)):
            with contextlib.suppress(FileNotFoundError):  # a running fit renamed its partial file
                size += file.stat().st_size
        return size

    @property
    def n_models(self) -> int:
        return sum(1 for path in self.paths for _ in path.glob("*/model.npz"))

    def delete(self) -> None:
        """Delete the item's files and cancel its running fits.

        Models are kept if another upload of the same rows uses them. A file of the user's that was
        opened by its path is never deleted.
        """
        for job_files in pending_jobs():
            if Path(job_files.read().get("checkins", "")).parent in self.paths:
                job_files.cancel()
        others = [each for each in Upload.all_in(self.home) if each.folder not in self.paths]
        shared = {path for each in others for path in _paths(self.home, each)}
        # The upload is deleted before its fits: a worker that finds it gone removes its own output.
        for path in (each for each in self.paths if each not in shared):
            # about.json is deleted last, so that the item stays listed if a deletion fails.
            for file in sorted(_files(path), key=lambda file: file.name == "about.json"):
                if file.name != LOCK_NAME:  # a lock is empty, and Windows cannot delete a held one
                    delete_file(file)
            shutil.rmtree(path, ignore_errors=True)


def stored_items(home: Path) -> list[StoredItem]:
    """List the uploads, then the models fitted from Python or a command, then the downloads.

    Partial files from interrupted writes are removed first, since no item may include them.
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
    """Delete the models of these check-ins, unless an upload still holds the same rows."""
    fits = home.joinpath(*fits_of(checkins))
    if not any(fits in _paths(home, each) for each in Upload.all_in(home)):
        shutil.rmtree(fits, ignore_errors=True)


def _files(path: Path) -> list[Path]:
    """The file itself, or all files under the folder, even if subfolders vanish meanwhile."""
    if path.is_file():
        return [path]
    return [Path(folder, name) for folder, _, names in os.walk(path) for name in names]


def _paths(home: Path, upload: Upload) -> list[Path]:
    """The upload's folder, and the folder of fits for each table that was read from it."""
    fits = set()
    for table in upload.folder.glob("*.parquet"):
        with contextlib.suppress(InputError):
            fits.add(home.joinpath(*fits_of(CheckIns.describe(table))))
    return [upload.folder, *fits]
