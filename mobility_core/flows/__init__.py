"""Trips between places: one type, and the balancing, scores and protection that take it."""
