"""Functional regions: areas that people stay within more than distance and desirability explain."""
