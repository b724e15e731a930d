"""Files at the edge of what can be modelled."""

HEADER = "user,time,lat,lon\n"


def _rows(n, row):
    return HEADER + "".join(
        f"p{user},2024-01-{1 + hour // 24:02}T{hour % 24:02}:00Z,48.85,{2.35 + place / 100:.2f}\n"
        for user, hour, place in map(row, range(n))
    )


ODD_FILES = {
    "one row": _rows(1, lambda n: (0, 10, 0)),
    "two rows": _rows(2, lambda n: (0, 10 + 2 * n, 2 * n)),
    "one person": _rows(60, lambda n: (0, 5 * n, n * n % 7)),
    "one cell": _rows(60, lambda n: (n % 6, n // 6 * 24, 0)),
    "nobody moves": _rows(60, lambda n: (n % 6, n // 6 * 24, n % 6)),
    "all times equal": _rows(60, lambda n: (n % 6, 10, n // 6)),
    "one has 90%": _rows(100, lambda n: (max(n - 88, 0) // 2, 5 * n, n * n % 7)),
    "counts": "origin_lat,origin_lon,dest_lat,dest_lon,count\n"
    "48.85,2.35,48.9,2.4,70\n48.9,2.4,48.85,2.35,9\n48.9,2.4,48.8,2.3,30\n",
    "junk": "\x00\x01",
}
