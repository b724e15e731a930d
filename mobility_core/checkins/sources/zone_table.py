"""A zones file, which gives coordinates to a table that names its places only by id."""

from dataclasses import dataclass
from typing import Self

from mobility_core.checkins import names, times
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sample import Column, sample_columns
from mobility_core.errors import InputError


def is_zone_table(ledger: Ledger, header: list[str]) -> bool:
    """Whether `part` has one position per row, and no times."""
    if any(len(names.fitting(role, header)) != 1 for role in ("lat", "lon")):
        return False
    return not names.fitting("time", header) and not any(
        column.looks_like(times.DATE_AND_CLOCK) for column in sample_columns(ledger, header, "part")
    )


@dataclass(frozen=True)
class ZoneTable:
    """The columns of the table `zone_rows`."""

    name: str
    keys: list[str]
    lat: str
    lon: str

    @classmethod
    def take(cls, ledger: Ledger, name: str, header: list[str]) -> Self:
        ledger.db.execute("CREATE TABLE zone_rows AS FROM part")
        lat, lon = (f"c{header.index(names.fitting(role, header)[0])}" for role in ("lat", "lon"))
        return cls(
            name, [c for i in range(len(header)) if (c := f"c{i}") not in (lat, lon)], lat, lon
        )

    def join(self, ledger: Ledger, header: list[str]) -> list[str]:
        """Add a latitude and a longitude to `united` for each zone column. Return their names."""
        added: list[str] = []
        for column in sample_columns(ledger, header, "(SELECT * EXCLUDE file FROM united)"):
            if names.rank("zone", column.name) is None or not (key := self._key(ledger, column)):
                continue
            lat, lon = (f"c{len(header) + len(added) + i}" for i in range(2))
            ledger.db.execute(f"""
                CREATE OR REPLACE TABLE united AS
                SELECT united.*, {lat}, {lon} FROM united LEFT JOIN (
                    SELECT DISTINCT ON (id) label({key}) AS id,
                           {self.lat} AS {lat}, {self.lon} AS {lon}
                    FROM zone_rows ORDER BY line
                ) ON id = label({column.sql})
            """)
            added += [f"{column.name} latitude", f"{column.name} longitude"]
        if not added:
            raise InputError(
                f"{self.name} has positions but no times, so it was taken as a zones file. No "
                "column of the other table holds its ids under a name such as origin, destination "
                "or zone. Rename those columns, or leave the file out."
            )
        ledger.notes.append(f"The positions of the zones come from {self.name}.")
        return added

    def _key(self, ledger: Ledger, column: Column) -> str | None:
        """The zones' column that holds most of this one's values. Ids beat row numbers on a tie."""
        query = "SELECT count(DISTINCT label({0})) FROM zone_rows WHERE label({0}) IN ?::TEXT[]"
        values = sorted(set(column.values))
        hits = {key: ledger.one(query.format(key), values)[0] for key in self.keys}
        best = max(hits, key=hits.__getitem__, default=None)
        return best if best and 2 * hits[best] >= max(len(values), 1) else None
