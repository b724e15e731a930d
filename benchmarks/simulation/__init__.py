"""Simulated people against real ones who were held out."""
