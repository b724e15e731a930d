"""Costs, regions and planners' scores in the dashboard."""

import json
import shutil

import pandas as pd
import pytest

import mobility_core as mc
from dashboard.state import files
from mobility_core import analysis
from mobility_core.figures import charts
from mobility_core.workspace import Upload, default_home
from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES
from tests.dashboard.conftest import fits_at_once  # noqa: F401
from tests.dashboard.driving import findings, new_tab
from tests.making import quick_fit

pytestmark = pytest.mark.usefixtures("fits_at_once")


def labelled(widgets, label):
    return next(each for each in widgets if each.label.startswith(label))


def test_costs_and_regions_are_checked_kept_and_moved_with_the_workspace(tmp_path):
    sent = [(path.name, path.read_bytes()) for path in (COMMUTES, COMMUTE_ZONES)]
    file = Upload.store_together(default_home(), sent)
    app = new_tab(data=file.id).switch_page("views/data.py").run()
    skims = pd.read_csv(COMMUTE_COSTS).assign(fare=lambda table: table["minutes"] / 10)

    def use(table):
        content = table.to_csv(index=False).encode()
        labelled(app.file_uploader, "Minutes").set_value(("skims.csv", content, "text/csv")).run()
        labelled(app.selectbox, "Your answer").set_value("'fare'").run()
        labelled(app.selectbox, "Column of regions").set_value("side")
        assert not labelled(app.button, "Use these").click().run().exception

    use(skims[:500])
    assert any("has no cost" in each.value for each in app.text)
    assert file.cells == {}

    use(skims)
    moved = Upload(shutil.copytree(file.folder, tmp_path / "moved"))
    labelled(app.button, "Use distance").click().run()
    assert not any(file.cells.values())
    shutil.rmtree(file.folder)
    domain = mc.Dataset(moved.read(moved.options), **moved.cells).domain
    assert (domain.unit, domain.within) == ("fare", "side")


def test_the_sample_speaks_in_minutes_and_is_scored_as_planners_do():
    sample = files.samples(default_home())[-1]
    app = new_tab(data=sample.id, model="gravity", scored="gravity", **{"model-a": "radiation"})
    assert "50\xa0minutes away" in findings(app.switch_page("views/distance.py").run())[0]
    assert all(" km" not in each.proto.spec for each in app.get("plotly_chart"))

    app.switch_page("views/compare.py").run()
    data = mc.Dataset(sample.read(sample.options), **sample.cells)
    for balanced in (False, True):
        labelled(app.toggle, "Arrivals are known").set_value(balanced).run()
        shown = app.dataframe[0].value.set_index("model")
        expected = mc.compare(["gravity", "radiation"], data, balanced=balanced)
        assert shown.to_numpy() == pytest.approx(expected[shown.columns].to_numpy())
    assert len(app.get("plotly_chart")) == 4


def test_a_units_name_stays_text_in_charts(timed):
    costs = analysis.distance_cost(quick_fit("latent", timed), timed)
    figure = charts.cost_curves(charts.by_interval(costs, [0]), 10, unit="<b>%{x}")
    assert "<b>" not in json.dumps(json.loads(figure.to_json()))
    assert "%{x}" not in figure.data[0].hovertemplate
