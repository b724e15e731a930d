"""The report: one HTML file with the main findings, which opens offline."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from mobility_core import DEFAULT_MODEL, Dataset, Model, ReadOptions, Scenario, analysis
from mobility_core.analysis import deterrence
from mobility_core.analysis.simulation import SIMULATOR
from mobility_core.analysis.slices import cells_and_areas
from mobility_core.dataset.declarations import shareable
from mobility_core.dataset.flows import FEW
from mobility_core.exports.sharing import TABLE_RULE
from mobility_core.figures import basemap, camera, charts, planning_report
from mobility_core.figures.answers import pull_scale
from mobility_core.figures.colours import Scale, percent, times
from mobility_core.figures.command_line import flags_for
from mobility_core.figures.maps import MapSpec
from mobility_core.figures.markup import (
    html_figure,
    html_map,
    html_table,
    numbered,
    tag,
    two_columns,
)
from mobility_core.figures.words import words_for

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Travel report</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'unsafe-inline' data: blob:">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: auto; padding: 2rem }}
.pair {{ display: grid; grid-template-columns: 1fr 1fr; gap: 1.5rem }}
.pair > * {{ min-width: 0 }}
table {{ border-collapse: collapse; font-size: 0.9rem; margin: 1rem 0 }}
th, td {{ border-bottom: 1px solid #ddd; padding: 0.25rem 0.75rem; text-align: left }}
pre {{ background: #f4f4f4; padding: 1rem; white-space: pre-wrap }}
</style>
<script>{plotly}</script>
{body}
</html>"""


@dataclass(frozen=True)
class Plan:
    """What a report is to cover, and how its data was read."""

    data: Dataset
    title: str
    file_names: Sequence[str]
    options: ReadOptions
    simulated: bool = False
    sliced: Sequence[Dataset] = ()  # none, or two slices of the data to compare
    everything: bool = False
    scenarios: Sequence[tuple[str, Scenario]] = ()  # each with the name of its file

    @property
    def slices(self) -> list[str]:
        return [each.slice.removeprefix(self.data.slice).strip() for each in self.sliced]

    @property
    def fits(self) -> list[tuple[str, Dataset]]:
        names = [DEFAULT_MODEL, "cluster"] if self.data.has("sequences") else [DEFAULT_MODEL]
        if any(scenario.habits for _, scenario in self.scenarios):
            names.append(SIMULATOR)
        return [(name, self.data) for name in names]

    @property
    def command(self) -> str:
        """The command that makes this report again."""
        flags = flags_for(self.options, self.data, self.everything)
        words = ["mobility", "report", *self.file_names, *flags, "--out", "report.html"]
        if self.slices:
            words += ["--compare", *self.slices]
        words += [f"--scenario={name}" for name, _ in self.scenarios]
        if self.everything:
            words.append("--everything")
        return shlex.join(words)

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """The part of the table that may be shared, without the row that pools the hidden cells."""
        if self.everything:
            return table
        return shareable(table, self.data).drop(-1, errors="ignore")


def render(plan: Plan, fit: Callable[[str, Dataset], Model]) -> bytes:
    """The report, as HTML. `fit` gives a fitted model, given its name and a data set."""
    models = {name: fit(name, data) for name, data in plan.fits}
    model = models[DEFAULT_MODEL]
    sections = [*_introduction(plan)]
    if plan.scenarios or not plan.data.checkins.has_people:
        scenarios = [scenario for _, scenario in plan.scenarios]
        sections += planning_report.sections(plan.data, models, scenarios, plan.everything)
    sections += [*_desirability(plan, model), *_distance(plan, model)]
    if "cluster" in models:
        sections += _types(plan, models["cluster"])
    sections += _ties(plan, model)
    if plan.slices:
        sections += _slices(plan)
    sections += [tag("h2", "To repeat this run"), tag("pre", plan.command)]
    sections.append(tag("p", f"Maps: {basemap.CREDIT}."))
    return PAGE.format(plotly=get_plotlyjs(), body="\n".join(sections)).encode()


def _introduction(plan: Plan) -> Iterator[str]:
    counts, checkins = plan.data.summary(), plan.data.checkins
    yield tag("h1", f"Travel in {plan.title}")
    if plan.simulated:
        yield tag("strong", "This data is simulated. It describes no real people.")
    people = f" by {counts['users']:,} people" if checkins.has_people else ""
    dates = _dates(plan) if checkins.start else ""
    for total in plan.shown(analysis.travel_summary(plan.data))["transitions"]:
        places = f"{counts['cells']:,} places"
        yield tag("p", f"{total:,} {words_for(plan.data).moves}{people} among {places}{dates}.")
    whole = "Nothing is left out, so some figures may single people out."
    rule = TABLE_RULE if checkins.has_people else f"Figures that rest on {FEW} are left out."
    yield tag("p", whole if plan.everything else rule)


def _dates(plan: Plan) -> str:
    """The span of the data. Its ends are the fifth person's, so that they single no one out."""
    nth = 1 if plan.everything or not plan.data.checkins.has_people else analysis.MIN_PEOPLE
    [ends_s] = plan.data.query(
        f"""SELECT min(first_s, {nth})[-1], max(last_s, {nth})[-1]
            FROM (SELECT min(time_s), max(time_s) FROM visits GROUP BY person) t(first_s, last_s)"""
    ).fetchall()
    start, end = sorted(pd.to_datetime(list(ends_s), unit="s"))
    return f", {'from' if nth == 1 else 'mostly from'} {start:%d %B %Y} to {end:%d %B %Y}"


def _desirability(plan: Plan, model: Model) -> Iterator[str]:
    table = plan.shown(analysis.desirability(model, plan.data))
    scale = pull_scale(table["desirability"])
    top = table.nlargest(10, "desirability")
    yield tag("h2", "Desirability")
    yield tag("p", "How strongly each place draws people, once distance is allowed for.")
    yield two_columns(
        _map(plan, table["desirability"], scale, top),
        html_table(
            Place=numbered(top["place"]),
            Desirability=top["desirability"].map(times),
            People=top["people"],
        ),
    )


def _distance(plan: Plan, model: Model) -> Iterator[str]:
    costs = plan.shown(analysis.distance_cost(model, plan.data))
    curves = charts.by_interval(costs, analysis.typical_intervals(plan.data))
    yield tag("h2", "The cost of distance")
    gap = words_for(plan.data).gap.lower()
    yield tag("p", f"By the {gap}. On the right, dots are the observed lengths.")
    lengths = charts.length_curves(curves, True, unit := model.domain.unit)
    yield two_columns(_cost_figure(curves, costs, unit), html_figure(lengths))


def _types(plan: Plan, model: Model) -> Iterator[str]:
    found = analysis.traveller_types(model, plan.data)
    types = plan.shown(found)
    yield tag("h2", "Traveller types")
    if len(found) == 1:
        yield tag("p", "One type: people here do not differ in how far they go, beyond chance.")
    yield html_table(Type=types["type"], Description=types["description"])
    if len(found) == 1:
        return
    [interval] = analysis.typical_intervals(plan.data, [0.5])
    costs = plan.shown(analysis.distance_cost(model, plan.data))
    yield tag("p", f"Their costs of distance (gap: {plan.data.domain.intervals.labels[interval]}).")
    curves = charts.by_type(costs[costs["interval"] == interval], types)
    yield _cost_figure(curves, costs, model.domain.unit)


def _ties(plan: Plan, model: Model) -> Iterator[str]:
    pairs = plan.shown(analysis.affinity_pairs(model, plan.data))
    yield tag("h2", "The strongest and the weakest ties")
    if pairs.empty:
        yield tag("p", "No ties: distance and desirability explain all that this data can show.")
        return
    moves = words_for(plan.data).moves
    yield tag("p", f"The {moves} seen, as a multiple of those that distance and desirability give.")
    yield two_columns(
        *(
            html_table(
                From=rows["origin_place"],
                To=rows["destination_place"],
                Affinity=_or_few(np.exp(rows["affinity"]), times),
            )
            for rows in analysis.extremes(pairs)
            if len(rows)
        )
    )


def _slices(plan: Plan) -> Iterator[str]:
    labels = pd.Series(
        [f"{side}: {text or 'all times'}" for side, text in zip("AB", plan.slices, strict=True)]
    )
    summary = plan.shown(analysis.travel_summary(*plan.sliced))
    yield tag("h2", " against ".join(labels))
    yield html_table(
        Slice=labels[summary.index],
        Transitions=summary["transitions"].map("{:,}".format),
        Staying=summary["staying"].map(percent),
        Median_move=summary["median_move_km"].map("{:,.1f} km".format),
    )
    table, areas = cells_and_areas(plan.sliced[0], plan.sliced[1])
    share = f"share of {words_for(plan.data).visits}"
    if areas.empty:
        yield tag("p", f"No changes: no place's {share} differs by more than chance.")
        return
    # A share is blank if it comes from few people, as when a place is nearly empty in one slice.
    shown = plan.shown(areas)
    table = plan.shown(table).dropna(subset="area")
    ratios = table["area"].map(shown.set_index("place")["ratio"])
    top = shown[:10]
    markers = table["members"].groupby(table["area"]).idxmax().reindex(top["place"])
    scale = Scale.around_one(f"The {share} in B, against that in A", ratios)
    yield tag("p", f"The places and areas whose {share} changed by more than chance.")
    yield two_columns(
        _map(plan, ratios, scale, top.set_axis(markers)[: markers.notna().cummin().sum()]),
        html_table(
            Place=numbered(top["place"]), A=_or_few(top["a"], percent), B=_or_few(top["b"], percent)
        ),
    )


def _or_few(values: pd.Series, spell: Callable[[float], str]) -> pd.Series:
    return values.map(spell, na_action="ignore").astype("str").fillna("few people")


def _map(plan: Plan, values: pd.Series, scale: Scale, top: pd.DataFrame) -> str:
    """A map of the cells in the index of `values`. No others are drawn or named."""
    if values.empty:
        return tag("p", "Too few people for a map.")
    cells, ranked = plan.data.cells, top.index.astype(int).tolist()
    bounds = camera.around(cells, values.index, always=ranked[:1])
    values, names = values.reindex(range(len(cells))), top["place"].tolist()
    return html_map(MapSpec(cells, values, scale, ranked=ranked, rank_names=names, bounds=bounds))


def _cost_figure(curves: charts.Curves, costs: pd.DataFrame, unit: str) -> str:
    if not deterrence.round_distances_km(costs):
        return tag("p", "Too few distances were travelled to show their cost.")
    return html_figure(
        charts.cost_curves(curves, deterrence.usual_distances_km(costs)[0], unit=unit)
    )
