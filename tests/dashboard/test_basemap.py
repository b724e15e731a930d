import json
from itertools import combinations

import numpy as np
import pandas as pd
import pydeck as pdk
import pytest

from dashboard.basemap import (
    FOLDER,
    LABEL_PX,
    URL,
    base_layers,
    choose_labels,
    label_layer,
    pixels_per_degree,
)
from mobility_core.space.places import gazetteer
from mobility_core.space.sphere import Bounds, distance_km
from sample_data import SAMPLES

WORLD = Bounds(-55, -180, 70, 180)
LISBON = Bounds(38.65, -9.25, 38.8, -9.1)
FIJI = Bounds(-19, 177, -16, -179)
OPEN_SEA = Bounds(-50.1, -130.1, -50, -130)
ONE_POINT = Bounds(48.85, 2.35, 48.85, 2.35)
POLE = Bounds(89, 0, 90, 10)


def labels(bounds, size_px=(900, 520)):
    return choose_labels(gazetteer(), bounds, size_px)


def files(bounds):
    addresses = [layer.data for layer in base_layers(bounds, False) if isinstance(layer.data, str)]
    return [address.removeprefix(f"{URL}/") for address in addresses]


def on_land(file, lat, lon):
    """By the even-odd rule, over every ring of the file's land."""
    land = json.loads((FOLDER / file).read_text())["features"][0]["geometry"]["coordinates"]
    rings = [np.array(ring) for polygon in land for ring in polygon]
    x0, y0, x1, y1 = np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings]).T
    lat, lon = np.reshape(lat, (-1, 1)), np.reshape(lon, (-1, 1))
    to_the_east = ((x1 - x0) * (lat - y0) > (y1 - y0) * (lon - x0)) == (y1 > y0)
    return (((y0 > lat) != (y1 > lat)) & to_the_east).sum(axis=1) % 2 == 1


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("bounds", [WORLD, LISBON, FIJI, OPEN_SEA, ONE_POINT, POLE])
def test_layers_are_small_local_stable_and_not_clickable(bounds, dark):
    def specs():
        layers = [*base_layers(bounds, dark), label_layer(labels(bounds), bounds, (900, 520), dark)]
        return json.loads(pdk.Deck(layers, map_provider=None).to_json())["layers"]

    layers = specs()
    text = json.dumps(layers, separators=(",", ":"), allow_nan=False)
    assert layers == specs()
    assert len({layer["id"] for layer in layers}) == len(layers)
    assert all(layer["pickable"] is False and layer["_subLayerProps"] for layer in layers)
    assert len(text) < 10_000
    assert "//" not in text
    assert all((FOLDER / file).exists() for file in files(bounds))


def test_detail_is_loaded_only_around_a_region():
    assert files(WORLD) == files(OPEN_SEA) == ["world.json"]
    assert files(LISBON) == ["world.json", "30N015W.json"]


def test_detail_covers_both_sides_of_the_180th_meridian():
    assert {"30S165E.json", "30S180W.json"} <= set(files(FIJI))


def test_lakes_are_water():
    chicago, lake_michigan = on_land("30N090W.json", [41.85, 42.5], [-87.7, -87.0])
    assert chicago
    assert not lake_michigan


def test_the_city_sample_is_all_on_land():
    venues = pd.read_csv(list(SAMPLES.values())[1]).drop_duplicates(["lat", "lon"])
    assert on_land("30N015W.json", venues["lat"].to_numpy(), venues["lon"].to_numpy()).all()


def test_labels_suit_the_scale_and_keep_their_accents():
    world, city = ({label.name for label in labels(b)} for b in (WORLD, LISBON))
    assert {"São Paulo", "Shanghai"} <= world
    assert {"Lisbon", "Amadora"} <= city


def test_labels_are_more_than_a_line_apart():
    size_px = (900, 520)
    px_per_km = pixels_per_degree(LISBON, size_px) / distance_km(38.7, 0, 38.7, 1)
    pairs = combinations(labels(LISBON, size_px), 2)
    closest_km = min(distance_km(a.lat, a.lon, b.lat, b.lon) for a, b in pairs)
    assert closest_km * px_per_km > 2 * LABEL_PX


def test_a_smaller_map_gets_fewer_labels():
    assert len(labels(WORLD, (450, 300))) < len(labels(WORLD, (900, 520)))
