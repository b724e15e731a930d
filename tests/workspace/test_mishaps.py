"""Each mishap ends in a recovery or a message, and never in a wrong or stale result."""

import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.workspace import Fit, Job, Upload, queues, stored_items
from tests.workspace.waiting import finish, wait_for

SUBMIT_AND_DIE = """
import os, sys
import mobility_core as mc
from mobility_core.workspace import Fit, Job
Job(Fit("cluster", mc.Dataset(mc.CheckIns.load(sys.argv[1])))).submit()
os._exit(9)
"""


def test_a_fit_outlives_the_server_that_asked_for_it(town, hold):
    gate = hold("Cluster")
    subprocess.run([sys.executable, "-c", SUBMIT_AND_DIE, town.checkins.path], check=False)
    job = Job(Fit("cluster", mc.Dataset(town.checkins)))
    assert job.status().is_live
    gate.unlink()
    assert wait_for(job, lambda status: not status.is_live).state == "done"


def test_two_tabs_and_a_script_share_one_fit(town):
    def tab(_):
        job = Job(Fit("affinity", replace(town)))
        return finish(job).state == "done" and job.fit.model().fit_seconds_

    with ThreadPoolExecutor() as pool:
        tabs, script = pool.map(tab, range(2)), pool.submit(mc.fit, "affinity", town)
        assert set(tabs) == {script.result().fit_seconds_}


def test_settings_changed_during_a_fit_get_a_fit_of_their_own(town):
    before, after = (Job(Fit("cluster", replace(town, cell_km=km))) for km in (1, 3))
    before.submit()
    wait_for(before, lambda status: status.state != "queued")
    assert finish(after).state == before.status().state == "done"
    for job in (before, after):
        assert job.fit.model().domain.cells.tiling == job.fit.data.tiling


def test_a_data_set_deleted_during_a_fit_stays_deleted(home, town_file, hold):
    hold("Affinity")
    upload = Upload.store(home, "town.csv", town_file.read_bytes())
    data = mc.Dataset(upload.read(upload.options))
    running, waiting = (Job(Fit(name, data)) for name in ("affinity", "latent"))
    running.submit()
    waiting.submit()
    wait_for(running, lambda status: status.state == "running")
    stored_items(home)[0].delete()
    assert wait_for(running, lambda status: not status.is_live).state != "done"
    assert waiting.status().state == "cancelled"
    assert list(home.glob("fits/*")) == list(home.glob("uploads/*")) == stored_items(home) == []


def test_a_worker_that_cannot_start_ends_in_a_message(town, monkeypatch):
    monkeypatch.setattr(queues, "__package__", "missing")
    assert "could not run" in finish(Job(Fit("markov", town))).message


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_spares_what_was_saved(code, town_file, tmp_path, capsys):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    out = tmp_path / "model"
    fit = ["fit", str(town_file), "--out", str(out), "--model"]
    assert main([*fit, "markov"]) == 0
    saved = out.read_bytes()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        assert main([*fit, "latent"]) == 2
        assert os.strerror(code) in capsys.readouterr().err
        assert mc.fit("markov", mc.Dataset(mc.read_checkins(town_file))).count_.sum() == 1170
    assert out.read_bytes() == saved
    assert list(tmp_path.rglob(".partial-*")) == []
    assert main([*fit, "latent"]) == 0


@pytest.mark.parametrize(("name", "cell_km"), [("markov", 1), ("latent", 3)])
def test_a_foreign_model_in_the_cache_is_replaced(town, name, cell_km):
    fit = Fit("latent", town)
    mc.save_model(mc.fit(name, replace(town, cell_km=cell_km)), fit.model_path)
    assert fit.model().factors.alpha.shape == (len(town.cells),)


def test_a_file_changed_under_its_name_size_and_date_is_read_again(home, town_file, tmp_path):
    path = shutil.copy2(town_file, tmp_path)
    upload = Upload.link(home, path)
    before = upload.read(upload.options)
    (tmp_path / town_file.name).write_bytes(town_file.read_bytes().replace(b",38.", b",39."))
    shutil.copystat(town_file, path)
    assert upload.read(upload.options).bounds.south == pytest.approx(before.bounds.south + 1)


def test_a_saved_table_edited_by_another_program_is_read_afresh(town, tmp_path):
    pq.write_table(pq.read_table(town.checkins.path).slice(0, 100), tmp_path / "edited.parquet")
    edited = mc.read_checkins(tmp_path / "edited.parquet")
    assert (edited.n_checkins, edited.n_users) == (100, 3)
    assert edited.fingerprint != town.checkins.fingerprint


def test_models_fitted_from_python_can_be_listed_and_deleted(home, town, capsys):
    mc.compare(["markov", "latent"], town)
    assert main(["workspace", "--json"]) == 0
    [held] = json.loads(capsys.readouterr().out)["holdings"]
    assert held["models"] == 2
    assert "1,200 check-ins by 30 people" in held["name"]
    assert main(["workspace", "--delete", held["id"], ".."]) == 2
    assert len(stored_items(home)) == 1
    assert main(["workspace", "--delete", held["id"]]) == 0
    assert "holds nothing" in capsys.readouterr().out
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_edited_trips_are_refused_as_their_links_are_lost(tmp_path):
    rows = pd.DataFrame(
        {"start_lat": 38.7, "start_lon": [-9.1, -9.2], "end_lat": 38.8, "end_lon": -9}
    )
    trips = mc.read_checkins(rows)
    pq.write_table(pq.read_table(trips.path).slice(1), tmp_path / "edited.parquet")
    with pytest.raises(mc.InputError, match="changed after it was saved"):
        mc.read_checkins(tmp_path / "edited.parquet")

    counts = mc.read_checkins(rows.assign(trips=[30, 12]))  # a row per pair has no links to lose
    pq.write_table(pq.read_table(counts.path).slice(1), tmp_path / "counts.parquet")
    assert mc.read_checkins(tmp_path / "counts.parquet").total == 12


def test_models_stay_until_the_last_copy_of_their_rows_is_deleted(home, town_file):
    for upload in (Upload.link(home, town_file), Upload.store(home, "b", town_file.read_bytes())):
        mc.fit("markov", mc.Dataset(upload.read(upload.options)))
    stored_items(home)[0].delete()
    [other] = stored_items(home)
    assert other.n_models == 1
    other.delete()
    assert list(home.glob("*/*")) == []


def test_a_model_from_a_later_release_is_not_taken_for_a_damaged_one(town):
    fit = Fit("markov", town)
    np.savez(fit.model_path, header=json.dumps({"format": 99}))
    with pytest.raises(mc.InputError, match="newer release"):
        fit.model()
    assert fit.model_path.exists()


def test_an_upload_with_a_damaged_description_can_still_be_deleted(home):
    (Upload.store(home, "a.csv", b"a,b").folder / "about.json").write_text("{")
    stored_items(home)[0].delete()
    assert list(home.glob("*/*")) == []


def test_two_copies_deleted_together_take_their_models_along(home, town_file):
    copies = Upload.link(home, town_file), Upload.store(home, "b", town_file.read_bytes())
    for upload in copies:
        mc.fit("markov", mc.Dataset(upload.read(upload.options)))
    assert main(["workspace", "--delete", *(upload.id for upload in copies)]) == 0
    assert list(home.glob("*/*")) == []
