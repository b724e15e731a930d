"""The report's sections for transport planning: the model's fit, and each scenario."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mobility_core import DEFAULT_MODEL, Dataset, Flows, InputError, Model, Scenario
from mobility_core.analysis import Baseline, Forecast
from mobility_core.analysis.simulation import SIMULATOR
from mobility_core.arrays import Ints, sum_by
from mobility_core.dataset import Domain
from mobility_core.dataset.flows import counted_flows
from mobility_core.figures import camera, flow_charts, forecasts, labels
from mobility_core.figures.colours import count
from mobility_core.figures.markup import (
    html_figure,
    html_map,
    html_table,
    numbered,
    tag,
    two_columns,
)
from mobility_core.flows.deterrence import SECOND_PARAMETER
from mobility_core.flows.scores import errors_by_volume, flow_scores, side_by_side
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models.flows import model_flows

MOST_REGIONS = 12


def sections(
    data: Dataset, models: Mapping[str, Model], scenarios: Sequence[Scenario], everything: bool
) -> Iterator[str]:
    try:
        today = Baseline.of(data, None, everything)
    except InputError:  # Privacy protection leaves too few places.
        return
    if not data.checkins.has_people and today.flows.trips.sum() > today.flows.trips.trace():
        yield from _fit(data, today, models[DEFAULT_MODEL])
    for scenario in scenarios:
        yield tag("h2", f"Scenario: {scenario.name}")
        try:
            forecast = today.forecast(scenario, models[SIMULATOR] if scenario.habits else None)
        except InputError as error:
            yield tag("p", f"It cannot be forecast. {error}")
        else:
            yield from _scenario(forecast)


def _fit(data: Dataset, today: Baseline, model: Model) -> Iterator[str]:
    """Scores use the unprotected counts. Single pairs are plotted only if they may be shared."""
    domain, observed = today.domain, today.flows
    counts = counted_flows(data, None, True)
    modelled = model_flows(model, None, observed.everything)
    pairs = side_by_side(counts, model_flows(model, None, True), domain.cost)
    people = counts.people[pairs["origin"].to_numpy(), pairs["destination"].to_numpy()]
    shown = pairs if observed.everything else pairs[people >= MIN_PEOPLE]
    scores, errors = flow_scores(pairs), errors_by_volume(shown)
    yield tag("h2", "Observed against modelled flows")
    yield tag(
        "p",
        f"The {DEFAULT_MODEL} model, fitted on these trips, has {scores['cpc']:.0%} of them on the "
        f"right pair (CPC). Its mean move is {scores['mean_length']:,.2f} {domain.unit}, against "
        f"{scores['observed_mean_length']:,.2f} observed. {' '.join(observed.notes[1:])}",
    )
    if not observed.everything:
        yield tag(
            "p",
            "These scores use the raw counts. Scenarios start from the protected counts, so their "
            "figures for today can differ a little.",
        )
    lengths = side_by_side(observed, modelled, domain.cost)
    yield two_columns(
        html_figure(flow_charts.observed_against_modelled(shown)),
        html_figure(flow_charts.length_distribution(lengths, domain.unit)),
    )
    columns = errors[["pairs", "observed", "modelled"]].map(count).rename(columns=str.capitalize)
    columns["%RMSE"] = errors["rmse"].map("{:.0%}".format)
    yield html_table(Trips_on_a_pair=errors.index.to_series(), **columns)
    cells = observed.places.index.to_numpy()
    yield from _by_region(domain, cells, {"observed": observed, "modelled": modelled})
    yield tag("h3", "Deterrence curves")
    yield tag(
        "p",
        f"Each is scored on held-out origins, with cost in {domain.unit}. Forecasts use the first. "
        f"The combined curve has a second parameter, so it must lead by {SECOND_PARAMETER}.",
    )
    curves = pd.Series(today.curves)
    yield html_table(Curve=curves.map(str), CPC=curves.map(lambda each: f"{each.cpc:.4f}"))


def _scenario(forecast: Forecast) -> Iterator[str]:
    cells, listed = forecast.before.cells, forecast.network.places.index
    name = partial(labels.recognisable, cells)
    changes = forecasts.described(forecast.scenario, cells, name)
    yield "<ul>" + "".join(tag("li", each) for each in changes) + "</ul>"
    yield tag(
        "p", " ".join(text.format(*figures) for text, *figures in forecasts.findings(forecast))
    )
    for view, label in forecasts.views(forecast).items():
        drawn, top = forecasts.change_map(forecast, view)
        if len(top):
            heading = f"{label}. {forecasts.heading(forecast, view)}"
            bounds = camera.around(cells, listed[listed >= 0], always=drawn.ranked[:1])
            names = numbered(top.index.to_series().map(name))
            yield two_columns(
                html_map(replace(drawn, rank_names=[*top["place"]], bounds=bounds)),
                html_table(**{heading: names}, Change=top["Change"], Today=top["Today"]),
            )
    both = {"before": forecast.before, "after": forecast.after}
    yield from _by_region(forecast.network.domain, forecast.network.host, both)
    yield tag("p", " ".join(forecast.notes))


def _by_region(domain: Domain, cells: Ints, tables: Mapping[str, Flows]) -> Iterator[str]:
    """Compare two tables of flows by region. `cells` gives the cell of each of their places."""
    heading, regions = _regions(domain, cells)
    code, columns = pd.factorize(regions)[0], dict[str, np.ndarray]()
    for name, flows in tables.items():
        pairs = flows.trips.tocoo()
        within = sum_by(pairs.row, pairs.data * (code[pairs.row] == code[pairs.col]), len(cells))
        totals = {"Departures": flows.departures, "Arrivals": flows.arrivals, "Within": within}
        columns |= {f"{total}, {name}": values for total, values in totals.items()}
    order = [f"{total}, {name}" for total in totals for name in tables]
    sums = pd.DataFrame(columns).groupby(regions).sum()[order]
    # The regions whose departures and arrivals differ most between the tables come first.
    apart = np.abs(sums.iloc[:, 0:4:2].to_numpy() - sums.iloc[:, 1:4:2].to_numpy()).sum(axis=1)
    sums = sums.iloc[np.lexsort([-sums.iloc[:, 0], -apart.round()])]
    rest = {}
    if len(sums) > MOST_REGIONS:
        rest[f"{len(sums) - MOST_REGIONS} others"] = sums[MOST_REGIONS:].sum()
    listed = pd.concat([sums[:MOST_REGIONS], pd.DataFrame(rest | {"All": sums.sum()}).T])
    yield tag("h3", f"Totals by {heading}")
    yield html_table(Region=listed.index.to_series(), **listed.map(count))


def _regions(domain: Domain, cells: Ints) -> tuple[str, np.ndarray]:
    """What to group by, and each cell's group: a column of the zones, or else the nearest town."""
    texts = domain.cells.attributes.select_dtypes(exclude="number")
    grouping = [name for name, n in texts.nunique().items() if 1 < n <= len(texts) / 3]
    if column := domain.within or next(iter(grouping), None):
        values = domain.cells.attributes[column].astype("str").fillna("None").str.removesuffix(".0")
        return column, values.to_numpy(str)[cells]
    return "nearest town", np.array([labels.nearest_town(domain.cells, each) for each in cells])
