"""What Windows does otherwise, imitated: it neither replaces nor deletes a file that is open."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mobility_core as mc
from mobility_core import storage
from mobility_core.cli import main
from mobility_core.workspace import Fit, Upload, stored_items
from mobility_core.workspace.queues import AHEAD, QUICK, JobFiles, Queue, Status

FOR_GOOD = 10**6


@pytest.fixture
def held_open(monkeypatch):
    """File names, each with how many more attempts to replace or delete it are refused."""
    refusals = {}

    def refusing(call):
        def guarded(*paths, **options):
            if refusals.get(name := Path(paths[-1]).name):
                refusals[name] -= 1
                raise PermissionError(errno.EACCES, "Access is denied", paths[-1])
            return call(*paths, **options)

        return guarded

    monkeypatch.setattr(os, "replace", refusing(os.replace))
    monkeypatch.setattr(os, "unlink", refusing(os.unlink))
    monkeypatch.setattr(storage.time, "sleep", lambda _: None)
    return refusals


def test_a_job_ends_while_a_page_is_reading_its_files(held_open):
    job_files = JobFiles(Queue.named(QUICK).folder / "job.request")
    for path in (job_files.request, job_files.progress):
        storage.write_json(path, [])
    held_open.update({"job.request": 2, "job.progress": 2, "job.ending": 2})
    job_files.close(Status("failed", "why"))
    assert job_files.status() == Status("failed", "why")
    assert not job_files.progress.exists()


def test_an_output_that_is_open_in_excel_is_spared_and_explained(held_open, town_file, capsys):
    (out := town_file.with_name("open.npz")).write_text("before")
    held_open[out.name] = FOR_GOOD
    assert main(["fit", str(town_file), "--model", "stay", "--out", str(out)]) == 2
    assert "Close it in any other program" in capsys.readouterr().err
    assert out.read_text() == "before"
    assert list(out.parent.glob(".partial-*")) == []


def test_a_data_set_is_deleted_although_a_worker_holds_its_lock(held_open, home, town):
    fit = Fit("stay", town)
    fit.model()
    (fit.folder / "lock").touch()
    held_open["lock"] = FOR_GOOD
    stored_items(home)[0].delete()
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["lock"]


def test_what_cannot_be_deleted_yet_stays_listed(held_open, home):
    Upload.store(home, "visits.csv", b"a,b")
    held_open["visits.csv"] = FOR_GOOD
    with pytest.raises(PermissionError):
        stored_items(home)[0].delete()
    held_open.clear()
    stored_items(home)[0].delete()
    assert list(home.glob("*/*")) == []


def test_a_working_copy_that_was_still_open_is_swept_later(held_open):
    scratch = storage.Scratch()
    (scratch.path / "spill").touch()
    held_open["spill"] = 1
    scratch.remove()
    assert scratch.path.exists()
    storage.sweep_scratch()
    assert not scratch.path.exists()


@pytest.mark.parametrize("queue", [QUICK, AHEAD])
def test_workers_get_no_window_and_a_low_priority(monkeypatch, queue):
    queue = Queue.named(queue)
    flags = {"CREATE_NO_WINDOW": 0x8000000, "BELOW_NORMAL_PRIORITY_CLASS": 0x4000}
    for name, value in flags.items():
        monkeypatch.setattr(subprocess, name, value, raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: options)
    assert queue._spawn()["creationflags"] == 0x8000000 | 0x4000


def test_a_users_name_may_be_anywhere_in_the_paths(tmp_path, monkeypatch, town_file):
    (folder := tmp_path / "Seán O'Brien [山田] a=b {1} 5%").mkdir()
    monkeypatch.setenv("MOBILITY_HOME", str(folder))
    monkeypatch.setattr(storage.tempfile, "tempdir", str(folder))
    data = mc.Dataset(mc.read_checkins(shutil.copy(town_file, folder)), protocol="future")
    assert Fit("markov", data).results()["user"].nunique() == 30
