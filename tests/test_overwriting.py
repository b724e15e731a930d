"""No output replaces a file that was read, however either is named."""

import shutil
from functools import partial
from itertools import permutations
from pathlib import Path

import pandas as pd
import pyogrio.raw
import pytest
import shapely

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.evaluation.predictions import rows_table
from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES
from tests.making import lisbon_zones, quick_fit


@pytest.fixture(autouse=True)
def files(town_file, town, tmp_path, monkeypatch):
    (folder := tmp_path / "work" / "folder").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    for name in ("town.csv", "folder/a.csv"):
        shutil.copyfile(town_file, name)
    for name, source in (("trips", COMMUTES), ("zones", COMMUTE_ZONES), ("costs", COMMUTE_COSTS)):
        pd.read_csv(source).to_csv(f"{name}.csv", index=False)
    lisbon_zones(Path("zones.geojson"))
    halves = shapely.to_wkb([shapely.box(-10, 38, -9.15, 39), shapely.box(-9.15, 38, -9, 39)])
    ids = [pd.Series(["a", "b"]).to_numpy(object)]
    pyogrio.raw.write("zones.shp", halves, ids, ["id"], geometry_type="Polygon", crs="EPSG:4326")
    Path("answers.csv").write_text("row,cell,probability\n")
    Path("mine.py").write_text("class Mine: pass\n")
    mc.save_model(quick_fit("markov", town), "model.npz")
    mc.Scenario().close("a").save("plan.json")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "inspect town.csv --out folder/../town.csv",
        "inspect folder --out folder/a.csv",
        "simulate folder --out folder/a.csv",
        "simulate town.csv --out new.csv --time-shares town.csv",
        "report trips.csv --zones zones.csv --out zones.csv",
        "report trips.csv zones.csv --out zones.csv",
        "report town.csv --zones zones.shp --out zones.dbf",
        "fit town.csv zones.shp --out zones.prj",
        "fit trips.csv --zones zones.csv --costs costs.csv --out costs.csv",
        "regions town.csv --zones zones.geojson --out zones.geojson",
        "compare town.csv --rows town.csv",
        "compare town.csv --models markov,answers.csv --predictions answers.csv",
        "compare town.csv --models mine.py:Mine --predictions mine.py",
        "export model.npz --out model.npz",
        "scenario model.npz plan.json --close b --save plan.json",
    ],
)
def test_a_command_is_refused_before_it_fits(command, home, capsys):
    before = contents()
    assert main(command.split()) == 2
    assert "is the input file" in capsys.readouterr().err
    assert contents() == before
    assert not list(home.glob("fits/*"))


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_the_file_that_it_leads_to(link, capsys):
    link(Path("link.csv"), "town.csv")
    for file, out in (("link.csv", "town.csv"), ("town.csv", "link.csv")):
        assert main(["inspect", file, "--out", out]) == 2
        assert "is the input file" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "simulate town.csv --out new.csv --time-shares folder/../new.csv",
        "compare town.csv --out new.md NEW.md",
        "compare town.csv --out new.md --predictions new.md",
        "scenario model.npz --close a --save new.csv --out new.csv",
    ],
)
def test_two_outputs_need_two_files(command, capsys):
    assert main(command.split()) == 2
    assert "need a file each" in capsys.readouterr().err


def test_a_command_may_replace_its_earlier_output_beside_its_input():
    for _ in range(2):
        assert main(["fit", "folder", "--model=markov", "--out", "folder/model.npz"]) == 0
        assert main(["predict", "folder/model.npz", "town.csv"]) == 0


def test_no_writer_replaces_what_python_has_read(town):
    commutes = mc.read_checkins("trips.csv", mc.ReadOptions(zones="zones.csv"))
    model = mc.fit("gravity", mc.Dataset(commutes, costs="costs.csv"))
    for zones in ("zones.geojson", "zones.shp"):
        assert len(mc.Dataset(mc.read_checkins("folder"), zones=zones).cells) > 1
    simulation = mc.analysis.simulate(quick_fit("simulator", town), people=2)
    forecast, regions = mc.forecast(model, mc.Scenario()), mc.regions(town, 2)
    before = contents()
    writers = [
        lambda path: mc.save_model(model, path),
        lambda path: mc.export_regions(regions, path),
        lambda path: mc.export_simulation(simulation, path),
        commutes.save,
        mc.Scenario().save,
    ]
    matrices = [
        lambda path: mc.export(model, path),
        lambda path: mc.export_forecast(forecast, path),
    ]
    tables = ["trips.csv", "zones.csv", "costs.csv", "folder/a.csv"]
    for path in [*tables, "zones.geojson", "zones.shx"]:
        for write in [*writers, *matrices] if path in tables else writers:
            with pytest.raises(mc.InputError, match="is the input file"):
                write(path)
    assert contents() == before


def test_what_was_loaded_may_be_saved_again_but_only_as_what_it_is(town):
    town.checkins.save("clean.parquet")
    for name in ("model.npz", "plan.json", "clean.parquet"):
        shutil.copyfile(name, f"earlier {name}")
    savers = {
        "earlier model.npz": partial(mc.save_model, mc.load_model("earlier model.npz")),
        "earlier plan.json": mc.Scenario.load("earlier plan.json").save,
        "earlier clean.parquet": mc.read_checkins("earlier clean.parquet").save,
    }
    for path, other in permutations(savers, 2):
        with pytest.raises(mc.InputError, match="is the input file"):
            savers[other](path)
    for path, save in savers.items():
        save(path)


def test_a_program_may_write_a_file_read_it_back_and_write_it_again(town):
    for count in (2, 3):
        mc.export_regions(mc.regions(town, count), "regions.geojson")
        assert len(mc.Dataset(town.checkins, zones="regions.geojson").cells) == count


def test_python_spares_a_file_of_predictions(town):
    rows = rows_table(town).query("target").assign(probability=0.5)
    rows[["row", "cell", "probability"]].to_csv("answers.csv", index=False)
    mc.compare([Path("answers.csv")], town)
    with pytest.raises(mc.InputError, match="is the input file"):
        mc.Scenario().save("answers.csv")
