"""What the Export page offers first, and that Where next tells the same story."""

import pandas as pd

import mobility_core as mc
from mobility_core.workspace import Upload, default_home
from sample_data import COMMUTE_ZONES, COMMUTES
from tests.dashboard.driving import html_of, labelled, new_tab, upload
from tests.exports.test_protection import town
from tests.making import checkins, hourly


def offered(app):
    assert not app.exception
    return " ".join(each.proto.label for each in app.get("download_button"))


def test_a_table_of_counts_offers_its_counted_flows_first(fits_at_once):
    sent = [(path.name, path.read_bytes()) for path in (COMMUTES, COMMUTE_ZONES)]
    file = Upload.store_together(default_home(), sent)
    app = new_tab(data=file.id).switch_page("views/export.py").run()
    assert "counted-flows.csv" in offered(app)
    assert "counted-trips.csv" in offered(app)
    labelled(app.segmented_control, "Flows").set_value("model").run()
    assert "affinity-model-flows.csv" in offered(app)
    assert "balanced to each place" in app.caption[0].value


def test_check_ins_offer_a_model_first_and_a_week_later(app):
    app.switch_page("views/export.py").run()
    assert "affinity-model-matrix.csv" in offered(app)
    labelled(app.selectbox, "When").set_value("7d").run()
    assert "7 d later" in app.caption[0].value


def test_where_one_person_made_most_stays_the_page_gives_the_exported_chance(app):
    rows = town("one place").checkins.to_frame()[["user", "time", "lat", "lon"]]
    upload(app, rows.to_csv(index=False).encode())
    data = mc.Dataset(mc.read_checkins(rows))
    flows = mc.flows_of(data)
    cell = data.domain.cell_counts.departures[:, -1].argmax()
    chance = pd.Series(flows.staying, flows.places.index)[cell]
    app.switch_page("views/where_next.py").run()
    labelled(app.text_input, "Find a place").set_value(data.cells.ids[cell]).run()
    model, export = html_of(app, "aside")[:2]
    assert model.count(f">{chance:.0%}<") == export.count(f">{chance:.0%}<") == 1
    assert chance < mc.flows_of(data, everything=True).staying[cell] - 0.2


def test_time_shares_are_offered_only_where_five_people_share_a_home(app):
    crowd = {f"p{n}": hourly(0, 30, 0) for n in range(5)}
    for people, is_offered in ((crowd, True), ({"a": hourly(0, 30, 0)}, False)):
        rows = checkins(**people).to_frame()[["user", "time", "lat", "lon"]]
        upload(app, rows.to_csv(index=False).encode())
        app.switch_page("views/export.py").run()
        labelled(app.segmented_control, "Flows").set_value("shares").run()
        assert ("counted-time-shares.csv" in offered(app)) == is_offered
    assert "larger cells" in app.info[-1].value
