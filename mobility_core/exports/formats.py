"""Flows in the layouts that other tools read."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.sparse import coo_array

from mobility_core.errors import InputError
from mobility_core.exports.geojson import feature_collection
from mobility_core.exports.omx import in_zone_order, write_omx
from mobility_core.exports.spreadsheets import BYTE_ORDER_MARK, as_text, to_csv
from mobility_core.flows.balancing import balanced
from mobility_core.flows.flows import Flows
from mobility_core.flows.thinning import thinned
from mobility_core.space.zones import Zones

MOST_BYTES = 48e6  # A list of pairs is kept to this size, so that Excel and kepler.gl can open it.
ROW_BYTES = 110  # the size of one row of that list, apart from its ids and names
DECIMALS = 9  # of a number of trips
# To shorten a list, estimated flows under one of these numbers of trips are sampled.
THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)

Writer = Callable[[IO[bytes]], None]


def write_flows(flows: Flows, file: IO[bytes]) -> None:
    """A row per pair that has trips, in the columns that scikit-mobility and kepler.gl know."""
    places, pairs = flows.places, _listed_pairs(flows)
    origin, destination = pairs.coords
    ids, names = (pa.array(as_text(places[each])) for each in ("cell", "place"))
    lat, lon = (pa.array(places[axis].round(6)) for axis in ("lat", "lon"))
    people = flows.people[origin, destination].astype(int)
    columns = {
        "origin": ids.take(origin),
        "destination": ids.take(destination),
        "flow": pairs.data.round(DECIMALS),
        "probability": (pairs.data / flows.departures[origin]).round(12),
        "origin_lat": lat.take(origin),
        "origin_lng": lon.take(origin),
        "destination_lat": lat.take(destination),
        "destination_lng": lon.take(destination),
        "origin_name": names.take(origin),
        "destination_name": names.take(destination),
        "people": pa.array(people, mask=people == 0),
        "origin_people": pa.array(places["people"]).take(origin),
        "origin_smoothed": pa.array(places["smoothed"].round(3)).take(origin),
        "source": pa.repeat(flows.source, len(origin)),
    }
    write_csv([pa.table(columns)], file)


def write_matrix(flows: Flows, file: IO[bytes]) -> None:
    """Transition probabilities: a row per origin and a column per destination, including stays.

    A grid's cells are labelled like "Paris (r38c33)". Zones keep their own ids, for joins.
    """
    labels, departures, staying = flows.places["cell"], flows.departures, flows.staying
    if not isinstance(flows.cells.tiling, Zones):
        labels = flows.places["place"] + " (" + labels + ")"

    def chances() -> Iterator[tuple[slice, np.ndarray]]:
        for run, trips in flows.blocks():
            rows = trips / departures[run, None].clip(1e-300)
            np.fill_diagonal(rows[:, run], staying[run])
            yield run, rows

    _write_square(labels, chances(), file)


def write_trips(flows: Flows, file: IO[bytes]) -> None:
    """Trips: a row and a column for every zone, as in an Open Matrix file."""
    flows = in_zone_order(flows)
    _write_square(flows.places["cell"], flows.blocks(), file)


def write_places(flows: Flows, file: IO[bytes]) -> None:
    file.write(to_csv(_totals(flows)))


def write_flowmap(flows: Flows, file: IO[bytes]) -> None:
    """FlowmapBlue's two tables."""
    locations = _totals(flows).rename(columns={"cell": "id", "place": "name"})
    locations = locations.fillna({"lat": 0, "lon": 0})  # Even the pooled `other` needs a position.
    ids, pairs = locations["id"].to_numpy(), _listed_pairs(flows)
    table = {"origin": ids[pairs.row], "dest": ids[pairs.col], "count": pairs.data.round(DECIMALS)}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("locations.csv", to_csv(locations[["id", "name", "lat", "lon"]]))
        archive.writestr("flows.csv", to_csv(pd.DataFrame(table)))
        archive.writestr("places.csv", to_csv(_totals(flows)))


def write_cells(flows: Flows, file: IO[bytes]) -> None:
    """GeoJSON: each place's shape and totals."""
    places = _totals(flows).drop(columns=["lat", "lon"])
    shapes = np.append(flows.cells.shapes, np.array(None))[places.index]  # `other` (-1) has none.
    collection = feature_collection(places, shapes) | {"notes": flows.notes}
    file.write(json.dumps(collection, allow_nan=False).encode())


class Format(NamedTuple):
    write: Callable[[Flows, IO[bytes]], None]
    file_name: str
    summary: str
    is_square: bool = False  # A square table cannot state its source, so a second file does.


FORMATS = {
    "flows": Format(write_flows, "flows.csv", "a row per pair, for scikit-mobility or kepler.gl"),
    "matrix": Format(write_matrix, "matrix.csv", "rows that sum to 1, for epidemic models", True),
    "trips": Format(write_trips, "trips.csv", "a square table of trips", True),
    "omx": Format(
        lambda flows, file: write_omx([("trips", flows)], file),
        "trips.omx",
        "a matrix of trips, for transport models",
    ),
    "places": Format(write_places, "places.csv", "each place's totals, and the people behind them"),
    "cells": Format(write_cells, "cells.geojson", "each place's totals and shape, for a GIS"),
    "flowmap": Format(write_flowmap, "flowmap.zip", "locations and flows, for FlowmapBlue"),
}


def format_for(name: PurePath, format: str | None) -> str:
    """The format of a file with this `name`. By default, its ending decides."""
    endings = {each: PurePath(FORMATS[each].file_name).suffix for each in FORMATS}
    suits = [each for each, ending in endings.items() if ending == name.suffix.lower()]
    if not suits or format not in (None, *suits):
        known = ", ".join(f"{each} ({ending})" for each, ending in endings.items())
        raise InputError(f"Cannot write {name.name} like that. The formats are: {known}.")
    return format or suits[0]


def files_of(
    flows: Flows, format: str, name: PurePath, draws: Iterable[Flows] = ()
) -> Iterator[tuple[str, Writer]]:
    """The name and writer of each file: the one that was asked for, and those that go beside it."""
    if format == "omx":
        numbered = ((f"draw_{n}", each) for n, each in enumerate(draws, 1))
        yield name.name, partial(write_omx, chain([("trips", flows)], numbered))
        return
    yield name.name, partial(FORMATS[format].write, flows)
    if FORMATS[format].is_square:
        yield f"{name.stem}.places.csv", partial(write_places, flows)
    for n, each in enumerate(draws, 1):
        yield f"{name.stem}.draw-{n}{name.suffix}", partial(FORMATS[format].write, each)


def forecast_files(before: Flows, after: Flows, name: PurePath) -> Iterator[tuple[str, Writer]]:
    """Like `files_of`. An OMX file has both tables, and a CSV file only the second."""
    if name.suffix.lower() == ".omx":
        return iter([(name.name, partial(write_omx, [("before", before), ("after", after)]))])
    return files_of(after, "trips", name)


def write_csv(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    file.write(BYTE_ORDER_MARK)
    for index, table in enumerate(tables):
        csv.write_csv(table, file, csv.WriteOptions(include_header=index == 0))


def _write_square(
    labels: pd.Series, blocks: Iterable[tuple[slice, np.ndarray]], file: IO[bytes]
) -> None:
    ids = as_text(labels).tolist()
    write_csv((pa.table([ids[run], *rows.T], ["origin", *ids]) for run, rows in blocks), file)


def _totals(flows: Flows) -> pd.DataFrame:
    totals = {"departures": flows.departures, "arrivals": flows.arrivals, "staying": flows.staying}
    return flows.places.assign(**totals, source=flows.source).round(dict.fromkeys(totals, DECIMALS))


def most_listed(flows: Flows) -> float:
    """How many of these flows' pairs a list has room for."""
    texts = sum(flows.places[each].str.encode("utf-8").str.len() for each in ("cell", "place"))
    return MOST_BYTES / (ROW_BYTES + len(flows.source) + 2 * np.mean(texts))


def _listed_pairs(flows: Flows) -> coo_array:
    """The pairs that have trips. If they are too many, the smallest estimated flows are sampled.

    The sample is scaled so that each place keeps its total departures and arrivals.
    """
    trips, most = flows.trips, most_listed(flows)
    if trips.nnz > most:
        counted = trips * (flows.people > 0)
        estimated, room = trips - counted, max(most - counted.nnz, most / 4) - len(flows.places)
        fitting = (n for n in THRESHOLDS if np.minimum(estimated.data / n, 1).sum() < room)
        threshold = next(fitting, THRESHOLDS[-1])
        small = estimated - estimated * (estimated >= threshold)
        totals = small.sum(axis=1), small.sum(axis=0)
        trips = trips - small + balanced(thinned(small, threshold), *totals)
    return (trips * (trips >= 10.0**-DECIMALS)).tocoo()
