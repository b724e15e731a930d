"""How the engine touches the disk: private scratch space, atomic writes and DuckDB."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from mobility_core.threads import N_THREADS

MEMORY_LIMIT = "1GB"  # beyond it, DuckDB works from disk
DISK_ERRORS = (OSError, duckdb.IOException, duckdb.OutOfMemoryException)


class Scratch:
    """A private temporary folder that lasts as long as this object does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="mobility-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield an owner-only file to fill, which replaces `path` only once the block succeeds."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    os.close(handle)
    partial = Path(name)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name with no content
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def connect(scratch: Scratch) -> duckdb.DuckDBPyConnection:
    """An in-memory DuckDB that works in UTC, stays off the network and spills to `scratch`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "threads": N_THREADS,
            "temp_directory": str(scratch.path / "spill"),
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def write_json(path: Path, content: object) -> None:
    with atomic_write(path) as partial:
        partial.write_text(json.dumps(content))


def disk_trouble(error: Exception) -> str:
    """One of `DISK_ERRORS`, in words."""
    cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rstrip(".")
    return (
        f"The disk cannot be used: {cause}. Free some space, or choose a folder that can be "
        "written to; MOBILITY_HOME moves the workspace. What was saved before is intact."
    )
