"""The colours of a map's sea, land, borders, names and markers, and the credits for its data."""

import os
from typing import NamedTuple

CREDIT = "Natural Earth, GeoNames (CC BY 4.0)"
STREETS_CREDITS = {
    "OpenFreeMap": "https://openfreemap.org",
    "© OpenMapTiles": "https://www.openmaptiles.org/",
    "© OpenStreetMap contributors": "https://www.openstreetmap.org/copyright",
    "GeoNames (CC BY 4.0)": "https://www.geonames.org",
}
STREETS_VARIABLE = "MOBILITY_STREET_STYLES"  # Set it to the URL of your own street map styles.

Colour = tuple[int, ...]


class Palette(NamedTuple):
    """Markers use `ink` and `accent`, which cannot be mistaken for the colours of a scale."""

    sea: Colour
    land: Colour
    border: Colour
    text: Colour
    ink: Colour
    paper: Colour
    accent: Colour
    street_style: str

    @property
    def streets_url(self) -> str:
        styles = os.getenv(STREETS_VARIABLE, "https://tiles.openfreemap.org/styles")
        return f"{styles}/{self.street_style}"


LIGHT = Palette(
    sea=(211, 222, 230),
    land=(248, 247, 244),
    border=(110, 112, 124, 110),
    text=(74, 79, 90),
    ink=(24, 32, 52),
    paper=(255, 255, 255),
    accent=(11, 99, 206),
    street_style="positron",
)
DARK = Palette(
    sea=(11, 15, 22),
    land=(33, 37, 46),
    border=(170, 175, 190, 80),
    text=(200, 205, 215),
    ink=(245, 247, 250),
    paper=(17, 21, 28),
    accent=(96, 200, 255),
    street_style="dark",
)


def palette(dark: bool) -> Palette:
    return DARK if dark else LIGHT
