"""A write that is killed leaves nothing behind for long, and one that is alive is left alone."""

import errno
import os
import subprocess
import sys

import pytest

from mobility_core.storage import atomic_write, write_json
from mobility_core.workspace import stored_items
from mobility_core.workspace.home import private_folder

WRITER = """
import pathlib, sys
from mobility_core.storage import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    print(flush=True)
    input()
"""


@pytest.fixture
def folder(home):
    """Of an upload whose first write has not ended, so that no list shows it."""
    return private_folder(home, "uploads", "new", "0")


@pytest.fixture
def writer(folder):
    command = [sys.executable, "-c", WRITER, folder / "slow"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_next_write_removes_what_a_killed_one_left(writer, folder):
    (folder / ".partial-notes").write_text("the user's own")
    writer.kill()
    writer.wait()
    assert len(names(folder)) > 1
    write_json(folder / "other", 1)
    assert names(folder) == [".partial-notes", "other"]


def test_listing_the_workspace_removes_it_too(writer, folder, home):
    writer.kill()
    writer.wait()
    stored_items(home)
    assert names(folder) == []


def test_writes_in_progress_are_left_alone(writer, folder, home):
    with atomic_write(folder / "mine") as partial:
        partial.write_text("mine")
        write_json(folder / "other", 1)
        stored_items(home)
    writer.communicate(b"\n")
    written = {name: (folder / name).read_text() for name in names(folder)}
    assert written == {"mine": "mine", "other": "1", "slow": "half"}


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_disk_without_locks_can_still_be_written_to(code, folder, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with atomic_write(folder / "mine") as partial:
        partial.write_text("mine")
        write_json(folder / "other", 1)
    assert names(folder) == ["mine", "other"]
    assert (folder / "mine").read_text() == "mine"
