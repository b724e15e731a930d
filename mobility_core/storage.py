"""How the engine touches the disk: private scratch space, atomic writes and DuckDB."""

import errno
import glob
import json
import os
import secrets
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np
from filelock import FileLock

from mobility_core import overwriting
from mobility_core.threads import N_THREADS

MEMORY_LIMIT = "1GB"  # beyond it, DuckDB works from disk
DISK_ERRORS = (OSError, duckdb.IOException, duckdb.OutOfMemoryException)
PARTIAL_FILES = ".partial-" + "[0-9a-f]" * 16  # as a pattern for `glob`
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
_LOCK, _MARK = ".lock", ".mobility-scratch"
_NOT_LOCKED = (OSError, NotImplementedError)
_RETRY_AFTER_S = (0.01, 0.02, 0.05, 0.1, 0.3, 0.5)

T = TypeVar("T")


class Scratch:
    """A private temporary folder that lasts as long as this object does, or until `remove()`.

    A process's first one also removes those that killed processes left behind.
    """

    def __init__(self) -> None:
        _sweep_once()
        self.path = Path(tempfile.mkdtemp(prefix="mobility-"))
        lock = _lock_at(self.path / _LOCK)
        self.remove = weakref.finalize(self, _remove, self.path, lock)
        lock.acquire()
        (self.path / _MARK).touch(0o600)  # after locking, or a sweep could remove the folder


def sweep_scratch() -> None:
    """Remove this user's `Scratch` folders whose process has died, which freed their locks."""
    for folder in Path(tempfile.gettempdir()).glob("mobility-*"):
        with suppress(OSError):  # in use (a Timeout), closed to us, or just gone
            if not folder.is_symlink() and _is_ours(folder) and (folder / _MARK).exists():
                lock = _lock_at(folder / _LOCK)
                lock.acquire()
                _remove(folder, lock)


_sweep_once = cache(sweep_scratch)


def _is_ours(folder: Path) -> bool:
    """On Windows, each user has a temporary folder of their own."""
    return not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid()


def _lock_at(path: Path) -> FileLock:
    """The system frees it when its holder dies, however that happens."""
    return FileLock(path, timeout=0, mode=0o600, thread_local=False)


def _remove(folder: Path, lock: FileLock) -> None:
    lock.release()  # Windows deletes no open file
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # usually the folder is gone
        (folder / _MARK).touch(0o600)  # a file was still open, so a later sweep must finish


def _retried(action: Callable[[], T]) -> T:
    """Windows refuses a file that is open elsewhere, as in a page, a worker or a virus scanner."""
    for pause_s in _RETRY_AFTER_S:
        with suppress(PermissionError):
            return action()
        time.sleep(pause_s)
    return action()


def delete_file(path: Path) -> None:
    """Delete it if it exists, waiting a moment for anyone who has it open."""
    _retried(lambda: path.unlink(missing_ok=True))


@contextmanager
def atomic_write(path: Path, kind: overwriting.Kind = "other") -> Iterator[Path]:
    """Yield an owner-only file to fill, which replaces `path` only once the block succeeds.

    Raises InputError if `path` was read as an input, unless we saved it as the same `kind`.
    """
    overwriting.check_output(path, kind)
    with _partial_file(path.parent) as partial:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name with no content
        _retried(lambda: partial.replace(path))
    overwriting.note_own(path, kind)


@contextmanager
def _partial_file(folder: Path) -> Iterator[Path]:
    """A new file, with a lock beside it that shows whether its writer is alive."""
    sweep_partial_files(folder.glob(PARTIAL_FILES))
    # Not `mkstemp`, which on Windows tries new names for hours in a folder that is closed to us.
    partial = folder / f".partial-{secrets.token_hex(8)}"
    lock_file = partial.with_suffix(_LOCK)
    lock_file.touch(0o600, exist_ok=False)  # unlike locking, this fails if the folder is gone
    lock = _lock_at(lock_file)
    try:
        with suppress(*_NOT_LOCKED):  # some network disks have no locks, and then nobody sweeps
            lock.acquire()
        partial.touch(0o600)
        yield partial
    finally:
        lock.release()
        delete_file(partial)
        delete_file(lock_file)


def sweep_partial_files(partials: Iterable[Path]) -> None:
    """Remove those of the `PARTIAL_FILES` whose writer was killed."""
    for partial in list(partials):
        lock_file = partial.with_suffix(_LOCK)
        with suppress(*_NOT_LOCKED):  # being written (a Timeout), or another user's
            with _lock_at(lock_file):
                partial.unlink(missing_ok=True)
            lock_file.unlink()


def connect(scratch: Scratch) -> duckdb.DuckDBPyConnection:
    """An in-memory DuckDB that works in UTC, stays off the network and spills to `scratch`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # In 2.0.1 it mixes up columns where both halves of a UNION ALL share their joins.
            "disabled_optimizers": "common_subplan",
            "memory_limit": MEMORY_LIMIT,
            "preserve_insertion_order": True,  # windows with no ORDER BY rely on it
            "threads": N_THREADS,
            "temp_directory": str(scratch.path / "spill"),
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def read_parquet(database: duckdb.DuckDBPyConnection, path: Path) -> duckdb.DuckDBPyRelation:
    """DuckDB would take brackets in the path for a pattern, and a=b in it for a column."""
    return database.read_parquet(glob.escape(str(path)), hive_partitioning=False)


def to_json(content: object, sort_keys: bool = False) -> str:
    """NumPy's numbers count as Python's."""
    return json.dumps(content, sort_keys=sort_keys, default=np.generic.item)


def write_json(path: Path, content: object) -> None:
    with atomic_write(path) as partial:
        partial.write_text(to_json(content), "utf-8")


def read_json(path: Path) -> Any:
    """The file's content, or None if it is absent, damaged or closed to us."""
    with suppress(FileNotFoundError, PermissionError, ValueError):
        return json.loads(_retried(path.read_bytes))
    return None


def disk_error_message(error: Exception) -> str:
    """A message for the user about one of `DISK_ERRORS`, with its remedy."""
    cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rstrip(".")
    if isinstance(error, PermissionError):
        return (
            f"A file could not be used: {cause}. Close it in any other program, such as Excel, or "
            "choose a folder that can be written to; MOBILITY_HOME moves the workspace."
        )
    if isinstance(error, OSError) and error.errno not in _NO_ROOM:
        return f"A file could not be read or written: {cause}."
    return (
        f"Nothing can be written: {cause}. Free some disk space, or choose a folder that can be "
        "written to; MOBILITY_HOME moves the workspace, and TMPDIR the temporary files."
    )
