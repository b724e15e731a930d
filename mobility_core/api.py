"""The short way from a data set to fitted and compared models. Fits are cached on disk."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mobility_core import analysis
from mobility_core.analysis import Baseline, Forecast, Regions, Scenario, Simulation
from mobility_core.analysis.simulation import SIMULATOR, check_data, check_size
from mobility_core.checkins import CheckIns
from mobility_core.comparison import Comparison, Contender
from mobility_core.dataset import Dataset
from mobility_core.dataset.flows import counted_flows, drawn_flows
from mobility_core.errors import InputError
from mobility_core.evaluation import summarise
from mobility_core.exports.formats import Writer, files_of, forecast_files, format_for, most_listed
from mobility_core.exports.geojson import to_geojson
from mobility_core.exports.simulated import write_checkins
from mobility_core.exports.time_shares import TIME_SHARES, export_time_shares
from mobility_core.flows.flows import Flows
from mobility_core.models import Model, entry_of
from mobility_core.models.flows import model_flows
from mobility_core.models.registry import unfitted
from mobility_core.progress import Progress, silent, stage
from mobility_core.storage import atomic_write
from mobility_core.workspace import Fit

MOST_DRAWS = 1000


def fit(
    name: str | Model | type[Model], data: Dataset, progress: Progress = silent, **settings: Any
) -> Model:
    """Fit the model called `name`, one of `MODELS`, on `data`; or load that fit from the cache.

    `settings` are fields of the model's class, such as `n_types` or `max_steps`. `progress` is
    called with the share that is done and a description of the work. In place of a name, give
    your own subclass of `Model`, or an instance to copy. Those fits are not cached.
    """
    if isinstance(name, str):
        return Fit(name, data, settings).model(progress)
    return unfitted(name, data, **settings).fit(data, progress)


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


def flows_of(
    source: CheckIns | Dataset | Model, after: str | None = None, everything: bool = False
) -> Flows:
    """The counted flows of a file's rows or a data set, or a model's estimate of them.

    `after` is the time until the next check-in, such as "2h"; by default, any. Unless `everything`
    is asked for, nothing that rests on fewer than five people can be told from the result: see
    docs/privacy.md.
    """
    source = Dataset(source) if isinstance(source, CheckIns) else source
    if isinstance(source, Dataset):
        return counted_flows(source, _interval(source, after), everything)
    return model_flows(source, _interval(source, after), everything)


def export(
    model: CheckIns | Dataset | Model,
    path: str | os.PathLike[str],
    after: str | None = None,
    format: str | None = None,
    everything: bool = False,
    progress: Progress = silent,
    draws: int = 0,
) -> list[str]:
    """Write `flows_of` a model or of data, and return notes on what the figures are.

    `format` is one of `exports.FORMATS`. By default, the ending decides. For data, `draws` adds so
    many more matrices from resampled people: inside an .omx file, or else beside `path`. The
    format "time-shares" is the table of `analysis.time_shares`, with its draws as columns.
    """
    path, source = Path(path), Dataset(model) if isinstance(model, CheckIns) else model
    if format == TIME_SHARES:
        return export_time_shares(source, path, after, everything, draws)
    format = format_for(path, format)
    if not 0 <= draws <= MOST_DRAWS:
        raise InputError(f"Ask for 0 to {MOST_DRAWS:,} draws.")
    if draws and not isinstance(source, Dataset):
        raise InputError(
            "A model holds no people to draw again. For draws, export the data itself."
        )
    drawn: Iterable[Flows] = ()
    if draws and isinstance(source, Dataset):
        drawn = drawn_flows(source, _interval(source, after), everything, draws)
    progress(0, "Finding the flows")
    flows = flows_of(source, after, everything)
    notes = [*flows.notes, *_write(files_of(flows, format, path, drawn), path, progress, draws + 2)]
    if format in ("flows", "flowmap") and flows.trips.nnz > most_listed(flows):
        notes.append("To keep the file small, its faintest flows are gathered on fewer pairs.")
    return notes


def _write(
    files: Iterable[tuple[str, Writer]], path: Path, progress: Progress = silent, most: int = 2
) -> list[str]:
    """Returns a note on any that were written beside `path`."""
    names: list[str] = []
    for name, write in files:
        progress((len(names) + 1) / (most + 1), f"Writing {name}")
        with atomic_write(path.with_name(name)) as partial, partial.open("wb") as file:
            write(file)
        names.append(name)
    beside = names[1:] if len(names) < 5 else [*names[1:3], "…", names[-1]]
    return [f"Beside it: {', '.join(beside)}."] if beside else []


def _interval(source: Dataset | Model, after: str | None) -> int | None:
    if (interval := source.domain.interval_of(after)) is None:
        return None
    uses_elapsed = isinstance(source, Dataset) or entry_of(source).uses_elapsed
    if uses_elapsed and len(source.domain.intervals) > 1:
        return interval
    warnings.warn("These flows are the same for any time between check-ins.", stacklevel=3)
    return None


def baseline(
    model: CheckIns | Dataset | Model,
    totals: tuple[str, str] | None = None,
    everything: bool = False,
) -> Baseline:
    """Today's counted trips, from data or any model of it. Its `forecast` tries a `Scenario`.

    `totals` names two columns of the zones, such as ("workers", "jobs"), to balance the trips'
    origins and destinations to. `everything` is as in `export`.
    """
    today = Baseline.of(Dataset(model) if isinstance(model, CheckIns) else model, None, everything)
    return today.balanced(*totals) if totals else today


def forecast(
    model: CheckIns | Dataset | Model,
    scenario: Scenario,
    totals: tuple[str, str] | None = None,
    everything: bool = False,
) -> Forecast:
    """The trips before and after a scenario: see its `summary`, `zones` and `matrix`.

    The other arguments are as in `baseline`, which saves time over several scenarios.
    """
    today = baseline(model, totals, everything)
    simulator = fit(SIMULATOR, today.data) if scenario.habits and today.data else None
    return today.forecast(scenario, simulator)


def export_forecast(forecast: Forecast, path: str | os.PathLike[str]) -> None:
    """Write a forecast's trips as a square .csv, or as .omx with today's beside them."""
    path = Path(path)
    if path.suffix.lower() not in (".csv", ".omx"):
        raise InputError(f"Cannot write {path.name}. A matrix's name ends in .csv or .omx.")
    _write(forecast_files(forecast.before, forecast.after, path), path)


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
    return analysis.simulate(model, people, days, seed, stage(progress, 0.6, 1), everything)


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
