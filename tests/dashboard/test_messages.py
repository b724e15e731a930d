"""Messages in the dashboard name its controls."""

import ast
import re
from pathlib import Path

import mobility_core
from dashboard.widgets.errors import message_of
from tests.dashboard.driving import labelled, upload

ENGINE = Path(mobility_core.__file__).parent
ONLY_FOR_COMMANDS = ("cli", "predictions.py")


def test_no_message_of_the_engine_is_left_with_an_option_of_the_commands():
    sentences = [
        node.value
        for path in ENGINE.rglob("*.py")
        if not set(path.relative_to(ENGINE).parts) & set(ONLY_FOR_COMMANDS)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and re.search(r"[ (]--[a-z]", str(node.value))
    ]
    assert len(sentences) > 10
    assert [each for each in map(message_of, sentences) if re.search("--[a-z]", each)] == []


def test_an_option_becomes_its_control_and_the_users_own_text_stays():
    assert message_of("No '--place' in a--crs.csv. Use no weight (--weight '').") == (
        "No '--place' in a--crs.csv. Use no weight (“Survey weight” set to (none))."
    )


def test_the_control_that_a_message_names_is_on_the_page_and_mends_it(app):
    upload(
        app,
        b"user,time,x,y\na,2024-01-01T10:00Z,987000,210000\na,2024-01-01T12:00Z,990000,215000\n",
    )
    label, value = re.search(r"“(.+)” set to (\S+)\.", app.text[0].value).groups()
    labelled(app.text_input, label).set_value(value)
    assert labelled(app.button, "Read again").click().run().metric[0].value == "2"
    assert "--" not in " ".join(each.value for each in app.text)


def test_a_question_about_the_file_has_no_options_on_other_pages(app):
    upload(app, b"user,time,lat,lon\na,03/04/2012 10:00,48.85,2.35\na,03/04/2012 12:00,48.9,2.4\n")
    [message] = app.switch_page("views/where_next.py").run().text
    assert "--" not in message.value
