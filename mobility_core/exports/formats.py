"""Flows in the layouts that other tools read."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyarrow import csv

from mobility_core.arrays import Floats
from mobility_core.exports.flows import Flows
from mobility_core.exports.omx import write_omx
from mobility_core.exports.spreadsheets import BYTE_ORDER_MARK, as_text, to_csv
from mobility_core.progress import Progress, silent
from mobility_core.space.zones import Zones

FAINTEST_TRIPS = 0.1  # that a flow map lists


def write_flows(flows: Flows, file: IO[bytes], progress: Progress = silent) -> None:
    """A row per pair, in the columns that scikit-mobility and kepler.gl know."""
    places = flows.places
    ids, names = (pa.array(as_text(places[each])) for each in ("cell", "place"))
    # Formatted once, not once per pair.
    lat, lon = (pa.array(places[axis].round(6)).cast("string") for axis in ("lat", "lon"))

    def tables() -> Iterator[pa.Table]:
        for run, chances in _rows(flows, progress):
            origin, destination = np.indices(chances.shape).reshape(2, -1)
            origin += run.start
            columns = {
                "origin": ids.take(origin),
                "destination": ids.take(destination),
                "flow": places["departures"].to_numpy()[origin] * chances.ravel(),
                "probability": chances.ravel(),
                "origin_lat": lat.take(origin),
                "origin_lng": lon.take(origin),
                "destination_lat": lat.take(destination),
                "destination_lng": lon.take(destination),
                "origin_name": names.take(origin),
                "destination_name": names.take(destination),
            }
            yield pa.table(columns)

    write_csv(tables(), file)


def write_matrix(flows: Flows, file: IO[bytes], progress: Progress = silent) -> None:
    """A row per origin and a column per destination, with stays on the diagonal.

    A grid's cells are labelled like "Paris (r33c19)". Zones keep their own ids, to be joined on.
    """
    labels = flows.places["cell"]
    if not isinstance(flows.model.domain.cells.tiling, Zones):
        labels = flows.places["place"] + " (" + labels + ")"
    ids = as_text(labels).tolist()
    tables = (
        pa.table([ids[run], *chances.T], names=["origin", *ids])
        for run, chances in _rows(flows, progress)
    )
    write_csv(tables, file)


def write_flowmap(flows: Flows, file: IO[bytes], progress: Progress = silent) -> None:
    """FlowmapBlue's two tables. Flows too faint to list are gathered up, so that none is lost."""
    locations = flows.places.rename(columns={"cell": "id", "place": "name"})
    locations = locations.fillna({"lat": 0, "lon": 0})  # it needs a position even for `other`
    ids, tables = locations["id"].to_numpy(), []
    for run, chances in _rows(flows, progress):
        counts = _gathered(locations["departures"].to_numpy()[run, None] * chances).round(6)
        origin, dest = np.nonzero(counts)
        table = {"origin": ids[run][origin], "dest": ids[dest], "count": counts[origin, dest]}
        tables.append(pd.DataFrame(table))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("locations.csv", to_csv(locations[["id", "name", "lat", "lon"]]))
        archive.writestr("flows.csv", to_csv(pd.concat(tables)))


def write_cells(flows: Flows, file: IO[bytes], progress: Progress = silent) -> None:
    """GeoJSON: each place's shape, departures, arrivals and chance of staying, and any factors."""
    shapes, factors = flows.model.domain.cells.shapes, flows.released.factors
    places = flows.places[["cell", "place", "departures"]]
    arrivals, staying = np.zeros((2, len(places)))
    for run, chances in _rows(flows, progress):
        arrivals += places["departures"].to_numpy()[run] @ chances
        staying[run] = chances[:, run].diagonal()
    places = places.assign(arrivals=arrivals, staying=staying)
    if factors is not None:
        vectors = {"u": factors.u, "v": factors.v}
        places = places.assign(
            alpha=factors.alpha,
            **{
                f"{letter}{k + 1}": values
                for letter, vector in vectors.items()
                for k, values in enumerate(vector.T)
            },
        )
    features = [
        {
            "type": "Feature",
            "properties": properties,
            "geometry": shapely.orient_polygons(shapes[cell]).__geo_interface__
            if cell >= 0
            else None,
        }
        for cell, properties in zip(places.index, places.to_dict("records"), strict=True)
    ]
    collection = {"type": "FeatureCollection", "notes": flows.notes, "features": features}
    file.write(json.dumps(collection, allow_nan=False).encode())


def write_trips(flows: Flows, file: IO[bytes], progress: Progress = silent) -> None:
    """OMX: one matrix, `trips`, with stays on the diagonal."""
    departures = flows.places[["departures"]].to_numpy()
    runs = ((run, departures[run] * chances) for run, chances in _rows(flows, progress))
    write_omx(flows.places["cell"], {"trips": runs}, file)


class Format(NamedTuple):
    write: Callable[[Flows, IO[bytes], Progress], None]
    file_name: str
    summary: str


FORMATS = {
    "flows": Format(write_flows, "flows.csv", "a row per pair, for scikit-mobility or kepler.gl"),
    "matrix": Format(write_matrix, "matrix.csv", "rows that sum to 1, for epidemic models"),
    "flowmap": Format(write_flowmap, "flowmap.zip", "locations and flows, for FlowmapBlue"),
    "cells": Format(write_cells, "cells.geojson", "each place's shape and totals, for a GIS"),
    "omx": Format(write_trips, "trips.omx", "a matrix of trips, for transport models"),
}


def _rows(flows: Flows, progress: Progress) -> Iterator[tuple[slice, Floats]]:
    for run, chances in flows.rows():
        progress(run.start / len(flows.places), "Writing the flows")
        yield run, chances


def _gathered(trips: Floats) -> Floats:
    """The same row sums, with each run of faint flows carried along until it is enough to list."""
    faint = np.where(trips < FAINTEST_TRIPS, trips, 0)
    steps = np.diff(np.floor(faint.cumsum(axis=1) / FAINTEST_TRIPS), prepend=0)
    listed = trips - faint + steps * FAINTEST_TRIPS
    listed[np.arange(len(trips)), trips.argmax(axis=1)] += (trips - listed).sum(axis=1)
    return listed


def write_csv(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    file.write(BYTE_ORDER_MARK)
    for index, table in enumerate(tables):
        csv.write_csv(table, file, csv.WriteOptions(include_header=index == 0))
