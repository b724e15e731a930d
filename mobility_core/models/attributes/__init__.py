"""Flows predicted from the zones' attributes, even for zones that were never observed."""
