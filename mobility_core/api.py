"""The short way from a data set to fitted and compared models. Fits are cached on disk."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mobility_core.analysis import Baseline, Forecast, Regions, Scenario, Simulation
from mobility_core.analysis.simulation import SIMULATOR, check_data, check_size
from mobility_core.comparison import Comparison, Contender
from mobility_core.dataset import Dataset
from mobility_core.errors import InputError
from mobility_core.evaluation import summarise
from mobility_core.exports import FORMATS, Flows, forecasts
from mobility_core.exports.regions import to_geojson
from mobility_core.exports.simulated import shareable_people, write_checkins
from mobility_core.models import Model, entry_of
from mobility_core.progress import Progress, silent, stage
from mobility_core.storage import atomic_write
from mobility_core.workspace import Fit


def fit(name: str, data: Dataset, progress: Progress = silent, **settings: Any) -> Model:
    """Fit the model called `name`, one of `MODELS`, on `data`; or load that fit from the cache.

    `settings` are fields of the model's class, such as `n_types` or `max_steps`. `progress` is
    called with the share that is done and a description of the work.
    """
    return Fit(name, data, settings).model(progress)


def compare(
    names: Iterable[Contender],
    data: Dataset,
    progress: Progress = silent,
    elapsed_known: bool | None = None,
    seeds: int = 1,
    balanced: bool = False,
) -> pd.DataFrame:
    """Held-out scores, a row per model. If `data` holds nothing out, the future is held out.

    Besides models' names, `names` may hold your own subclasses of `Model` or instances of them,
    which must pass a leak test, and the `Path` of a file of predictions. Over several `seeds`,
    the scores are means, and each has its standard deviation in a column that ends in `_sd`.

    For counts, zones or regions are held out, and the scores include `evaluation.flow_scores`. If
    `balanced`, those are of flows that are scaled to each zone's observed arrivals as well.
    """
    if data.protocol == "all":
        data = data.variant(protocol="future")
    return Comparison.run(names, data, seeds, elapsed_known, progress, balanced).table


def export(
    model: Model,
    path: str | os.PathLike[str],
    after: str | None = None,
    format: str | None = None,
    everything: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Write the model's flows for the time step `after`, and return notes on what was done.

    Unless `everything` is asked for, nothing that rests on fewer than five people can be told
    from the file: see docs/privacy.md.

    `format` is "flows", "matrix", "flowmap", "cells" or "omx". By default, the ending decides.
    """
    path, elapsed_s = Path(path), model.domain.elapsed_s(after)
    suits = [name for name, each in FORMATS.items() if each.file_name.endswith(path.suffix.lower())]
    format = format or next(iter(suits), "")
    if format not in suits:
        known = ", ".join(
            f"{name} ({Path(each.file_name).suffix})" for name, each in FORMATS.items()
        )
        raise InputError(f"Cannot write {path.name} like that. The formats are: {known}.")
    timed = entry_of(model).uses_elapsed and len(model.domain.intervals) > 1 and after is not None
    if after and not timed and not model.domain.horizon_s:
        warnings.warn(
            "This model gives the same flows for any time between check-ins.", stacklevel=2
        )
    flows = Flows(
        model,
        int(model.domain.intervals.of(np.array([elapsed_s]))[0]) if timed else None,
        everything,
    )
    with atomic_write(path) as partial, partial.open("wb") as file:
        FORMATS[format].write(flows, file, progress)
    return flows.notes


def baseline(
    model: Model, totals: tuple[str, str] | None = None, everything: bool = False
) -> Baseline:
    """Today's trips by any model of places. Its `forecast` method tries a `Scenario` on them.

    `totals` names two columns of the zones, such as ("workers", "jobs"), to balance the trips'
    origins and destinations to. `everything` is as in `export`.
    """
    today = forecasts.baseline_of(Flows(model, None, everything))
    return today.balanced(*totals) if totals else today


def forecast(
    model: Model,
    scenario: Scenario,
    totals: tuple[str, str] | None = None,
    everything: bool = False,
) -> Forecast:
    """The trips before and after a scenario: see its `summary`, `zones` and `matrix`.

    `totals` and `everything` are as in `baseline`, which saves time over several scenarios.
    """
    return baseline(model, totals, everything).forecast(scenario)


def export_forecast(forecast: Forecast, path: str | os.PathLike[str]) -> None:
    """Write a forecast's trips as a square .csv, or as .omx with today's beside them."""
    path = Path(path)
    if not (write := forecasts.WRITERS.get(path.suffix.lower())):
        raise InputError(f"Cannot write {path.name}. A matrix's name ends in .csv or .omx.")
    with atomic_write(path) as partial, partial.open("wb") as file:
        write(forecast, file)


def export_regions(regions: Regions, path: str | os.PathLike[str]) -> None:
    """Write regions as GeoJSON, with an `id` and a `name` each. The file serves as `zones`."""
    with atomic_write(Path(path)) as partial:
        partial.write_bytes(to_geojson(regions))


def simulate(
    data: Dataset,
    people: int = 1000,
    days: float | None = None,
    seed: int | None = None,
    everything: bool = False,
    progress: Progress = silent,
) -> Simulation:
    """So many simulated `people`, who move like those in `data`, over so many `days`.

    `to_frame()` on the result gives their check-ins, and `notes` what was done to them. `days` is
    by default a week, or the data's span if that is shorter. The same `seed`, by default the data
    set's, gives the same people. Unless `everything` is asked for, none goes to a place that fewer
    than five real people visited. docs/simulation.md says what was tested.
    """
    check_size(people, days)
    check_data(data)
    model = fit(SIMULATOR, data, stage(progress, 0, 0.6))
    seed = data.seed if seed is None else seed
    return shareable_people(model, people, days, seed, everything, stage(progress, 0.6, 1))


def export_simulation(simulation: Simulation, path: str | os.PathLike[str]) -> None:
    """Write simulated people's check-ins as a CSV file, which reads back like any other."""
    with atomic_write(Path(path)) as partial, partial.open("wb") as file:
        write_checkins(simulation, file)


def scores(fits: Iterable[Fit], progress: Progress = silent) -> pd.DataFrame:
    rows = {}
    for each in fits:
        results = each.results(progress)
        rows[each.name] = summarise(each.model(), results)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
