"""Simulated people have lasting homes and are in the right places, by counts that have noise."""

from dataclasses import replace

import numpy as np
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.dataset.measures import overlap, overlap_of_halves
from mobility_core.exports import shareable
from mobility_core.models.simulator.noise import noise_for
from tests.making import checkins, hourly
from tests.simulation.conftest import HOMES


def test_a_home_depends_on_neither_the_days_nor_the_number_of_people(simulator):
    short, long = (analysis.simulate(simulator, *n) for n in ((80, 1), (40, 9)))
    assert (short.homes[:40] == long.homes).all()


@pytest.mark.parametrize("days", [7, 28])
def test_time_shares_are_the_real_ones_at_any_length(simulator, commuters, place, days):
    homes = commuters.cells.ids[[place[each] for each in HOMES]]
    real, simulated = (
        analysis.time_shares(each).set_index(["home", "destination"])["share"].loc[homes]
        for each in (commuters, analysis.simulate(simulator, 300, days))
    )
    assert real.sub(simulated, fill_value=0).abs().max() < 0.08


def test_of_two_places_with_the_same_visitors_the_busier_gets_more_check_ins():
    random = np.random.default_rng(0)
    outings = [random.permutation([10] * 5 + [11] * 2).tolist() for _ in range(100)]
    people = {f"p{n}": hourly(*[n % 4] * 5, *each, n % 4) for n, each in enumerate(outings)}
    data = mc.Dataset(checkins(**people), cell_km=0.5)
    made = analysis.simulate(mc.MODELS["simulator"].create(max_steps=200).fit(data), 1000)
    real, simulated = (np.bincount(each.cell) for each in (data.sequences, made.people))
    busy, quiet = data.cells.lon.argsort()[-2:]
    assert simulated[busy] / simulated[quiet] == pytest.approx(real[busy] / real[quiet], rel=0.2)
    shown = analysis.agreement(made.compare(data))["overlap"]["map"]
    assert shown == pytest.approx(np.minimum(real / real.sum(), simulated / simulated.sum()).sum())
    assert shown > overlap_of_halves(data.sequences) - 0.05


def test_the_shared_map_pools_a_place_of_one_visitor(simulation, commuters):
    by_place = shareable(simulation.compare(commuters), commuters).query("measure == 'map'")
    assert by_place["up_to"].tolist() == [*range(1, len(commuters.cells)), np.inf]


def test_noise_is_large_where_people_stand_out_and_only_the_data_can_repeat_it():
    random = np.random.default_rng(0)
    regulars = (random.integers(100, size=10).tolist() for _ in range(150))
    people = {f"p{n}": hourly(*each, *each[:1] * 10) for n, each in enumerate(regulars)}
    data = mc.Dataset(checkins(**people), cell_km=0.5)
    real, visitors = data.sequences, data.visitors
    noise, again, other = (
        noise_for(each, data.cells, visitors)
        for each in (real, real, replace(real, time_s=real.time_s + 1))
    )
    assert (noise == again).all()
    assert np.std(np.log(noise / other)) > 0.2
    counts = np.bincount(real.cell)
    assert overlap(counts, counts * noise) > overlap_of_halves(real)
