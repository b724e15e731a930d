"""Exports read back as tables of trips, with none of the product's code."""

import json
import zipfile

import numpy as np
import openmatrix
import pandas as pd

import mobility_core as mc
from mobility_core.exports import FORMATS

IDS = dict.fromkeys(["origin", "destination", "dest", "cell"], str)


def read_omx(path, name="trips"):
    with openmatrix.open_file(path) as file:
        ids = [each.decode() for each in file.lookup["zone_id"]]
        return pd.DataFrame(np.array(file[name]), ids, ids)


def figures(source, format, folder, **options):
    """Every number of trips in the file, by pair; or by place, and then which total it is."""
    mc.export(source, path := folder / FORMATS[format].file_name, format=format, **options)
    if format == "flows":
        return pd.read_csv(path, dtype=IDS).set_index(["origin", "destination"])["flow"]
    if format == "flowmap":
        with zipfile.ZipFile(path) as archive:
            table = pd.read_csv(archive.open("flows.csv"), dtype=IDS)
        return table.set_index(["origin", "dest"])["count"].rename_axis(["origin", "destination"])
    if format in ("places", "cells"):
        if format == "cells":
            features = json.loads(path.read_text())["features"]
            table = pd.DataFrame(each["properties"] for each in features)
        else:
            table = pd.read_csv(path, dtype=IDS)
        table = table.assign(stays=table["staying"] * table["departures"]).set_index("cell")
        return table[["departures", "arrivals", "stays"]].stack()
    square = read_omx(path) if format == "omx" else pd.read_csv(path, dtype=IDS, index_col=0)
    if format == "matrix":
        places = pd.read_csv(folder / "matrix.places.csv", dtype=IDS)
        square = pd.DataFrame(square.to_numpy(), places["cell"], places["cell"])
        square = square.mul(places["departures"].to_numpy(), axis=0)
    return square.stack().rename_axis(["origin", "destination"])
