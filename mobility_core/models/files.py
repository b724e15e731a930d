"""A fitted model as a file: a NumPy archive of plain arrays, with a JSON header and no pickle."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mobility_core.dataset import Domain
from mobility_core.dataset.intervals import Intervals
from mobility_core.errors import InputError
from mobility_core.models.base import Model
from mobility_core.models.registry import entry_of, lookup
from mobility_core.space.cells import Cells
from mobility_core.space.grids import TILINGS
from mobility_core.space.rings import Rings
from mobility_core.storage import atomic_write

FORMAT_VERSION = 1


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    domain, tiling = model.domain, model.domain.cells.tiling
    header = {
        "format": FORMAT_VERSION,
        "model": entry_of(model).name,
        "settings": asdict(model),
        "tiling": next(name for name, kind in TILINGS.items() if type(tiling) is kind),
        "tiling_settings": vars(tiling),
        "span_s": [domain.start_s, domain.end_s],
    }
    arrays: dict[str, Any] = {
        "header": json.dumps(header),
        "cell_keys": domain.cells.keys,
        "ring_edges_km": domain.rings.edges_km,
        "interval_edges_s": domain.intervals.edges_s,
        "interval_shares": domain.intervals.shares,
    }
    for name, learned in vars(model).items():
        if name.endswith("_") and isinstance(learned, dict):
            arrays |= {f"{name}/{key}": array for key, array in learned.items()}
        elif name.endswith("_"):
            arrays[name] = learned
    with atomic_write(Path(path)) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        with Path(path).open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(arrays["header"].item())
        version = header["format"]
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}.") from error
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not a saved model, or is damaged. Make one with `mobility fit`."
        ) from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer release. Upgrade to open it.")

    model = lookup(header["model"]).create(**header["settings"])
    cells = Cells(TILINGS[header["tiling"]](**header["tiling_settings"]), arrays["cell_keys"])
    intervals = Intervals(arrays["interval_edges_s"], arrays["interval_shares"])
    model.domain = Domain(Rings(cells, arrays["ring_edges_km"]), intervals, *header["span_s"])
    for label, array in arrays.items():
        name, _, key = label.partition("/")
        if key:
            vars(model).setdefault(name, {})[key] = array
        elif name.endswith("_"):
            setattr(model, name, array if array.ndim else array.item())
    return model
