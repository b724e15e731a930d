"""A cost for each pair of zones, such as minutes, in place of distance."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.errors import InputError
from mobility_core.space.cells import Cells
from mobility_core.space.rings import GROWTH, MOST_RINGS, Rings

DESTINATION = re.compile(r"^(d|j|dst|to|end)(_|$)|^to_?(id|zone)|dest|work|target", re.IGNORECASE)


class CostRings(Rings):
    """Rings of equal cost. Whatever `Rings` gives in kilometres is here in `unit`."""

    def __init__(self, cells: Cells, edges_km: Floats, costs: Floats, unit: str) -> None:
        super().__init__(cells, edges_km)
        self.costs = costs  # (cells, cells), 0 on the diagonal and positive elsewhere
        self.unit = unit

    @classmethod
    def read(cls, path: Path, cells: Cells, regions: Ints, name: str | None = None) -> Self:
        """From a long or square CSV or Parquet table, or OMX. `name` picks a column or matrix.

        A pair that is absent, blank or 0 takes the cost of the way back. If that is missing too
        it is an error, unless the two lie in different `regions`, where nobody travels.
        """
        origins, destinations, values, unit = _entries(path, name)
        costs = np.full((len(cells) + 1,) * 2, np.nan, np.float32)  # the last is for other zones
        pairs = _positions(origins, cells), _positions(destinations, cells)
        if (values < 0).any():
            raise InputError(f"{path.name} has a negative cost, {np.nanmin(values):g}.")
        values = np.where(np.isfinite(values) & (values > 0), values, np.nan).astype(np.float32)
        costs[pairs] = values
        if ((costs[pairs] != values) & (values > 0) & (pairs[0] >= 0) & (pairs[1] >= 0)).any():
            raise InputError(f"{path.name} gives a pair two costs. Keep one mode or period.")
        costs = np.where(np.isnan(costs), costs.T, costs)[:-1, :-1]
        np.fill_diagonal(costs, 0)
        if len(missing := np.argwhere(np.isnan(costs) & (regions[:, None] == regions))):
            first, second = cells.ids[missing[0]]
            raise InputError(
                f"{path.name} has no cost, either way, for {len(missing) // 2:,} pairs of zones, "
                f"such as {first} to {second}. Add them: 0 and blank count as missing."
            )
        costs = np.nan_to_num(costs, nan=float(np.nanmax(costs)))
        nearest = np.where(costs > 0, costs, np.inf).min(axis=1) if len(cells) > 1 else [1]
        first = 1.5 * float(np.quantile(nearest, 0.1))
        last = max(float(costs.max()), first)
        count = min(int(np.ceil(np.log(last / first) / np.log(GROWTH))) + 1, MOST_RINGS - 1)
        return cls(cells, np.r_[0, np.geomspace(first, last, count)], costs, unit)

    def between(self, origins: Ints, destinations: Ints) -> Ints:
        return np.searchsorted(self.edges_km[:-1], self.costs[origins, destinations])

    def _measure(self, sources: Ints) -> Ints:
        return np.searchsorted(self.edges_km[:-1], self.costs[sources]).astype(np.uint8)


def cost_names(path: Path) -> list[str]:
    """The columns or matrices that a file of costs offers. A square table has no name."""
    with _reading(path):
        if path.suffix.lower() == ".omx":
            import openmatrix

            with openmatrix.open_file(path) as file:
                return list(file.list_matrices())
        table = _table(path)
    return [] if _is_square(table) else table.columns[2:].astype("str").tolist()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the costs in {path.name}: {error}.") from error


def _table(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".parquet":
        table = pd.read_parquet(path)
        return table.reset_index(drop=isinstance(table.index, pd.RangeIndex))
    first = pd.read_csv(path, nrows=0, sep="\0", encoding="utf-8-sig").columns[0]
    return pd.read_csv(path, sep=max(",;\t|", key=first.count), dtype=str, keep_default_na=False)


def _is_square(table: pd.DataFrame) -> bool:
    return len(table.columns) == len(table) + 1 and table.iloc[:, 0].is_unique


def _entries(path: Path, name: str | None) -> tuple[np.ndarray, np.ndarray, Floats, str]:
    """Origins' and destinations' ids, which broadcast to the costs, and the costs' name."""
    with _reading(path):
        if path.suffix.lower() == ".omx":
            return _omx_entries(path, name)
        table = _table(path)

    def numbers(text: pd.Series) -> Floats:
        return pd.to_numeric(text.astype("str").str.replace(",", "."), errors="coerce").to_numpy()

    columns = table.columns.astype("str")
    if _is_square(table):
        values = np.transpose([numbers(column) for _, column in table.iloc[:, 1:].items()])
        return table.iloc[:, :1].to_numpy(), columns[1:].to_numpy(), values, name or "cost"
    if len(columns) < 3:
        raise InputError(f"{path.name} needs an origin, a destination and a cost, or to be square.")
    one, other = columns[1::-1] if DESTINATION.search(columns[0]) else columns[:2]
    name = _chosen(path, columns[2:].tolist(), name)
    return table[one].to_numpy(), table[other].to_numpy(), numbers(table[name]), name


def _omx_entries(path: Path, name: str | None) -> tuple[np.ndarray, np.ndarray, Floats, str]:
    import openmatrix

    with openmatrix.open_file(path) as file:
        name = _chosen(path, file.list_matrices(), name)
        values = np.array(file[name], float)
        lookups = [np.array(file.map_entries(each)).astype(str) for each in file.list_mappings()]
    if values.shape[0] != values.shape[1]:
        raise InputError(f"The matrix '{name}' in {path.name} is not square.")
    # Other lookups group the zones, as into districts. With none, zones count from 1.
    numbered = np.arange(len(values)) + 1
    ids = next((each for each in lookups if len(set(each)) == len(values)), numbered)
    return ids[:, None], ids, values, name


def _chosen(path: Path, names: list[str], name: str | None) -> str:
    if name in names or (name is None and len(names) == 1):
        return name or names[0]
    raise InputError(f"Say which cost in {path.name} to use, with --cost: {', '.join(names)}.")


def _positions(ids: np.ndarray, cells: Cells) -> Ints:
    """Each id's cell, or -1. Spreadsheets and OMX turn 007 into 7, so that matches too."""

    def plain(texts: pd.Index) -> pd.Index:
        return texts.str.strip().str.replace(r"^0+(?=\d+$)|\.0$", "", regex=True)

    codes, distinct = pd.factorize(ids.ravel(), use_na_sentinel=False)
    given, own = pd.Index(distinct).astype("str"), plain(cells.ids)
    found = own.get_indexer(plain(given)) if own.is_unique else cells.ids.get_indexer(given)
    return found[codes].reshape(ids.shape)
