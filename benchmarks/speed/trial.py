"""Fit and score one model. As a process, it takes the model's name, a file and a cell size."""

import sys

import mobility_core as mc

NETWORK_STEPS = 10  # a full fit stops at `max_steps` too, however many rows there are


def fit_and_score(name: str, data: mc.Dataset) -> None:
    entry = mc.MODELS[name]
    settings = (
        {"max_steps": NETWORK_STEPS} if entry.family in ("network", "fusion", "simulator") else {}
    )
    mc.evaluate(entry.create(**settings).fit(data), data)


if __name__ == "__main__":
    name, file, cell_km = sys.argv[1:]
    fit_and_score(name, mc.Dataset(mc.read_checkins(file), float(cell_km), protocol="future"))
