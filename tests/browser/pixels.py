"""Looking at what a map has drawn, which comes some time after its page has run."""

import numpy as np


def share_of(picture, colour):
    return (np.asarray(picture.convert("RGB")) == colour).all(axis=-1).mean()


def wait_until(visit, condition):
    for _ in range(60):
        if condition():
            return
        visit.page.wait_for_timeout(500)
    raise AssertionError("The map never showed it.")
