"""Looking at what a map has drawn, which comes some time after its page has run."""

from contextlib import suppress

import numpy as np
from playwright.sync_api import Error


def share_of(picture, colour):
    return (np.asarray(picture.convert("RGB")) == colour).all(axis=-1).mean()


def wait_until(visit, condition):
    for _ in range(60):
        with suppress(Error):  # A change of style replaces the map's element during a screenshot.
            if condition():
                return
        visit.page.wait_for_timeout(500)
    raise AssertionError("The map never showed it.")
