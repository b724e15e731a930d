import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from spint.gravity import Doubly, Production

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.dataset import Part
from mobility_core.evaluation import evaluate, flow_scores, held_out_flows, summarise, trip_lengths
from mobility_core.figures.flow_charts import length_distribution, observed_against_modelled
from mobility_core.flows.balancing import balancing_factors, calibrate
from mobility_core.models.counts.tables import count_table, flow_table, without_stays
from sample_data import COMMUTE_ZONES, COMMUTES
from tests.making import quick_fit


def test_flows_that_leave_their_region_are_left_out_and_never_predicted(regional, rows, zones):
    district = zones.set_index("zone")["district"]
    inside = rows["origin"].map(district) == rows["destination"].map(district)
    assert regional.summary()["transitions"] == rows["commuters"][inside].sum()
    for name in ("gravity", "radiation", "popularity", "markov"):
        chances = np.exp(
            quick_fit(name, regional).log_probabilities(regional.domain.ask(range(120)))
        )
        assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert not chances[district.to_numpy()[:, None] != district.to_numpy()].any()


@pytest.mark.parametrize(
    ("settings", "n_units"),
    [({}, 120), ({"within": "district"}, 10), ({"within": "district", "split": "unseen"}, 10)],
)
def test_each_part_of_a_table_of_counts_has_its_own_zones_or_regions(commutes, settings, n_units):
    data = replace(commutes, protocol="future", **settings)
    unit = data.domain.regions if data.within else np.arange(120)
    parts = [set(unit[data.transitions(part).origin]) for part in Part]
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts)) == n_units


def test_memorising_pairs_gains_nothing_on_counts(commutes):
    scores = mc.compare(["markov", "gravity"], commutes)["cpc"]
    assert scores["markov"] < scores["gravity"] - 0.1


def test_the_scores_are_of_whole_flows_as_pandas_counts_them(regional, rows, zones):
    model, ids = quick_fit("gravity", regional), zones["zone"]
    seen = rows.pivot_table("commuters", "origin", "destination", fill_value=0).loc[ids, ids]
    district = zones["district"].to_numpy()
    seen = seen.to_numpy() * (district[:, None] == district) * zones[["unseen"]].to_numpy()
    chances = np.exp(model.log_probabilities(model.domain.ask(range(120))))
    expected, moves = seen.sum(axis=1, keepdims=True) * chances, 1 - np.eye(120)
    km = np.array([regional.cells.distance_km(each) for each in range(120)])

    scores = mc.compare(["gravity"], regional).loc["gravity"]
    common = np.minimum(seen, expected)
    assert scores["cpc"] == pytest.approx(common.sum() / seen.sum(), 1e-5)
    results = evaluate(model, regional)
    assert (len(results), results["trips"].sum()) == ((seen > 0).sum(), seen.sum())
    assert summarise(model, results)["cpc"] == pytest.approx(scores["cpc"], 1e-5)
    assert scores["nll"] == pytest.approx(-np.average(np.log(chances + 1e-30), weights=seen), 1e-5)
    assert scores["cpc_without_stays"] == pytest.approx(
        2 * (common * moves).sum() / ((seen + expected) * moves).sum(), 1e-5
    )
    assert scores["mean_length"] == pytest.approx(np.average(km, weights=expected * moves), 1e-5)
    assert scores["observed_mean_length"] == pytest.approx(np.average(km, weights=seen * moves))


def test_a_perfect_model_scores_one_and_is_drawn_on_the_line(regional):
    pairs = held_out_flows(quick_fit("levy", regional), regional)
    pairs["modelled"] = pairs["observed"]
    scores = flow_scores(pairs)
    assert scores["cpc"] == scores["cpc_without_stays"] == scores["length_overlap"] == 1
    assert trip_lengths(pairs)["observed"].sum() == pytest.approx(1)
    for trace in observed_against_modelled(pairs).data:
        assert list(trace.x) == list(trace.y)
    assert "minutes" in length_distribution(pairs, "minutes").layout.xaxis.title.text


def test_any_model_can_be_balanced_to_both_totals(regional):
    pairs = held_out_flows(quick_fit("radiation", regional), regional, balanced=True)
    for end in ("origin", "destination"):
        totals = pairs.groupby(end)[["observed", "modelled"]].sum()
        assert totals["modelled"].to_numpy() == pytest.approx(totals["observed"], abs=0.2)


def test_masses_from_a_column_and_balancing_agree_with_spint(timed):
    cells = np.arange(30)
    moves = without_stays(flow_table(timed.transitions(), 120))
    origin, destination = np.nonzero(1 - np.eye(120)[cells])
    trips, cost = moves[origin, destination], timed.domain.cost(origin, destination)
    some, jobs = count_table(origin, destination, trips, (120, 120)), timed.attributes["jobs"]

    model = mc.MODELS["gravity"].create(mass="jobs").fit(timed)
    model.fit_flows(some, timed, mc.progress.silent)
    oracle = Production(trips.astype(int), origin, jobs.to_numpy()[destination], cost, "pow")
    assert model.weights_ == pytest.approx(oracle.params[:-3:-1], abs=1e-3)

    oracle = Doubly(trips.astype(int), origin, destination, cost, "pow")
    gamma, _ = calibrate(some, count_table(origin, destination, cost, (120, 120)))
    assert gamma == pytest.approx(-oracle.params[-1], abs=1e-3)
    seed = count_table(origin, destination, cost**-gamma, (120, 120))
    a, b = balancing_factors(seed, some.sum(axis=1), some.sum(axis=0))
    assert a[origin] * cost**-gamma * b[destination] == pytest.approx(
        oracle.yhat.ravel(), 5e-3, 0.05
    )


def test_gravity_takes_an_attribute_as_mass_where_regions_are_never_observed(regional):
    assert quick_fit("gravity", regional).mass_name_ == "jobs"
    with pytest.raises(mc.InputError, match=r"'side' must be a column.*residents, jobs"):
        mc.fit("gravity", regional, mass="side")


def test_the_command_gives_a_planners_scores(capsys, tmp_path):
    command = ["compare", str(COMMUTES), "--zones", str(COMMUTE_ZONES), "--models", "gravity"]
    assert main([*command, "--json", "--balanced", "--out", str(tmp_path / "t.md")]) == 0
    scores = json.loads(capsys.readouterr().out)["models"]["gravity"]
    assert {"cpc", "cpc_without_stays", "mean_length", "nll", "recall@1", "pooled"} <= scores.keys()
    assert f"{scores['cpc_without_stays']:.3f}" in (tmp_path / "t.md").read_text()
    assert main([*command, "--within", "county"]) == 2
    assert "no column 'county'" in capsys.readouterr().err


def test_the_sample_files_are_what_the_generator_writes():
    from sample_data.generate import TABLES

    for path, table in TABLES.items():
        pd.testing.assert_frame_equal(pd.read_csv(path), table().reset_index(drop=True))
