"""Every answer about a simulated town, with and without one more person who travels a lot."""

import gc
import io
import pickle
import re
import weakref
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis.uncertainty import with_ranges
from mobility_core.exports import shareable
from mobility_core.figures import report
from mobility_core.memo import memoized
from tests.making import checkins, hourly, quick_fit

TYPICAL = 14  # the trips of each of the townspeople
QUIET = 14  # places 0 to 11 are busy, and only a planted person ever comes here
PLANTED = {  # the places of somebody's 300 check-ins
    "on a common pair": [3, 4] * 150,
    "on a rare pair": [3, 11] * 150,
    "to a quiet place": [3, QUIET] * 150,
    "staying": [3] * 300,
    "from one place to many": [place for n in range(150) for place in (3, n % 12)],
}
COUNTS = "checkins transitions support expected before after change moves count_a count_b"
SHARES = "probability if_moving observed implied a b staying inside"


@cache
def town(planted=None):
    random, people = np.random.default_rng(0), {}
    for person in range(120):
        steps = random.choice([-3, -2, -1, 3, 2, 1, 0], 15, p=[0.02, 0.04, 0.24] * 2 + [0.4])
        places = np.abs((person + steps.cumsum() + 11) % 22 - 11)
        people[f"p{person}"] = hourly(*places.tolist())
    for person in range(20):  # a tie
        people[f"t{person}"] = hourly(1, 9, 1, 9)
    if planted:
        people["heavy"] = hourly(*PLANTED[planted])
    return mc.Dataset(checkins(**people), grid=(1, 15), bounds=(0.5, 10, 0.509, 10.135))


@cache
def fitted(name, planted=None):
    return mc.MODELS[name].create(**{"n_types": 2} if name == "cluster" else {}).fit(town(planted))


def answers(data, model):
    slices = [data.variant(slice=text) for text in ("0-6h", "6-24h")]
    return {
        "popularity": analysis.popularity(data),
        "observed_from": analysis.observed_from(data, 3),
        "observed_to": analysis.observed_to(data, 3),
        "observed_moves": analysis.observed_moves(data),
        "top_flows": analysis.top_flows(data, 1000),
        "where_next": analysis.where_next(model, data.domain.ask(3)),
        "departures_from": analysis.departures_from(model, data, 3),
        "arrivals_at": analysis.arrivals_at(model, data, 3),
        "desirability": analysis.desirability(model, data),
        "distance_cost": analysis.distance_cost(model, data),
        "affinities": analysis.affinities(model, 3),
        "affinity_pairs": analysis.affinity_pairs(model, data),
        "ties": analysis.ties(model, data, 1),
        "tie_guesses": analysis.tie_guesses(model, data, 3),
        "tie_guesses elsewhere": analysis.tie_guesses(model, data, 5),
        "what_if closed": analysis.what_if(model, {3: 0}),
        "what_if dearer": analysis.what_if(model, distance_cost=2),
        "contrast": analysis.contrast(*slices),
        "contrast from": analysis.contrast(*slices, 3),
        "changed_areas": analysis.changed_areas(*slices),
        "travel_summary": analysis.travel_summary(*slices),
        "regions": analysis.regions(data, 2).table,
    }


@cache
def shared(planted=None):
    """Each table, by what its rows are about."""
    data, tables = town(planted), {}
    for name, table in answers(data, fitted("affinity", planted)).items():
        table = shareable(table, data)
        about = table.columns.intersection(["origin", "destination", "ring", "place"]).tolist()
        table = table.replace(" and surroundings$", "", regex=True)
        tables[name] = table.set_index(about) if about else table
    return tables


@pytest.mark.parametrize("planted", PLANTED)
def test_nobody_adds_more_than_a_typical_persons_trips_to_any_figure(planted):
    excess = {}
    for name, after in shared(planted).items():
        before = shared()[name]
        for columns, most in ((COUNTS, 1.5 * TYPICAL), (SHARES, 0.15)):
            columns = after.columns.intersection(columns.split())
            old, new = (each[columns].astype(float).abs() for each in (before, after))
            added = (new - old.reindex(new.index)).max()
            excess |= {(name, column): each for column, each in added[added > most].items()}
            assert not (new.drop(old.index, errors="ignore") > most).any(axis=None), name
    assert not excess


@pytest.mark.parametrize("planted", PLANTED)
def test_the_planted_person_is_plain_in_the_answers_themselves(planted):
    before, after = (analysis.observed_from(town(each), 3) for each in (None, planted))
    assert after["transitions"].sum() - before["transitions"].sum() >= 150


@pytest.mark.parametrize("planted", PLANTED)
def test_types_and_their_curves_do_not_follow_one_person(planted):
    data, model = town(planted), fitted("cluster", planted)
    types = shareable(analysis.traveller_types(model, data), data)
    usual = analysis.traveller_types(fitted("cluster"), town())
    for figure, most in (("staying", 0.1), ("median_move_km", 2)):
        assert types[figure].to_numpy() == pytest.approx(usual[figure], abs=most)
    curves = shareable(analysis.distance_cost(model, data), data)
    assert set(curves["type"]) == set(types["type"])


@pytest.mark.parametrize("planted", ["on a common pair", "staying"])
def test_a_closure_displaces_a_heavy_visitor_as_a_typical_one(planted):
    data = town(planted)
    whole = analysis.what_if_people(quick_fit("simulator", data), data, [3])
    table, usual = shareable(whole, data), mc.flows_of(town()).arrivals
    assert whole["change"][3] <= -usual[3] - 140
    assert table["change"][3] >= -usual[3] - TYPICAL
    assert (table["before"] - usual).max() <= TYPICAL
    assert table["change"].sum() == pytest.approx(0, abs=1e-6)


def test_the_report_counts_a_heavy_traveller_as_a_typical_one():
    def total(planted, everything=False):
        plan = report.Plan(town(planted), "", [], mc.ReadOptions(), everything=everything)
        page = report.render(plan, lambda name, _: fitted(name, planted)).decode()
        return int(re.search(r"</h1>\s*<p>([\d,]+) ", page)[1].replace(",", ""))

    assert total("on a common pair", everything=True) - total(None, everything=True) == 299
    assert total("on a common pair") - total(None) <= TYPICAL


def test_counts_of_five_or_more_leave_as_they_are():
    random = np.random.default_rng(0)
    start, end = np.indices((12, 12)).reshape(2, -1)
    count = random.poisson(300 / (1 + np.abs(start - end)) ** 2) + 400 * (start * end == 18)
    rows = {"start_lon": 10 + start / 100, "end_lon": 10 + end / 100, "count": count}
    table = pd.DataFrame(rows).assign(start_lat=0.5, end_lat=0.5)
    data = mc.Dataset(mc.read_checkins(table), cell_km=0.5)
    model = quick_fit("latent", data)
    moves = shareable(analysis.observed_moves(data), data)
    assert moves["transitions"].tolist() == count[(start != end) & (count >= 5)].tolist()
    for whole in (
        analysis.desirability(model, data),
        analysis.observed_from(data, 0),
        analysis.distance_cost(model, data),
        analysis.tie_guesses(model, data, 2),
        analysis.regions(data, 2).table,
    ):
        cut = shareable(whole, data).select_dtypes("number").astype(float)
        cut = cut[cut["people"] >= 5] if "people" in cut else cut
        assert len(cut) >= 2
        assert np.allclose(cut, whole.loc[cut.index, cut.columns], atol=1e-3, equal_nan=True)


def in_place(table):
    table.iloc[0, table.columns.get_loc("people")] += 100
    return table


CHANGES = {
    "sorted": lambda table: table.sort_values("people"),
    "re-indexed": lambda table: table.sort_values("people").reset_index(drop=True),
    "filtered": lambda table: table[table["people"] < 5],
    "renamed": lambda table: table.rename(columns={"people": "n"}),
    "joined": lambda table: table.join(table.add_prefix("raw_")),
    "concatenated": lambda table: pd.concat([table, table]),
    "assigned": lambda table: table.assign(raw=table["checkins"]),
    "a column set in place": lambda table: table.insert(0, "raw", table["checkins"]) or table,
    "a value set in place": in_place,
    "pickled": lambda table: pickle.loads(pickle.dumps(table)),
    "made by hand": lambda _: pd.DataFrame({"trips": [150]}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_table_that_was_changed_is_refused(change):
    data = town("to a quiet place")
    with pytest.raises(mc.InputError, match="which people its rows come from"):
        shareable(CHANGES[change](analysis.popularity(data)), data)


def test_an_answer_is_a_plain_table_that_can_be_saved():
    table = analysis.popularity(town())
    assert type(table) is pd.DataFrame
    assert pd.read_parquet(io.BytesIO(table.to_parquet())).equals(table)


def test_what_rests_on_few_people_is_pooled_or_blank():
    data, model = town("to a quiet place"), fitted("affinity", "to a quiet place")
    places = shareable(analysis.what_if(model, {3: 0}), data)
    assert places.index.tolist() == [*range(12)]  # The quiet place counts as part of another.
    assert places["change"].sum() == pytest.approx(0, abs=1e-3)
    assert places["after"][3] == pytest.approx(0, abs=1e-6)
    ties = shareable(analysis.affinities(fitted("affinity"), 0), town())
    assert ties.loc[[1, 11], ["to", "from"]].isna().sum(axis=1).tolist() == [0, 2]
    costs = shareable(analysis.distance_cost(model, data), data)
    assert costs.query("distance_km > 10")[["rho", "implied", "observed"]].isna().all(axis=None)


def test_a_places_table_agrees_with_the_exported_flows(tmp_path):
    data, model = town("on a common pair"), fitted("affinity", "on a common pair")
    table = shareable(analysis.departures_from(model, data, 3), data).set_index("cell")
    mc.export(model, tmp_path / "flows.csv")
    flows = pd.read_csv(tmp_path / "flows.csv", dtype={"origin": str, "destination": str})
    row = flows[flows["origin"] == data.cells.ids[3]].set_index("destination")
    assert table["expected"][row.index].to_numpy() == pytest.approx(row["flow"], abs=0.05)


def test_a_range_is_withheld_where_one_person_would_set_it():
    data = town("staying")
    ranges = pd.DataFrame({"low": np.zeros(12), "high": 1.0})
    table = shareable(with_ranges(analysis.popularity(data), ranges, "checkins"), data)
    assert table.index[table["low"].isna()].tolist() == [3]


def test_data_with_no_moves_has_none_to_share():
    data = mc.Dataset(checkins(a=hourly(0, 0), b=hourly(3, 3)), cell_km=1)
    assert shareable(analysis.top_flows(data), data).empty


def test_a_remembered_answer_does_not_keep_its_model_alive():
    data = town()
    latent, cluster = quick_fit("latent", data), quick_fit("cluster", data)
    for answer in (analysis.desirability, analysis.distance_cost, analysis.affinity_pairs):
        memoized(answer, latent, data)
    for answer in (analysis.ties, analysis.tie_guesses):
        memoized(answer, latent, data, 1)
    memoized(analysis.traveller_types, cluster, data)
    references = [weakref.ref(latent), weakref.ref(cluster)]
    del latent, cluster
    gc.collect()
    assert [each() for each in references] == [None, None]


def test_simulated_peoples_tables_are_declared():
    data = town("to a quiet place")
    people = analysis.simulate(quick_fit("simulator", data), 300)
    shares = shareable(analysis.time_shares(people), data)
    assert len(shares)
    assert data.cells.ids[12] not in {*shares["home"], *shares["destination"]}
    compared = shareable(people.compare(data), data)
    assert compared.groupby("measure")["real"].sum().to_numpy() == pytest.approx(1)
    assert len(shareable(analysis.agreement(compared), data)) == 7


def test_held_out_rows_are_not_set_against_what_is_expected():
    data = town().variant(protocol="future")
    table = analysis.departures_from(quick_fit("latent", data), data, 3)
    assert table["transitions"].sum() == pytest.approx(table["expected"].sum(), rel=1e-4)
    assert table["transitions"].sum() < analysis.observed_from(town(), 3)["transitions"].sum()


def test_the_report_has_no_date_or_length_of_one_commuter():
    people = {f"p{n}": [(0, 0), (24, 12)] for n in range(5)}
    data = mc.Dataset(checkins(**people, ann=[(24 * n, n % 2 * 12) for n in range(200)]), cell_km=1)
    page = report.render(report.Plan(data, "", [], mc.ReadOptions()), quick_fit).decode()
    assert "from 04 March 2024 to 05 March 2024" in page
    assert 9 < float(re.search(r"moves about ([\d.]+) km", page)[1]) < 15


def test_an_answer_is_protected_by_its_own_data_whatever_is_passed():
    data = town("on a common pair")
    later = data.variant(horizon="2h")
    model = quick_fit("latent", later)
    for table in (analysis.departures_from(model, later, 3), analysis.distance_cost(model, later)):
        assert shareable(table, data).equals(shareable(table, later))


def test_scores_are_about_no_one():
    scores = mc.compare(["popularity"], town())
    assert shareable(scores, town()).equals(scores)


def test_an_answer_without_its_data_is_shared_only_with_the_models_own():
    with pytest.raises(mc.InputError, match="the model was fitted on"):
        shareable(analysis.what_if(fitted("affinity", "staying"), {0: 0}), town())


def test_python_refuses_what_cannot_be_made_safe():
    data, model = town("to a quiet place"), fitted("cluster", "to a quiet place")
    history = mc.Queries.after(data.sequences, data.sequences.latest[:1])
    for table in (
        mc.predict(model, data.checkins),
        analysis.memberships(model, data),
        analysis.where_next(model, history),
        analysis.departures_from(model, data, 12),
        analysis.explain(model, model.domain.ask(3), 12),
        analysis.explain(fitted("affinity", "on a common pair"), model.domain.ask(3), 4),
    ):
        with pytest.raises(mc.InputError, match="cannot be made safe"):
            shareable(table, data)
