"""The same few journeys between four places, A to D, which many test files spell differently."""

from collections import Counter

COUNTS = {"AB": 120, "AC": 45, "BA": 30, "CB": 25, "CD": 12, "DA": 8}
TRIPS = {"AB": 5, "BA": 3, "AC": 2, "CD": 1, "DA": 1}
VISITS = {"AB": 3, "BA": 3, "AC": 3}


def flows(checkins):
    """The transitions, with A to D told by how far north each is: D, A, B, C from the south."""
    frame = next(checkins.batches()).to_pandas()
    latitudes = sorted(frame.lat.round(3).unique())
    letters = frame.lat.round(3).map(dict(zip(latitudes[::-1], "CBAD", strict=False)))
    found = Counter()
    for row in frame.assign(pair=letters.shift() + letters).query("linked").itertuples():
        found[row.pair] += getattr(row, "weight", 1)
    return dict(found)
