"""The dashboard loses nothing and leaks nothing."""

import errno
import gc
import os
import time

import pytest
import streamlit as st

from dashboard.launch import streamlit_flags
from dashboard.state import session, visitors
from dashboard.widgets import top_bar
from mobility_core import DEFAULT_MODEL, Dataset
from mobility_core.cli import main
from tests.dashboard.driving import drawn, findings, new_tab, upload


def texts(tab):
    assert not tab.exception
    menus = [each.proto.popover.label.replace("\\", "") for each in tab.get("popover")]
    return " ".join([*menus, *(each.value for each in tab.text)])


def come_with(monkeypatch, headers):
    monkeypatch.setattr(type(st.context), "headers", headers)


@pytest.mark.parametrize(
    ("headers", "elsewhere"),
    [
        ({"Host": "127.0.0.1:8501", "Origin": "http://localhost:8501"}, False),
        ({"Host": "[::1]:8501", "Origin": "http://[::1]:8501"}, False),
        ({"Host": "maps.example"}, True),
        ({"Host": "localhost", "Origin": "https://localhost.example"}, True),
        ({"Host": "localhost", "Origin": "null"}, True),
        ({"Host": "[broken"}, True),
        *(
            ({"Host": "localhost", name: "127.0.0.1"}, True)
            for name in ("Forwarded", "X-Forwarded-For", "x-forwarded-proto", "X-Real-Ip", "Via")
        ),
    ],
)
def test_a_proxy_is_told_by_its_headers(headers, elsewhere):
    assert visitors.came_from_elsewhere(headers) == elsewhere


def test_a_visitor_through_a_proxy_is_not_the_owner(fits_at_once, monkeypatch, town_file):
    owner = upload(new_tab(), town_file.read_bytes())
    come_with(monkeypatch, {"Via": "1.1 proxy"})
    visitor = new_tab(data=owner.session_state["file"])
    come_with(monkeypatch, {})  # as when the connection drops
    for page in ("workspace", "data"):
        shown = texts(visitor.switch_page(f"views/{page}.py").run())
        assert "mine.csv" not in shown
        assert os.environ["MOBILITY_HOME"] not in shown
    assert "path" not in [box.key for box in visitor.text_input]
    assert "mine.csv" in texts(owner.run())


def test_only_the_owner_sees_a_traceback(monkeypatch):
    def fail(*_):
        raise RuntimeError("a secret")

    monkeypatch.setattr(top_bar, "show", fail)
    [shown] = new_tab().exception
    assert (shown.message, bool(shown.stack_trace)) == ("a secret", True)
    come_with(monkeypatch, {"Via": "1.1 proxy"})
    [shown] = new_tab().exception
    assert "secret" not in str(shown.proto)
    assert not shown.stack_trace


def test_a_visitors_uploads_go_soon_after_the_visitor(fits_at_once, monkeypatch):
    come_with(monkeypatch, {"Via": "1.1 proxy"})
    monkeypatch.setattr(visitors, "GRACE_S", 1.0)
    tab = new_tab()
    folder = tab.session_state["workspace"].path
    assert list(folder.glob("uploads/*"))
    deadline = time.monotonic() + 30
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not folder.exists()


def test_visitors_see_only_their_own_uploads(fits_at_once, monkeypatch, home, town_file):
    monkeypatch.setattr(visitors, "is_owner", lambda: False)
    first = upload(new_tab(), town_file.read_bytes())
    assert "mine.csv" in texts(first)

    second = new_tab(data=first.session_state["file"])
    for page in ("where_next", "workspace", "data"):
        assert "mine.csv" not in texts(second.switch_page(f"views/{page}.py").run())
    assert not any("mine" in option for box in second.selectbox for option in box.options)
    assert "path" not in [box.key for box in second.text_input]
    assert not list(home.glob("uploads/*"))


def test_only_a_private_server_opens_a_file(town_file, capsys):
    private, public = (streamlit_flags(None, each) for each in ("127.0.0.1", "example.invalid"))
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(private)
    assert "--server.allowedHosts=localhost" in set(private) - set(public)
    assert main(["app", str(town_file), "--address", "example.invalid"]) == 2
    assert "only their own uploads" in capsys.readouterr().err


def test_nothing_is_shown_without_the_projects_settings(monkeypatch):
    monkeypatch.setattr(st, "get_option", lambda name: True)
    tab = new_tab()
    assert "mobility app" in tab.error[0].value
    assert not drawn(tab)


def test_an_upload_to_a_full_disk_says_so_and_is_kept_for_another_try(app, town_file):
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        assert os.strerror(errno.ENOSPC) in texts(upload(app, town_file.read_bytes()))
    assert app.run().metric[0].value == "1,200"


def test_a_truncated_model_is_fitted_again(app, home):
    [model] = home.glob(f"fits/*/{DEFAULT_MODEL}-*/model.npz")
    before = findings(app)
    model.write_bytes(model.read_bytes()[:1000])
    st.cache_resource.clear()
    assert findings(app.run()) == before


def test_a_table_that_is_damaged_while_open_is_made_again(app, home, town_file):
    before = set(home.glob("uploads/*/*.parquet"))
    upload(app, town_file.read_bytes())
    [table] = set(home.glob("uploads/*/*.parquet")) - before
    whole = table.read_bytes()
    table.write_bytes(whole[:500] + bytes(50) + whole[550:])
    assert app.run().metric[0].value == "1,200"
    assert table.read_bytes() == whole


def test_the_workspace_page_deletes_a_data_set_with_its_models(app, home, town_file):
    before = set(home.glob("*/*"))
    upload(app, town_file.read_bytes()).switch_page("views/where_next.py").run()
    assert "mine.csv" in texts(app.switch_page("views/workspace.py").run())
    assert set(home.glob("*/*")) > before
    app.button(key=f"delete-{app.session_state['file']}").click().run()
    assert "mine.csv" not in texts(app)
    assert set(home.glob("*/*")) == before


def test_a_deleted_data_set_leaves_the_servers_memory(app, town_file):
    def alive():
        gc.collect()
        found = [
            each for each in gc.get_objects() if type(each) is Dataset and "_database" in vars(each)
        ]
        return [each for each in found if each.checkins.path.is_relative_to(session.home())]

    upload(app, town_file.read_bytes())
    for page in ("where_next", "compare", "export", "workspace"):
        app.switch_page(f"views/{page}.py").run()
    assert alive()
    app.button(key=f"delete-{app.session_state['file']}").click().run()
    assert not alive()


def test_two_tabs_do_not_undo_each_others_cells(fits_at_once):
    first, second = (new_tab().switch_page("views/data.py").run() for _ in range(2))
    next(box for box in second.selectbox if box.label == "Size of a square").set_value(100.0).run()
    n_cells = second.metric[4].value
    assert first.run().metric[4].value == second.run().metric[4].value == n_cells
