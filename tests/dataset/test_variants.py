"""A variant of a data set is the one that its settings would give afresh."""

import pandas as pd
import pytest

import mobility_core as mc
from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES, SAMPLES
from tests.making import lisbon_zones

BOX = (38.7, -9.2, 38.8, -9.1)


def assert_same(variant, fresh):
    assert variant.settings == fresh.settings
    assert variant.fingerprint == fresh.fingerprint
    assert variant.summary() == fresh.summary()
    pd.testing.assert_frame_equal(variant.cells.to_frame(), fresh.cells.to_frame())


@pytest.fixture(scope="module")
def city():
    return mc.read_checkins(pd.read_csv(list(SAMPLES.values())[1], nrows=1500))


@pytest.mark.parametrize(
    ("first", "change", "kept"),
    [
        ({"cell_km": 2}, {"cell_km": 5}, {}),
        ({"cell_km": 2}, {"cell_km": None}, {}),
        ({"cell_km": 2}, {"h3": 0}, {}),
        ({"grid": (4, 4), "bounds": BOX}, {"cell_km": 5}, {}),
        ({"grid": (4, 4), "bounds": BOX}, {"grid": (2, 2)}, {"bounds": BOX}),
        ({"grid": (4, 4)}, {"bounds": BOX}, {"grid": (4, 4)}),
        ({"h3": 6}, {"protocol": "people", "seed": 1, "slice": "6-12h"}, {"h3": 6}),
        ({"h3": 6}, {"horizon": "1d", "time_bins": 1}, {"h3": 6}),
    ],
)
def test_a_variant_has_the_cells_of_its_own_settings(city, first, change, kept):
    data = mc.Dataset(city, **first)
    assert len(data.cells)
    assert_same(data.variant(**change), mc.Dataset(city, **change, **kept))


def test_zones_come_and_go_with_their_columns(city, tmp_path):
    zoned = {"zones": lisbon_zones(tmp_path / "zones.geojson"), "zone_id": "code"}
    data = mc.Dataset(city, cell_km=2)
    for change in (zoned, {"cell_km": 5}):
        assert len(data.cells)
        data = data.variant(**change)
        assert_same(data, mc.Dataset(city, **change))


@pytest.mark.parametrize(
    "change", [{"within": "side"}, {"by_place": False}, {"costs": COMMUTE_COSTS}, {"cell_km": 5}]
)
def test_a_variant_of_counts(change):
    data = mc.Dataset(mc.read_checkins(COMMUTES, mc.ReadOptions(zones=COMMUTE_ZONES)))
    assert len(data.cells)
    assert_same(data.variant(**change), mc.Dataset(data.checkins, **change))
