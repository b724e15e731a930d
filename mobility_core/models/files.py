"""A fitted model as a file: a NumPy archive of plain arrays, with a JSON header and no pickle."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from mobility_core import checksums
from mobility_core.dataset import Domain
from mobility_core.dataset.cell_counts import CellCounts
from mobility_core.dataset.intervals import Intervals
from mobility_core.errors import InputError, UndefinedClassError
from mobility_core.flows.deterrence import Curve
from mobility_core.flows.protection import ProtectedCounts
from mobility_core.models import migrations
from mobility_core.models.base import OWN_CLASSES, Model
from mobility_core.models.registry import entry_of, lookup, own_entry
from mobility_core.overwriting import protect
from mobility_core.space.cells import Cells
from mobility_core.space.costs import CostRings
from mobility_core.space.grids import BoxGrid, EqualAreaGrid
from mobility_core.space.hexagons import Hexagons
from mobility_core.space.rings import Rings
from mobility_core.space.venues import VENUE_COLUMNS
from mobility_core.space.zones import Zones
from mobility_core.storage import atomic_write, to_json

FORMAT_VERSION = 2
TILINGS: dict[str, Any] = {
    "equal-area": EqualAreaGrid,
    "box": BoxGrid,
    "h3": Hexagons,
    "zones": Zones,
}


class DamagedModelError(InputError):
    """The file could be read, but holds no model."""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to `path`, as a NumPy archive with no pickle.

    Of your own model, the file has the settings, what it learned and the name of its class, but no
    code. Raises InputError if that is not enough to give the same answers.
    """
    if entry_of(model).family == "own":
        _check_saves_whole(model)
    with atomic_write(Path(path), "model") as partial:
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **_arrays(model))
        checksums.stamp_archive(partial)


def _check_saves_whole(model: Model) -> None:
    name = type(model).__name__
    for label, learned in _learned(model).items():
        if (
            not isinstance(learned, np.ndarray | np.generic | int | float | str)
            or np.asarray(learned).dtype.hasobject
        ):
            raise InputError(
                f"{name} cannot be saved: `{label}` is not a number, a text, or a NumPy array of "
                "those. Keep what it learns as such, or in a dict of them."
            )
    cells = np.arange(len(model.domain.cells))
    queries = model.domain.ask(cells[:: len(cells) // 10 + 1])
    answers = model.log_probabilities(queries)
    advice = (
        "Only its settings, as JSON, and the attributes that end in an underscore are saved, and a "
        "dict's keys become text."
    )
    try:
        arrays = _arrays(model)
        loaded = _restore(json.loads(arrays["header"].item()), arrays).log_probabilities(queries)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(f"{name} would not work once loaded ({error}). {advice}") from error
    if not np.allclose(loaded, answers):
        raise InputError(f"{name} would give other answers once loaded. {advice}")


def _learned(model: Model) -> dict[str, Any]:
    """The learned values by their label in the archive. A dict's entries become "name/key"."""
    labelled: dict[str, Any] = {}
    for name, learned in model.learned().items():
        if isinstance(learned, Mapping):
            labelled |= {f"{name}/{key}": array for key, array in learned.items()}
        else:
            labelled[name] = learned
    return labelled


def _arrays(model: Model) -> dict[str, Any]:
    entry = entry_of(model)
    domain, cells, tiling = model.domain, model.domain.cells, model.domain.cells.tiling
    kind = next(name for name, each in TILINGS.items() if type(tiling) is each)
    header = {
        "format": FORMAT_VERSION,
        "model": entry.name,
        "own": entry.family == "own",
        "settings": asdict(model),
        "tiling": kind,
        "tiling_settings": {
            each.name: getattr(tiling, each.name) for each in fields(TILINGS[kind])
        },
        "span_s": [domain.start_s, domain.end_s],
        "horizon_s": domain.horizon_s,
        "training_fingerprint": domain.training_fingerprint,
        "within": domain.within,
        "unit": domain.unit,
        "curves": domain.curves,
        "venues": cells.venues.to_numpy().tolist(),
        "names": {cells.address(cell): name for cell, name in cells.given_names.items()},
    }
    arrays: dict[str, Any] = {
        "header": to_json(header),
        "cell_keys": cells.keys,
        "cell_centres": cells.centres,
        "cell_crowds": cells.crowds,
        "ring_edges_km": domain.rings.edges_km,
        "costs": getattr(domain.rings, "costs", None),
        "interval_edges_s": domain.intervals.edges_s,
        "interval_shares": domain.intervals.shares,
        **_flattened("counts", domain.cell_counts),
    }
    for interval, counts in enumerate(arrays.pop("counts.protected")):
        arrays |= _flattened(f"protected.{interval}", counts)
    arrays |= _learned(model)
    return {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def is_model_file(path: Path) -> bool:
    """Whether it is named like a model's file, or starts like one."""
    if path.suffix.lower() == ".npz" or not path.is_file():
        return path.suffix.lower() == ".npz"
    with path.open("rb") as file:
        return b"header.npy" in file.read(40)  # the name of a zip archive's first member


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save_model` or `mobility fit` wrote. It answers without its data.

    For a model of your own, define or import its class first.
    Raises InputError if the file is missing, damaged, or from a newer release.
    """
    try:
        if not checksums.is_intact_archive(Path(path)):
            raise BadZipFile(path)
        with Path(path).open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(arrays["header"].item())
        if header["format"] > FORMAT_VERSION:
            raise InputError(f"{path} was saved by a newer release. Upgrade to open it.")
        protect(Path(path), "model")
        return _restore(header, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}.") from error
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise DamagedModelError(
            f"{path} is not a saved model, or is damaged. Make one with `mobility fit`."
        ) from error


def _restore(header: dict[str, Any], arrays: dict[str, Any]) -> Model:
    header = migrations.HEADER_DEFAULTS | header
    name = header["model"]
    if header["own"] and name not in OWN_CLASSES:
        raise UndefinedClassError(
            f"This model's class, {name}, is not built in, and a model's file holds no code. "
            "Define or import the class first."
        )
    entry = own_entry(OWN_CLASSES[name]) if header["own"] else lookup(name)
    model = entry.create(**header["settings"])
    tiling = TILINGS[header["tiling"]](**header["tiling_settings"])
    cells = Cells(
        tiling,
        arrays["cell_keys"],
        arrays.get("cell_centres"),
        arrays.get("cell_crowds"),
        pd.DataFrame(header["venues"], columns=VENUE_COLUMNS),
        header["names"],
    )
    if header["format"] == 1:
        cell_counts = migrations.cell_counts_of_format_1(model, cells, arrays)
    else:
        protected = [
            _unflattened(f"protected.{interval}", ProtectedCounts, arrays)
            for interval in range(len(arrays["interval_shares"]) + 1)
        ]
        cell_counts = _unflattened("counts", CellCounts, arrays | {"counts.protected": protected})
    edges, costs = arrays["ring_edges_km"], arrays.get("costs")
    model.domain = Domain(
        Rings(cells, edges) if costs is None else CostRings(cells, edges, costs, header["unit"]),
        Intervals(arrays["interval_edges_s"], arrays["interval_shares"]),
        start_s=header["span_s"][0],
        end_s=header["span_s"][1],
        cell_counts=cell_counts,
        horizon_s=header["horizon_s"],
        training_fingerprint=header["training_fingerprint"],
        within=header["within"],
        curves=[Curve(*each) for each in header["curves"]],
    )
    for label, array in arrays.items():
        name, _, key = label.partition("/")
        if key:
            vars(model).setdefault(name, {})[key] = array
        elif name.endswith("_"):
            setattr(model, name, array if array.ndim else array.item())
    migrations.upgrade(model)
    return model


def _flattened(prefix: str, record: Any) -> dict[str, Any]:
    return {f"{prefix}.{each.name}": getattr(record, each.name) for each in fields(record)}


def _unflattened(prefix: str, kind: Any, arrays: dict[str, Any]) -> Any:
    values = (arrays[f"{prefix}.{each.name}"] for each in fields(kind))
    return kind(*(each.item() if getattr(each, "ndim", 1) == 0 else each for each in values))
