"""Invented venues, scattered around the real neighbourhoods of Lisbon."""

import math
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility_core.space.places import gazetteer
from mobility_core.space.sphere import KM_PER_DEGREE, distance_km

CENTRE = (38.722, -9.145)
# Convex outlines of the two banks of the Tagus, as anticlockwise (lat, lon) corners. They keep
# inside the basemap's shore.
BANKS = (
    ((38.700, -9.238), (38.696, -9.215), (38.7009, -9.172), (38.7105, -9.128), (38.714, -9.119),
     (38.735, -9.104), (38.780, -9.106), (38.795, -9.150), (38.790, -9.200), (38.760, -9.245)),
    ((38.655, -9.200), (38.655, -9.145), (38.677, -9.148), (38.672, -9.200)),
)  # fmt: skip


class Category(NamedTuple):
    venues: int
    spread_km: float  # how fast the category thins out with distance from the centre
    hubs: tuple[str, ...] = ()  # neighbourhoods that hold half of its venues


CATEGORIES = {
    "Home": Category(400, 30),
    "Office": Category(70, 4, ("Baixa", "São Sebastião da Pedreira", "Olivais", "Alfragide")),
    "University": Category(4, 4, ("Cidade Universitária", "Ajuda")),
    "Café": Category(500, 20),
    "Restaurant": Category(400, 8, ("Baixa", "Prazeres", "Campo De Ourique", "Alfama")),
    "Bar": Category(70, 3, ("Bairro Alto", "Santos-o-Velho")),
    "Shop": Category(450, 20, ("Baixa", "Carnide", "Olivais", "Alfragide")),
    "Gym": Category(80, 15),
    "Park": Category(140, 30),
    "Museum": Category(20, 3, ("Belém", "Alfama")),
}


# A name is one of its category's forms, with one of these words or two.
FORMS = {
    "Office": ("{} Seguros", "{} Digital"),
    "University": ("Instituto {}",),
    "Café": ("Café {}", "Pastelaria {}"),
    "Restaurant": ("Tasca {}", "Cervejaria {}"),
    "Bar": ("Bar {}", "Clube {}"),
    "Shop": ("Mercearia {}", "Loja {}"),
    "Gym": ("Ginásio {}", "Piscina {}"),
    "Park": ("Jardim {}", "Parque {}"),
    "Museum": ("Galeria {}",),
}
NOUNS = (
    "Aurora", "Gaivota", "Sardinha", "Caravela", "Andorinha", "Oliveira", "Laranja", "Guitarra",
    "Lua", "Maré", "Varanda", "Colina", "Fonte", "Brisa", "Âncora", "Amêndoa", "Papoila", "Canela",
    "Lanterna", "Figueira", "Concha", "Nuvem", "Cereja", "Violeta", "Raposa", "Coruja",
)  # fmt: skip
ADJECTIVES = ("", "Azul", "Nova", "Velha", "Dourada", "Branca", "Verde", "Real", "Alta", "Doce")


class Venue(NamedTuple):
    id: str
    name: str
    lat: float
    lon: float
    bank: int
    appeal: float


def build_venues(rng: Random) -> dict[str, list[Venue]]:
    districts = _districts()
    from_centre_km = distance_km(districts["lat"], districts["lon"], *CENTRE)
    positions = districts[["lat", "lon"]].to_numpy().tolist()
    venues = {}
    for name, category in CATEGORIES.items():
        odds = np.exp(-from_centre_km / category.spread_km)
        if category.hubs:
            odds += districts["name"].isin(category.hubs) * odds.sum() / len(category.hubs)
        centres = rng.choices(positions, list(odds), k=category.venues)
        names = _names(name, category.venues)
        venues[name] = [
            Venue(f"{name[:2].upper()}{number + 1:03}", names[number], *_site_near(rng, *centre))
            for number, centre in enumerate(centres)
        ]
    return venues


def _names(category: str, n: int) -> list[str]:
    """All different, except that a home has no name but its category."""
    if category not in FORMS:
        return [category] * n
    words = product(FORMS[category], NOUNS, ADJECTIVES)
    names = [form.format(f"{noun} {adjective}".strip()) for form, noun, adjective in words]
    return Random(category).sample(names, n)


def _districts() -> pd.DataFrame:
    nearby = gazetteer().query("38.6 < lat < 38.8 and -9.3 < lon < -9.0 and not has_districts")
    positions = nearby[["lat", "lon"]].to_numpy().tolist()
    return nearby[[_bank(lat, lon) is not None for lat, lon in positions]]


def _site_near(rng: Random, lat: float, lon: float) -> tuple[float, float, int, float]:
    """A venue's position, bank and appeal."""
    while True:
        scatter = rng.choice([0.3, 1.1]) / KM_PER_DEGREE
        there = rng.gauss(lat, scatter), rng.gauss(lon, scatter / math.cos(math.radians(lat)))
        if (bank := _bank(*there)) is not None:
            return *there, bank, rng.lognormvariate(0, 0.8)


def _bank(lat: float, lon: float) -> int | None:
    """Which bank a point is on, if either: the one with the point left of all its edges."""
    for bank, corners in enumerate(BANKS):
        edges = zip(corners, corners[1:] + corners[:1], strict=True)
        if all((x1 - x0) * (lat - y0) >= (y1 - y0) * (lon - x0) for (y0, x0), (y1, x1) in edges):
            return bank
    return None
