"""Every table that a page offers, made as a click on its button would make it."""

from dataclasses import replace

import pytest

from dashboard.widgets import tables
from mobility_core.dataset.declarations import UNDECLARED, rule_of
from mobility_core.exports import shareable, to_csv
from tests.dashboard.driving import upload

VIEWS = {
    "where_next": [{}, {"view": "arrivals"}, {"view": "observed"}],
    "live": [{}],
    "desirability": [{}],
    "distance": [{}, {"by": "type", "types": "2"}],
    "affinity": [{}, {"ties": "regions", "regions": "2"}],
    "slices": [{}],
    "compare": [{}],
    "data": [{}],
}


@pytest.fixture
def offered(monkeypatch):
    """By name: the CSV, or the reason why there is none."""
    found = {}

    def download(table, name, data, label=""):
        rule = rule_of(table)
        found[name] = rule if isinstance(rule, str) else to_csv(shareable(table, data))

    monkeypatch.setattr(tables, "download", download)
    return found


def test_every_table_on_a_page_is_declared_and_can_be_made(app, offered, town_file):
    upload(app, town_file.read_bytes())
    for page, views in VIEWS.items():
        app.switch_page(f"views/{page}.py").run()
        for choices in filter(None, views):
            app.session_state["choices"] = replace(app.session_state["choices"], **choices)
            app.run()
        assert not app.exception
        assert not app.error
    assert UNDECLARED not in offered.values()
    made = {name for name, content in offered.items() if isinstance(content, bytes)}
    expected = """predicted arrivals observed desirability distance-cost type-curves
        traveller-types ties ties-of-one-place regions changes slices slice-summary comparison
        top-flows ledger"""
    assert made >= set(expected.split())
