"""The dashboard, run without a browser."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

import dashboard

APP = Path(dashboard.__file__).with_name("app.py")


def new_tab(**address):
    tab = AppTest.from_file(APP, default_timeout=120)
    tab.query_params.update(address)
    return tab.run()


def upload(app, content):
    app.switch_page("views/data.py").run()
    return app.file_uploader[0].set_value([("mine.csv", content, "text/csv")]).run()


def drawn(app):
    assert not app.exception
    return sum(
        len(app.get(kind)) for kind in ("deck_gl_json_chart", "plotly_chart", "download_button")
    )
