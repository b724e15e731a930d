"""Telling the owner from remote visitors, who each get a temporary workspace of their own."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from urllib.parse import urlsplit

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dashboard.launch import LOOPBACK
from mobility_core.storage import Scratch
from mobility_core.workspace import stored_items

PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
GRACE_S = 150.0  # Streamlit lets a tab that lost its connection come back for two minutes

P = ParamSpec("P")
T = TypeVar("T")


def is_owner() -> bool:
    """Whether this tab is the owner's: the server listens on loopback, and no proxy is used."""
    if st.get_option("server.address") not in LOOPBACK:
        return False
    if came_from_elsewhere(st.context.headers):
        st.session_state["visitor"] = True  # remembered, as a disconnected tab has no headers
    return "visitor" not in st.session_state


def came_from_elsewhere(headers: Mapping[str, str]) -> bool:
    """Whether a request's headers show a proxy, or a name for the server other than loopback."""
    found = {name.lower(): value for name, value in headers.items()}
    if any(name.startswith(PROXY_HEADERS) for name in found):
        return True
    addresses = [f"//{found.get('host', 'localhost')}", found.get("origin", "//localhost")]
    try:
        return any(urlsplit(address).hostname not in LOOPBACK for address in addresses)
    except ValueError:
        return True


def cached(**options: Any) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """`st.cache_resource`, with one cache for all of the owner's tabs and one for each visitor."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        owners = st.cache_resource(scope="global", **options)(function)
        visitors = st.cache_resource(scope="session", **options)(function)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            return (owners if is_owner() else visitors)(*args, **kwargs)

        return call

    return decorate


def temporary_home() -> Path:
    """This tab's own workspace, which is deleted soon after the tab has gone."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = scratch = Scratch()
        if tab := get_script_run_ctx():
            watch = partial(_delete_after_leaving, tab.session_id, scratch)
            threading.Thread(target=watch, daemon=True).start()
    return st.session_state["workspace"].path


def _delete_after_leaving(session_id: str, scratch: Scratch) -> None:
    """Poll until the tab has gone. Streamlit may keep an expired session for much longer."""
    seen = time.monotonic()
    while time.monotonic() - seen < GRACE_S:
        time.sleep(GRACE_S / 30)
        if runtime.exists() and runtime.get_instance().is_active_session(session_id):
            seen = time.monotonic()
    try:
        for item in stored_items(scratch.path):
            item.delete()  # this also cancels its fits
    finally:
        scratch.remove()
