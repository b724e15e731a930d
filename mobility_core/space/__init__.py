"""Cells, distances and place names."""
