"""The folder in which uploads and fitted models are kept."""

import os
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

LOCK_NAME = "lock"


def default_home() -> Path:
    home = os.environ.get("MOBILITY_HOME") or user_data_path("mobility", appauthor=False)
    return Path(home).expanduser().absolute()


def private_folder(home: Path, *names: str) -> Path:
    """Create a folder within `home`, with every level readable by its owner only."""
    folder = home.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in names:
        folder /= name
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def private_lock(folder: Path, timeout_s: float = -1) -> FileLock:
    return FileLock(folder / LOCK_NAME, timeout=timeout_s, mode=0o600)
