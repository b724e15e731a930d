"""Keeping the choices in the page's address, so that a link, a reload or Back restores them."""

import json
import time
from dataclasses import replace

import streamlit as st

from dashboard.state.choices import Choices

# Writing to `st.query_params` would add to the browser's history on every run, so this script sets
# the URL instead. On Back or Forward it adds a `returned` timestamp and makes Streamlit run again.
SCRIPT = """<script>
onpopstate = (event) => {{
  if (!event.isTrusted) return;
  const address = new URL(location);
  address.searchParams.set("returned", Date.now());
  history.replaceState(history.state, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}};
history[window.stepsKept < {steps} ? "pushState" : "replaceState"](history.state, "", {address});
window.stepsKept = {steps};
// The time makes each run's script a new one, which the browser then runs: {now}
</script>"""


def start(page: str) -> dict[str, str] | None:
    """Call this before a page runs. Returns the URL's parameters if the user has just arrived.

    That is after a link, a reload, Back or Forward. Links between our own pages have no parameters.
    On any other run this returns None.
    """
    st.session_state["address"] = st.container(key="address").empty()
    query, (last_page, last_mark) = st.query_params.to_dict(), st.session_state.get("at", ("", ""))
    st.session_state["at"] = arrival = page, query.get("returned", last_mark)
    if arrival == (last_page, last_mark):
        return None
    st.session_state.pop("kept", None)
    return query


def is_new_step(choices: Choices) -> bool:
    """Whether the user has chosen something since the last run. Playing a day does not count."""
    kept = st.session_state.get("kept", choices)
    return replace(kept, step=choices.step) != choices


def keep(choices: Choices, as_step: bool = False) -> None:
    """Put the choices in the URL. With `as_step`, add a history entry that Back can undo."""
    steps = st.session_state.get("steps", 0) + as_step
    st.session_state.update(kept=choices, steps=steps)
    script = SCRIPT.format(steps=steps, address=json.dumps(choices.address), now=time.time())
    st.session_state["address"].html(script, unsafe_allow_javascript=True)
