"""Models made of counts."""
