"""Showing what went wrong."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dashboard.state import visitors
from mobility_core import InputError
from mobility_core.checkins import AmbiguousError
from mobility_core.checkins.schema import ROLES
from mobility_core.storage import DISK_ERRORS, disk_error_message

# The control on the Data page that does what each option of the commands does.
CONTROLS = {role.replace("_", "-"): label for role, label in ROLES.items()} | {
    "table": "Table",
    "crs": "Projection, if not degrees",
    "zones": "My zones",
    "zone-id": "The column of each zone's id",
    "by-place": "Places: From the file",
    "newest-first": "Rows of one day",
    "cost": "Costs",
}
OPTION = re.compile(r"(?<=[ (])--([a-z-]+)(?: ('[^']*'|EPSG:\d+))?(?=[ ).,:;]|$)")


def message_of(error: Exception | str) -> str:
    """The engine's message, with the dashboard's controls in place of the commands' options."""

    def control(found: re.Match[str]) -> str:
        option, value = found.groups()
        if option not in CONTROLS:
            return found[0]
        setting = "(none)" if value == "''" else value
        return f"“{CONTROLS[option]}” set to {setting}" if value else f"“{CONTROLS[option]}”"

    # The Data page has a button for each answer to a question.
    return OPTION.sub(control, error.question if isinstance(error, AmbiguousError) else str(error))


def show_error(error: Exception | str) -> None:
    """Show the message as plain text, since it may quote a user's text that contains Markdown."""
    with st.container(border=True):
        st.markdown(":red[:material/error: **This cannot be used as it is.**]")
        st.text(message_of(error))


@contextmanager
def show_input_errors() -> Iterator[None]:
    """Show an InputError from the block as a message, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        show_error(error)


@contextmanager
def explained() -> Iterator[None]:
    """Stop the page with a message if the block fails because of bad input or the disk.

    Any other exception is shown with its traceback, but only to the owner.
    """
    try:
        yield
    except InputError as error:
        show_error(error)
        st.stop()
    except DISK_ERRORS as error:
        show_error(disk_error_message(error))
        st.stop()
    except Exception as error:
        if not visitors.is_owner():
            raise
        logging.getLogger(__name__).exception("The page failed")
        st.exception(error)
        st.stop()
