"""One HTML file with the main figures, which opens with no network. It needs no Streamlit."""

import html
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from mobility_core import DEFAULT_MODEL, Dataset, Model, ReadOptions, analysis
from mobility_core.analysis import deterrence
from mobility_core.analysis.slices import cells_and_areas
from mobility_core.dataset.declarations import shareable
from mobility_core.exports.sharing import TABLE_RULE
from mobility_core.figures import basemap, camera, charts
from mobility_core.figures.answers import pull_scale
from mobility_core.figures.colours import Scale, percent, times
from mobility_core.figures.command_line import flags_for
from mobility_core.figures.maps import Map
from mobility_core.figures.svg_maps import svg
from mobility_core.figures.words import words_for

MAP_PX = (480, 400)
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
    data: Dataset
    title: str
    file_names: Sequence[str]
    options: ReadOptions
    simulated: bool = False
    sliced: Sequence[Dataset] = ()  # none, or two slices of the data to compare
    everything: bool = False

    @property
    def slices(self) -> list[str]:
        return [each.slice.removeprefix(self.data.slice).strip() for each in self.sliced]

    @property
    def fits(self) -> list[tuple[str, Dataset]]:
        names = [DEFAULT_MODEL] + ["cluster"] * self.data.has("sequences")
        return [(name, self.data) for name in names]

    @property
    def command(self) -> str:
        words = [
            "mobility",
            "report",
            *self.file_names,
            *flags_for(self.options, self.data, self.everything),
        ]
        words += ["--out", "report.html"]
        if self.slices:
            words += ["--compare", *self.slices]
        if self.everything:
            words.append("--everything")
        return shlex.join(words)

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """What may leave of the table, without its row of pooled cells."""
        if self.everything:
            return table
        return shareable(table, self.data).drop(-1, errors="ignore")


def render(plan: Plan, fit: Callable[[str, Dataset], Model]) -> bytes:
    """The report, as HTML. `fit` gives a fitted model, given its name and a data set."""
    models = {name: fit(name, data) for name, data in plan.fits}
    model = models[DEFAULT_MODEL]
    sections = [*_introduction(plan), *_desirability(plan, model), *_distance(plan, model)]
    if "cluster" in models:
        sections += _types(plan, models["cluster"])
    sections += _ties(plan, model)
    if plan.slices:
        sections += _slices(plan)
    sections += [
        _tag("h2", "To repeat this run"),
        _tag("pre", plan.command),
        _tag("p", f"Maps: {basemap.CREDIT}."),
    ]
    return PAGE.format(plotly=get_plotlyjs(), body="\n".join(sections)).encode()


def _introduction(plan: Plan) -> Iterator[str]:
    counts, checkins = plan.data.summary(), plan.data.checkins
    yield _tag("h1", f"Travel in {plan.title}")
    if plan.simulated:
        yield _tag("strong", "This data is simulated. It describes no real people.")
    people = f" by {counts['users']:,} people" * checkins.has_people
    dates = _dates(plan) if checkins.start else ""
    for total in plan.shown(analysis.travel_summary(plan.data))["transitions"]:
        places = f"{counts['cells']:,} places"
        yield _tag("p", f"{total:,} {words_for(plan.data).moves}{people} among {places}{dates}.")
    whole = "Nothing is left out, so some figures may single people out."
    yield _tag("p", whole if plan.everything else TABLE_RULE)


def _dates(plan: Plan) -> str:
    """The very first and last check-ins would each be one person's."""
    nth = 1 if plan.everything or not plan.data.checkins.has_people else analysis.WELL_OBSERVED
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
    yield _tag("h2", "Desirability")
    yield _tag("p", "How strongly each place draws people, once distance is allowed for.")
    yield _pair(
        _map(plan, table["desirability"], scale, top),
        _table(
            Place=_numbered(top), Desirability=top["desirability"].map(times), People=top["people"]
        ),
    )


def _distance(plan: Plan, model: Model) -> Iterator[str]:
    costs = plan.shown(analysis.distance_cost(model, plan.data))
    curves = charts.by_interval(costs, analysis.typical_intervals(plan.data))
    yield _tag("h2", "The cost of distance")
    gap = words_for(plan.data).gap.lower()
    yield _tag("p", f"By the {gap}. On the right, dots are the observed lengths.")
    lengths = charts.length_curves(curves, True, unit := model.domain.unit)
    yield _pair(_cost_figure(curves, costs, unit), _figure(lengths))


def _types(plan: Plan, model: Model) -> Iterator[str]:
    found = analysis.traveller_types(model, plan.data)
    types = plan.shown(found)
    yield _tag("h2", "Traveller types")
    if len(found) == 1:
        yield _tag("p", "One type: people here do not differ in how far they go, beyond chance.")
    yield _table(Type=types["type"], Description=types["description"])
    if len(found) == 1:
        return
    [interval] = analysis.typical_intervals(plan.data, [0.5])
    costs = plan.shown(analysis.distance_cost(model, plan.data))
    yield _tag(
        "p", f"Their costs of distance (gap: {plan.data.domain.intervals.labels[interval]})."
    )
    curves = charts.by_type(costs[costs["interval"] == interval], types)
    yield _cost_figure(curves, costs, model.domain.unit)


def _ties(plan: Plan, model: Model) -> Iterator[str]:
    pairs = plan.shown(analysis.affinity_pairs(model, plan.data))
    yield _tag("h2", "The strongest and the weakest ties")
    if pairs.empty:
        yield _tag("p", "No ties: distance and desirability explain all that this data can show.")
        return
    moves = words_for(plan.data).moves
    yield _tag(
        "p", f"The {moves} seen, as a multiple of those that distance and desirability give."
    )
    yield _pair(
        *(
            _table(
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
    yield _tag("h2", " against ".join(labels))
    yield _table(
        Slice=labels[summary.index],
        Transitions=summary["transitions"].map("{:,}".format),
        Staying=summary["staying"].map(percent),
        Median_move=summary["median_move_km"].map("{:,.1f} km".format),
    )
    table, areas = cells_and_areas(plan.sliced[0], plan.sliced[1])
    share = f"share of {words_for(plan.data).visits}"
    if areas.empty:
        yield _tag("p", f"No changes: no place's {share} differs by more than chance.")
        return
    # A share is withheld where few people made it: such a place emptied, or was empty.
    shown = plan.shown(areas)
    table = plan.shown(table).dropna(subset="area")
    ratios = table["area"].map(shown.set_index("place")["ratio"])
    top = shown[:10]
    markers = table["members"].groupby(table["area"]).idxmax().reindex(top["place"])
    scale = Scale.around_one(f"The {share} in B, against that in A", ratios)
    yield _tag("p", f"The places and areas whose {share} changed by more than chance.")
    yield _pair(
        _map(plan, ratios, scale, top.set_axis(markers)[: markers.notna().cummin().sum()]),
        _table(Place=_numbered(top), A=_or_few(top["a"], percent), B=_or_few(top["b"], percent)),
    )


def _or_few(values: pd.Series, spell: Callable[[float], str]) -> pd.Series:
    return values.map(spell, na_action="ignore").astype("str").fillna("few people")


def _map(plan: Plan, values: pd.Series, scale: Scale, top: pd.DataFrame) -> str:
    """Of the cells in the index of `values`. No others are drawn or named."""
    if values.empty:
        return _tag("p", "Too few people for a map.")
    cells, ranked = plan.data.cells, top.index.astype(int).tolist()
    bounds = camera.around(cells, values.index, always=ranked[:1])
    values, names = values.reindex(range(len(cells))), top["place"].tolist()
    still = Map(cells, values, scale, ranked=ranked, rank_names=names, bounds=bounds)
    return svg(still, MAP_PX, name_places=False) + scale.legend(dark=False)


def _cost_figure(curves: charts.Curves, costs: pd.DataFrame, unit: str) -> str:
    if not deterrence.round_distances_km(costs):
        return _tag("p", "Too few distances were travelled to show their cost.")
    return _figure(charts.cost_curves(curves, deterrence.usual_distances_km(costs)[0], unit=unit))


def _numbered(top: pd.DataFrame) -> pd.Series:
    return pd.Series([f"{n}. {name}" for n, name in enumerate(top["place"], 1)], top.index, "str")


def _tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"


def _pair(*halves: str) -> str:
    return '<div class="pair">' + "".join(f"<div>{half}</div>" for half in halves) + "</div>"


def _table(**columns: pd.Series) -> str:
    table = pd.DataFrame(columns).rename(columns=lambda name: name.replace("_", " "))
    return table.to_html(index=False, border=0) if len(table) else _tag("p", "Too few people.")


def _figure(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})
