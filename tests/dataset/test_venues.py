"""The file's own places as cells, and the protocol that predicts them."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.dataset import Part, sizing
from mobility_core.models import registry
from tests.making import START, quick_fit


def visits(rows):
    """Rows are (user, hour, venue). Venues 0 and 1 share an address."""
    frame = pd.DataFrame(rows, columns=["user", "hour", "venue"])
    columns = {
        "user": frame["user"],
        "time": START + pd.to_timedelta(frame["hour"], "h"),
        "venue_id": [f"v{venue:03}" for venue in frame["venue"]],
        "category": np.where(frame["venue"] % 2, "Bar", "Office"),
        "lat": 38.7 + frame["venue"].clip(lower=1) / 1000,
        "lon": -9.14,
    }
    return mc.read_checkins(pd.DataFrame(columns), mc.ReadOptions(clean=False))


@pytest.fixture(scope="module")
def random_rows():
    random = np.random.default_rng(0)
    return [
        (f"p{person}", hour, min(random.geometric(0.08) - 1, 99))
        for person in range(40)
        for hour in 60 * person + np.cumsum(random.exponential(20, 60)).round(3)
    ]


def test_the_recipe_agrees_with_a_plain_count(random_rows):
    rows = visits(random_rows).to_frame()
    rows["local"] = rows["time"] + pd.to_timedelta(rows["utc_offset_min"], "min")
    rows = rows[rows.groupby("place")["place"].transform("size") >= 10].copy()
    rows["journey"] = (~(rows.groupby("user")["local"].diff() <= pd.Timedelta("48h"))).cumsum()
    rows = rows[rows.groupby("journey")["place"].transform("size") > 1].copy()
    rows["part"] = np.searchsorted([0.8, 0.9], rows["local"].rank(method="first") / len(rows))
    train = rows[rows["part"] == 0]
    rows = rows[rows["user"].isin(train["user"]) & rows["place"].isin(train["place"])]
    targets = rows[rows.duplicated(["journey", "part"]) & (rows["part"] == 2)]

    data = mc.Dataset(visits(random_rows), protocol="venues")
    assert data.parts.tolist() == rows["part"].tolist()
    predicted = data.cells.ids[data.sequences.cell[data.targets(Part.TEST)]]
    assert predicted.tolist() == targets["place"].tolist() != []
    assert data.transitions().count.sum() == len(data.targets(Part.TRAIN))


def test_venues_at_one_address_stay_apart_with_their_categories():
    history = visits([("a", hour, venue) for hour, venue in enumerate([0, 1, 2] * 4 + [0])])
    data = mc.Dataset(history, by_place=True)
    table = data.cells.to_frame()
    assert table["cell"].tolist() == ["v000", "v001", "v002"]
    assert table["category"].tolist() == ["Office", "Bar", "Office"]
    assert data.category_shares.toarray().tolist() == [[0, 1], [1, 0], [0, 1]]
    assert mc.predict(mc.fit("markov", data), history, top=1)["cell"].item() == "v001"


def test_checkins_keep_their_grid_unless_asked(random_rows, world):
    assert mc.Dataset(visits(random_rows)).cells.has_areas
    with pytest.raises(mc.InputError, match="--place"):
        mc.Dataset(world.checkins, by_place=True).summary()


def test_a_model_that_cannot_scale_refuses_at_once_and_says_which_can(random_rows, monkeypatch):
    monkeypatch.setattr(sizing, "MOST_CELLS", 10)
    monkeypatch.setattr(registry, "MOST_CELLS", 10)
    data = mc.Dataset(visits(random_rows), by_place=True)
    with pytest.raises(mc.InputError, match=r"at most 10.*personal-mix.*fusion"):
        mc.fit("affinity", data)
    assert len(mc.fit("personal-mix", data).domain.cells) > 10


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(1)
    rows = [(f"p{n}", 3 * t + n / 99, random.integers(20)) for n in range(40) for t in range(100)]
    return mc.Dataset(visits(rows), protocol="venues")


@pytest.mark.parametrize("name", [name for name in mc.MODELS if name != "attributes"])
def test_no_model_beats_chance_on_random_venues(noise, name):
    results = mc.evaluate(quick_fit(name, noise), noise)
    surprise = -results["log_probability"]
    assert surprise.mean() > np.log(20) - 3 * surprise.sem() - 1e-4
    assert (results["rank"] <= 5).mean() < 0.25 + 3 * np.sqrt(0.25 * 0.75 / len(results))
