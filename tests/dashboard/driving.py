"""The dashboard, run without a browser."""

import html
import re
from pathlib import Path
from unittest.mock import patch

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

import dashboard

APP = Path(dashboard.__file__).with_name("app.py")


def new_tab(**address):
    tab = AppTest.from_file(APP, default_timeout=120)
    tab.query_params.update(address)
    # Searching every installed package for components is slow, and we use none of theirs.
    with patch.object(BidiComponentManager, "discover_and_register_components"):
        return tab.run()


def upload(app, content):
    app.switch_page("views/data.py").run()
    return app.file_uploader[0].set_value([("mine.csv", content, "text/csv")]).run()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def drawn(app):
    assert not app.exception
    return sum(
        len(app.get(kind)) for kind in ("deck_gl_json_chart", "plotly_chart", "download_button")
    )


def html_of(app, kind):
    """The blocks of HTML with that class."""
    return [each.proto.body for each in app.get("html") if f'class="{kind}"' in each.proto.body]


def findings(app):
    return [_text(each) for each in html_of(app, "finding")]


def listed(app):
    """The first ranked list: for its heading and each row, the name and then the figures."""
    cell = r'<span class="(?:name|figure)">(.*?)</span>'
    lines = re.split("</header>|</button>", html_of(app, "ranking")[0])[:-1]
    return [[_text(each) for each in re.findall(cell, line, re.S)] for line in lines]


def _text(markup):
    return html.unescape(re.sub("<.*?>", "", markup)).strip()
