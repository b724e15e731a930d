"""Deterrence curves and new zones, on towns whose law is known."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.flows.deterrence import Curve, fit_curves

N = 64
X, Y = np.divmod(np.arange(N), 8)
KM = 2 * np.hypot(X[:, None] - X, Y[:, None] - Y)


def planted(gamma, beta, affinity=1):
    random = np.random.default_rng(0)
    homes, jobs = random.lognormal(0, 0.5, (2, N))
    law = homes[:, None] * jobs * KM.clip(1) ** -gamma * np.exp(-beta * KM) * affinity
    return random.poisson(law / law.mean() * 60).astype(float)


def town(trips, folder):
    zones = pd.DataFrame(
        {"zone": [f"Z{n}" for n in range(N)], "lat": Y / 55.6, "lon": 9 + X / 55.6}
    )
    zones.to_csv(folder / "zones.csv", index=False)
    rows = pd.DataFrame(trips, zones["zone"].rename("origin"), zones["zone"].rename("destination"))
    rows.stack().rename("trips").loc[lambda n: n > 0].to_csv(folder / "trips.csv")
    return mc.read_checkins(folder / "trips.csv", mc.ReadOptions(zones=folder / "zones.csv"))


@pytest.mark.parametrize(
    ("form", "gamma", "beta"),
    [("power", 1.5, 0), ("exponential", 0, 0.25), ("combined", -1, 0.4), ("combined", 1, 0.15)],
)
def test_the_planted_curve_is_chosen_with_its_parameters(form, gamma, beta):
    best = fit_curves(planted(gamma, beta), KM)[0]
    assert best.form == form
    assert (best.gamma, best.beta) == (
        pytest.approx(gamma, abs=0.05),
        pytest.approx(beta, abs=0.01),
    )


def test_costs_that_deter_nobody_change_nothing():
    for curve in fit_curves(planted(0, 0), KM):
        assert curve.response(KM, KM / 2) == pytest.approx(1, abs=0.02)


def test_a_quicker_trip_is_always_more_attractive_though_the_curve_rises_at_first():
    rising = Curve("combined", -1, 0.4, np.nan)
    assert rising.response(np.array([2.0, 10, 10]), np.array([1, 5, np.inf])) == pytest.approx(
        [np.exp(0.4), np.exp(2), 0]
    )


def test_curves_that_fit_clearly_worse_are_left_out_of_the_range(tmp_path):
    found = mc.forecast(town(planted(1.5, 0), tmp_path), mc.Scenario().scale_costs("Z0", [], 0.5))
    assert [each.form for each in found.curves] == ["power", "combined"]


def test_smoothing_bends_neither_the_curve_nor_the_forecast_of_thin_counts(tmp_path):
    everyone, plan = planted(0, 0.7), mc.Scenario().scale_costs([], [], 0.6)
    true = mc.baseline(town(everyone, tmp_path), everything=True).forecast(plan).summary["change"]
    trips = np.random.default_rng(1).binomial(everyone.astype(int), 0.008)
    assert trips[trips < 5].sum() > 0.5 * trips.sum()
    data = mc.Dataset(town(trips, tmp_path))
    mc.save_model(mc.fit("gravity", data), tmp_path / "model.npz")
    for source in (data, mc.load_model(tmp_path / "model.npz")):
        found = mc.baseline(source).forecast(plan)
        best = found.curves[0]
        assert (best.form, best.beta) == ("exponential", pytest.approx(0.7, abs=0.05))
        assert found.summary["change"]["mean_km"] == pytest.approx(true["mean_km"], rel=0.1)


def test_new_zones_are_not_scored_against_estimates(tmp_path):
    thin = np.random.default_rng(1).binomial(planted(1.5, 0).astype(int), 0.01)
    with pytest.raises(mc.InputError, match="one estimate against another"):
        analysis.new_zone_scores(mc.baseline(mc.fit("gravity", mc.Dataset(town(thin, tmp_path)))))
    model = mc.fit("gravity", mc.Dataset(town(planted(1.5, 0), tmp_path)))
    assert analysis.new_zone_scores(mc.baseline(model))["cpc"].mean() > 0.8
    with pytest.raises(mc.InputError, match="100% of these trips are estimates"):
        analysis.new_zone_scores(mc.baseline(model, everything=True))


def test_a_new_zone_shares_its_neighbours_tie_to_a_far_place(tmp_path):
    affinity = np.where((X[:, None] < 3) & (np.arange(N) == 63), 8, 1)
    trips = planted(1.5, 0, affinity)
    today = mc.baseline(town(trips, tmp_path))
    for x in (0.5, 5.5):  # among the zones that have the tie, and away from them
        plan = mc.Scenario(free_arrivals=True).new_zone("New", 3.5 / 55.6, 9 + x / 55.6, homes=1000)
        near = (np.abs(X - x) < 1) & (np.abs(Y - 3.5) < 1)
        theirs = 1000 * np.mean(trips[near, 63] / trips[near].sum(axis=1))
        assert today.forecast(plan).matrix.loc["New", "Z63"] == pytest.approx(theirs, rel=0.3)


def test_the_test_of_new_zones_is_high_on_a_law_and_low_on_noise(tmp_path):
    lawful = analysis.new_zone_scores(mc.baseline(town(planted(1.5, 0), tmp_path)))
    assert len(lawful) == N
    assert lawful["cpc"].mean() > 0.9 > lawful["cpc_copying"].mean()
    noise = np.random.default_rng(0).permutation(planted(1.5, 0).ravel()).reshape(N, N)
    assert analysis.new_zone_scores(mc.baseline(town(noise, tmp_path)))["cpc"].mean() < 0.55
