"""Showing what went wrong."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dashboard.state import visitors
from mobility_core import InputError
from mobility_core.storage import DISK_ERRORS, disk_error_message


def show_error(error: Exception | str) -> None:
    """Messages quote users' text, which Markdown would bring to life."""
    with st.container(border=True):
        st.markdown(":red[:material/error: **This cannot be used as it is.**]")
        st.text(str(error))


@contextmanager
def explained() -> Iterator[None]:
    """End the page with a message, where bad input or the disk would give a traceback.

    Streamlit is set to hide any other failure's details, so the owner is shown them here.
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
        if not visitors.is_private():
            raise
        logging.getLogger(__name__).exception("The page failed")
        st.exception(error)
        st.stop()
