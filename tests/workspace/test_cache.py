import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mobility_core as mc
from mobility_core.workspace import Fit, Job, Upload, stored_items
from mobility_core.workspace.fits import WITHOUT_BASE
from mobility_core.workspace.prefetch import likely_next
from tests.making import checkins, hourly
from tests.workspace.waiting import finish


def must_not_train(share, doing):
    raise AssertionError(doing)


def test_a_second_run_trains_nothing(town_file):
    first = mc.fit("latent", mc.Dataset(mc.read_checkins(town_file)))
    again = mc.fit("latent", mc.Dataset(mc.read_checkins(town_file)), must_not_train)
    assert again.fit_seconds_ == first.fit_seconds_


def test_every_difference_gets_a_fit_of_its_own(town, monkeypatch):
    changes = [{}, {"cell_km": 2}, {"time_bins": 3}, {"protocol": "people"}, {"seed": 1}]
    changes += [{"slice": "6-10h"}, {"horizon": "1d"}, {"cell_km": None, "h3": 7}]
    changes.append({"checkins": checkins(a=hourly(0, 1))})
    folders = [Fit("cluster", replace(town, **change)).folder for change in changes]
    folders += [Fit("cluster", town, {"rank": 2}).folder, Fit("affinity", town).folder]
    monkeypatch.setitem(mc.MODELS, "cluster", replace(mc.MODELS["cluster"], version=99))
    folders.append(Fit("cluster", town).folder)
    assert len(set(folders)) == len(folders)


@pytest.mark.parametrize("name", ["model_path", "results_path"])
def test_a_damaged_cache_is_rebuilt(town, name):
    before = mc.compare(["markov"], town)
    getattr(Fit("markov", town), name).write_bytes(b"PK")
    assert mc.compare(["markov"], town)["nll"].equals(before["nll"])


def test_a_new_version_of_a_base_model_retires_the_fits_that_went_on_from_it(town, monkeypatch):
    def folders():
        return {Fit("cluster", town, each).folder for each in ({}, {"resamples": 2})}

    before = folders()
    monkeypatch.setitem(mc.MODELS, "affinity", replace(mc.MODELS["affinity"], version=99))
    assert not folders() & before


def test_models_that_are_not_asked_for_a_base_have_none():
    entries = [entry for entry in mc.MODELS.values() if entry.family in WITHOUT_BASE]
    assert {entry.create().simpler() for entry in entries} == {None}


def test_finding_a_networks_place_in_the_cache_imports_no_torch(town):
    program = """
import sys, mobility_core as mc
data = mc.Dataset(mc.CheckIns.load(sys.argv[1]), cell_km=1)
assert not any(mc.workspace.Fit(name, data).is_done for name in mc.MODELS)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, town.checkins.path], check=True)


def test_uploads_are_told_apart_by_content_and_remember_their_choices(home, town_file):
    first = Upload.store(home, "same.csv", town_file.read_bytes())
    second = Upload.store(home, "same.csv", b"".join(town_file.read_bytes().splitlines(True)[:9]))
    first.remember(mc.ReadOptions(timezone="UTC"), {"cell_km": 2})
    assert second.read(second.options).n_checkins == 8
    assert {(each.cells.get("cell_km"), each.options.timezone) for each in Upload.all_in(home)} == {
        (2, "UTC"),
        (None, None),
    }


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_the_workspace_is_closed_to_other_users(home, town):
    assert finish(Job(Fit("markov", town))).state == "done"
    Upload.store(home, "mine.csv", b"a,b")
    kept = [home, *(path for path in home.rglob("*"))]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in kept} == {0}


def test_a_model_goes_on_from_its_cached_simpler_form(town):
    direct = mc.MODELS["cluster"].create(rank=2).fit(town)
    assert mc.fit("cluster", town, rank=2).factors.rho == pytest.approx(direct.factors.rho)
    assert mc.fit("affinity", town, must_not_train, rank=2).fit_seconds_ > 0


def test_deleting_a_data_set_takes_its_fits_and_spares_the_users_file(home, town_file):
    upload = Upload.link(home, town_file)
    mc.fit("latent", mc.Dataset(upload.read(upload.options)))
    [item] = stored_items(home)
    assert (item.n_models, item.size_bytes > 10_000) == (1, True)
    item.delete()
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert town_file.exists()


def test_numpy_numbers_are_settings_like_any_other(town):
    mc.fit("cluster", replace(town, seed=np.int64(1)), n_types=np.int64(2))
    assert len(mc.fit("cluster", replace(town, seed=1), must_not_train, n_types=2).shares_) == 2


def test_only_fits_that_take_a_moment_are_brief(town):
    assert Fit(mc.DEFAULT_MODEL, town).is_brief
    assert Fit("fusion", town).early.is_brief
    assert not Fit("fusion", town).is_brief
    assert not Fit(mc.DEFAULT_MODEL, town, {"resamples": 20}).is_brief


def test_a_slow_model_has_an_early_form_and_likely_fits_are_listed_early_ones_first(town, home):
    data = town.variant(protocol="all")
    assert Fit("fusion", data).early.settings == {"max_steps": 0}
    assert Fit(mc.DEFAULT_MODEL, data).early is None
    ahead = [(each.name, bool(each.settings)) for each in likely_next(data, home)]
    assert ahead[:3] == [("fusion", True), ("simulator", True), ("mssrm", True)]
    assert ("fusion", False) in ahead[3:]
