"""Open Matrix files, which transport modelling packages exchange."""

import io
import zlib
from collections.abc import Iterable
from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.flows.flows import Flows
from mobility_core.threads import in_threads

FILTERS = {"complib": "zlib", "complevel": 1, "shuffle": True}


def write_omx(matrices: Iterable[tuple[str, Flows]], file: IO[bytes]) -> None:
    """Write named matrices. The lookup `zone` numbers their places, and `zone_id` has their ids."""
    import openmatrix

    content = io.BytesIO()  # HDF5 needs a file that it can also read.
    with openmatrix.open_file(content, "w", filters=FILTERS) as omx:
        for name, each in matrices:
            flows = in_zone_order(each)
            shape = flows.trips.shape
            matrix = omx.create_matrix(name, shape, dtype=np.dtype(float), chunks=(1, shape[0]))
            matrix.attrs.update({"source": flows.source, "notes": " ".join(flows.notes)})
            for run, rows in flows.blocks():
                # HDF5 compresses on one core, so each row is compressed here, as one chunk.
                for row, chunk in enumerate(in_threads(_compressed, list(rows)), run.start):
                    matrix.id.write_direct_chunk((row, 0), chunk)
        ids = flows.places["cell"]
        omx.create_mapping("zone", _numbers(ids))
        omx.create_mapping("zone_id", np.char.encode(ids.to_numpy(str), "utf-8"))
    file.write(content.getbuffer())


def _compressed(row: Floats) -> bytes:
    """Compress a row as `FILTERS` declares: shuffle its bytes, then deflate them at level 1."""
    return zlib.compress(row.astype(float).view(np.uint8).reshape(len(row), -1).T.tobytes(), 1)


def in_zone_order(flows: Flows) -> Flows:
    """The flows with every zone of the user's file, in ascending order, and then any new zones.

    Emme and Cube identify zones by position, so no zone may be missing or out of order.
    """
    own = pd.Index(flows.places["cell"])
    old = own[flows.places.index >= 0].union(pd.Index(flows.zone_ids, dtype="str"))
    padded = old.str.replace(r"\d+", lambda digits: digits[0].zfill(30), regex=True)  # A2 < A10
    ids = old[padded.argsort(kind="stable")].append(own.difference(old, sort=False))
    moved = csr_array(
        (np.ones(len(own)), (ids.get_indexer(own), range(len(own)))), (len(ids), len(own))
    )
    places = flows.places.set_index("cell").reindex(ids).reset_index(names="cell")
    trips, people = (moved @ each @ moved.T for each in (flows.trips, flows.people))
    return replace(flows, places=places, trips=trips, people=people)


def _numbers(ids: pd.Series) -> Ints:
    """Zone numbers: the ids while they are ascending whole numbers, and then the next numbers."""
    own = ids[ids.str.fullmatch(r"[0-9]{1,18}").cummin()].astype("int64")
    own = own.to_numpy() if own.is_unique and own.is_monotonic_increasing else np.zeros(0, int)
    return np.r_[own, own.max(initial=0) + 1 + np.arange(len(ids) - len(own))]
