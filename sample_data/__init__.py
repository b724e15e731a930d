"""Small files of simulated check-ins and commutes. No real person is in them."""

from pathlib import Path

__all__ = ["CITY", "COMMUTES", "COMMUTE_COSTS", "COMMUTE_ZONES", "SAMPLES", "WORLD"]

WORLD = Path(__file__).with_name("simulated_world.csv.gz")
CITY = Path(__file__).with_name("simulated_city.csv.gz")
SAMPLES = {"World travel (simulated)": WORLD, "Daily life in Lisbon (simulated)": CITY}
COMMUTES = Path(__file__).with_name("simulated_commutes.csv.gz")
COMMUTE_ZONES = Path(__file__).with_name("simulated_zones.csv")
COMMUTE_COSTS = Path(__file__).with_name("simulated_minutes.csv.gz")
