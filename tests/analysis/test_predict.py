"""`predict`, on histories as people have them."""

import json
import warnings

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.cli import main
from tests.making import zones_file

IDS = ["user", "time", "venue_id"]


@pytest.fixture(scope="module")
def rows(town_file):
    return pd.read_csv(town_file)


@pytest.fixture(scope="module")
def venues(town):
    return mc.Dataset(town.checkins, by_place=True)


@pytest.fixture(scope="module")
def mix(venues):
    return mc.MODELS["personal-mix"].create().fit(venues)


@pytest.fixture(scope="module")
def fusion(venues):
    return mc.MODELS["fusion"].create(max_steps=0).fit(venues)


@pytest.fixture
def gym(rows):
    """Five known check-ins, and then twenty days at a new gym, 20 m from the first of them."""
    known = rows.head(5)
    times = pd.date_range(known["time"].max(), periods=21, freq="D")[1:]
    new = known.iloc[[0] * 20].assign(venue_id="gym", venue_name="New gym", category="Gym")
    new = new.assign(lat=new["lat"] + 0.00018, time=times.strftime("%Y-%m-%dT%H:%M:%SZ"))
    return pd.concat([known, new])


def quietly(*arguments, **options):
    with warnings.catch_warnings(action="error", category=UserWarning):
        return mc.predict(*arguments, **options)


@pytest.mark.parametrize("columns", [slice(None), IDS, ["user", "time", "lat", "lon"]])
def test_a_frame_gives_what_its_checkins_give(mix, town, rows, columns):
    expected = mc.predict(mix, town.checkins)
    assert quietly(mix, rows.loc[:, columns]).equals(expected)


@pytest.mark.parametrize("n_rows", [1, 2, 30])
def test_one_persons_ids_need_no_user(mix, rows, n_rows):
    found = quietly(mix, rows[["time", "venue_id"]].head(n_rows))
    assert found.iloc[:, 1:].equals(mc.predict(mix, rows.head(n_rows)).iloc[:, 1:])


def test_the_ids_of_squares_serve_too(town):
    model = mc.MODELS["personal-mix"].create().fit(town)
    sequences = town.sequences
    history = {"user": town.users[sequences.person], "time": sequences.times}
    history = pd.DataFrame(history | {"cell": town.cells.ids[sequences.cell]})
    assert quietly(model, history).equals(mc.predict(model, town.checkins))


def test_ids_of_other_places_are_refused(town, rows):
    with pytest.raises(mc.InputError, match="no column with the ids of the model's places"):
        mc.predict(mc.MODELS["markov"].create().fit(town), rows[IDS])


def test_the_command_takes_ids(mix, rows, tmp_path, capsys):
    mc.save_model(mix, model := tmp_path / "model.npz")
    rows[IDS].to_csv(file := tmp_path / "ids.csv", index=False)
    assert main(["predict", str(model), str(file), "--only-new", "--json"]) == 0
    found = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"])
    assert found["cell"].tolist() == mc.predict(mix, rows, only_new=True)["cell"].tolist()


def test_a_model_that_ignores_history_says_so(town, rows):
    model = mc.MODELS["gravity"].create().fit(town)
    with pytest.warns(UserWarning, match="gravity ignores history.*fit fusion"):
        mc.predict(model, rows)
    assert len(quietly(model, rows.head(1))) == 10


def test_fusion_takes_a_new_venue_as_it_comes(fusion, gym):
    first = quietly(fusion, gym, after="24h").iloc[0]
    assert (first["cell"], first["place"], first["lat"]) == ("gym", "New gym", gym["lat"].iloc[-1])
    assert first["probability"] > 0.5
    assert "gym" not in fusion.domain.cells.ids


def test_fusion_takes_a_new_id_with_no_position(fusion, gym):
    with pytest.warns(UserWarning, match="no position: gym. Each was put where"):
        assert mc.predict(fusion, gym[IDS])["cell"][0] == "gym"


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (slice(None), r"20 of 25 .* 20 m away: gym as \w+. personal-mix cannot predict"),
        (["user", "time", "lat", "lon"], "20 of 25 .* counted at the nearest, at most 20 m"),
        (IDS, "no position: gym. Their rows were left out|Dropped 20 of 25"),
    ],
)
def test_other_models_say_what_they_did_with_a_new_venue(mix, gym, columns, said):
    with pytest.warns(UserWarning, match=said):
        mc.predict(mix, gym.loc[:, columns])


def test_a_new_venue_is_noticed_among_those_of_a_venues_file(rows, gym):
    listed = rows[["venue_id", "lat", "lon"]].drop_duplicates("venue_id")
    model = (
        mc.MODELS["personal-mix"].create().fit(mc.Dataset(mc.read_checkins([rows[IDS], listed])))
    )
    with pytest.warns(UserWarning, match="gym as"):
        mc.predict(model, gym)


def test_only_new_ranks_as_new_places_does(mix, venues):
    table = mc.predict(mix, venues.checkins, top=10_000, only_new=True)
    own = table[table["user"] == venues.users[3]]
    new = analysis.new_places(mix, mc.Queries.after(venues.sequences, venues.sequences.latest[3]))
    assert own["cell"].tolist() == new["cell"].tolist()
    assert own["if_new"].tolist() == pytest.approx(new["if_new"].tolist())
    assert own["chance_of_new"].to_numpy() == pytest.approx(new["probability"].sum())


@pytest.mark.parametrize(
    ("column", "spelled"), [("where", int), ("poi", float), ("cell", "{:04}".format)]
)
def test_numbered_places_are_found_however_they_are_written(rows, column, spelled):
    rows = rows.head(200).assign(venue_id=lambda rows: pd.factorize(rows["venue_id"])[0] + 1)
    model = mc.fit("personal-mix", mc.Dataset(mc.read_checkins(rows), by_place=True))
    history = rows[["user", "time"]].assign(**{column: rows["venue_id"].map(spelled)})
    assert quietly(model, history).equals(mc.predict(model, rows))


def test_a_zones_id_counts_where_its_centre_lies_in_another(tmp_path):
    boxes = {"z1": (9, 1, 10, 2), "z2": (10, 1, 11, 2), "z3": (11, 1, 12, 2)}
    zones = zones_file(tmp_path / "zones.json", **boxes, z4=(9.2, 1.2, 9.8, 1.8))
    times = pd.date_range("2024-03-04", periods=22, freq="D")
    rows = pd.DataFrame({"user": "a", "time": times, "zone": [1, 2, 3, 4] * 5 + [1, 2]})
    model = mc.fit("personal-mix", mc.Dataset(mc.read_checkins(rows, mc.ReadOptions(zones=zones))))
    assert [quietly(model, rows[:n], top=1)["cell"][0] for n in (20, 21)] == ["1", "2"]
