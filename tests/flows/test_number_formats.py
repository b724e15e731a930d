"""Trips and costs that are saved again in another locale are read alike, or asked about."""

from itertools import product

import pytest

from mobility_core.checkins import AmbiguousError
from tests.flows.matrices import COSTS, FLOWS, MINUTES, TRIPS, costs_of, read, same, trips_of

MARKS = [(",", "."), (".", ","), ("\u202f", ","), ("'", "."), ("", ",")]  # thousands, decimal
ENCODINGS = {",": "utf-8-sig", ";": "utf-8", "\t": "utf-16"}


@pytest.fixture(scope="module")
def flows():
    return read(FLOWS)


@pytest.mark.parametrize(
    ("marks", "separator", "decimals", "is_square"),
    [
        *product(MARKS[:2], ENCODINGS, [0], [False]),
        *product(MARKS, ";", [2], [True]),
        *product(MARKS[1:3], ",", [3], [False]),
    ],
)
def test_no_locale_is_misread(marks, separator, decimals, is_square, flows, tmp_path):
    def spell(number):
        return f"{number:,.{decimals}f}".translate(dict(zip(map(ord, ",."), marks, strict=True)))

    def saved(table):
        origin, destination, amount = table
        table = table.assign(**{amount: (table[amount] * 60).round().map(spell)})
        if is_square:
            table = table.pivot(index=origin, columns=destination, values=amount)
        path = tmp_path / f"{amount}.csv"
        table.to_csv(path, sep=separator, index=is_square, encoding=ENCODINGS[separator])
        return path

    try:
        trips, costs = trips_of(read(saved(FLOWS))), costs_of(saved(COSTS), flows)
    except AmbiguousError:
        assert not decimals  # Any decimals show which mark is which.
        trips = trips_of(read(saved(FLOWS), decimal=marks[1]))
        costs = costs_of(saved(COSTS), flows, cost_decimal=marks[1])
    assert same(trips, TRIPS * 60)
    assert same(costs, MINUTES * 60)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_three_decimals_are_not_thousands(suffix, tmp_path):
    table = FLOWS.assign(trips=FLOWS["trips"] + 1.125)
    getattr(table, f"to_{suffix}")(tmp_path / "flows", index=False)
    assert read(tmp_path / "flows").total == pytest.approx(table["trips"].sum())
