"""Protected flows across a planted river, against a plain count of the simulated trips."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc

N = 200
X, Y = np.random.default_rng(7).random((2, N)) * 20
IDS = np.array([f"Z{n}" for n in range(N)])
BANKS = {
    "straight": Y > 10,
    "winding": 3 * np.sin(X / 3) + 9 < Y,
    "corner": X + Y < 10,
    "island": np.hypot(X - 10, Y - 10) < 5,
}


def planted(bank, deterrence):
    """Counts so thin that most trips are on pairs with fewer than five."""
    random = np.random.default_rng(0)
    homes, jobs = random.lognormal(0, 0.6, (2, N))
    law = homes[:, None] * jobs * np.exp(-0.25 * np.hypot(X[:, None] - X, Y[:, None] - Y))
    law *= np.where(bank[:, None] != bank, deterrence, 1)
    trips = random.poisson(0.3 * law / law.mean())
    assert trips[trips < 5].sum() > 0.7 * trips.sum()
    return trips


def counts(trips, folder):
    pd.DataFrame({"zone": IDS, "lat": Y / 111, "lon": 9 + X / 111}).to_csv(
        folder / "zones.csv", index=False
    )
    rows = pd.DataFrame(trips, IDS, IDS).stack().rename_axis(["origin", "destination"])
    rows[rows > 0].rename("trips").to_csv(folder / "trips.csv")
    return mc.Dataset(mc.read_checkins([folder / "trips.csv", folder / "zones.csv"]))


def crossings(source, bank):
    flows = mc.flows_of(source)
    side = flows.places["cell"].isin(IDS[bank]).to_numpy()
    return flows.trips.toarray()[side[:, None] != side].sum()


@pytest.mark.parametrize("deterrence", [0.05, 0.2, 1])
@pytest.mark.parametrize("river", BANKS)
def test_as_many_trips_cross_a_river_as_were_counted(tmp_path, river, deterrence):
    bank = BANKS[river]
    trips = planted(bank, deterrence)
    counted = trips[bank[:, None] != bank].sum()
    assert crossings(counts(trips, tmp_path), bank) == pytest.approx(counted, rel=0.1)


def test_the_mean_length_holds_though_a_river_shortens_the_trips(tmp_path):
    data, lengths = counts(planted(BANKS["winding"], 0.05), tmp_path), []
    km = data.cells.distance_km(np.arange(N)[:, None], np.arange(N)) * (1 - np.eye(N))
    for everything in (False, True):
        lengths.append(np.average(km, weights=mc.flows_of(data, None, everything).trips.toarray()))
    assert lengths[0] == pytest.approx(lengths[1], rel=0.01)


def test_a_saved_model_keeps_the_river(tmp_path):
    bank = BANKS["winding"]
    trips = planted(bank, 0.2)
    mc.save_model(mc.fit("markov", counts(trips, tmp_path)), tmp_path / "model.npz")
    found = crossings(mc.load_model(tmp_path / "model.npz"), bank)
    assert found == pytest.approx(trips[bank[:, None] != bank].sum(), rel=0.1)


def test_a_border_that_few_cross_does_not_tell_how_few(tmp_path):
    bank, found = BANKS["straight"], []
    for few in (0, 1, 4):
        trips = planted(bank, 0)
        trips[np.argmax(bank), np.argmin(bank)] = few
        found.append(crossings(counts(trips, tmp_path), bank))
    assert max(found) < 5
    assert np.ptp(found) < 0.5


def test_districts_are_too_large_for_their_totals_to_describe_a_pair(tmp_path):
    trips = planted(BANKS["island"], 0.2)
    data = counts(trips, tmp_path)
    district = pd.Series(data.domain.cell_counts.protected[-1].district, data.cells.ids)
    moves = pd.Series(trips.sum(axis=1) - trips.diagonal(), IDS)
    assert 8 <= district.nunique() <= 16
    assert district.value_counts().min() >= 8
    assert moves.groupby(district).sum().min() >= 100
