"""Two small files of simulated check-ins. No real person is in them."""

from pathlib import Path

__all__ = ["SAMPLES"]

SAMPLES: dict[str, Path] = {
    "World travel (simulated)": Path(__file__).with_name("simulated_world.csv.gz"),
    "Daily life in Lisbon (simulated)": Path(__file__).with_name("simulated_city.csv.gz"),
}
