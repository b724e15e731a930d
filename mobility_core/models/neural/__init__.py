"""Sequence networks. Besides `fusion`, nothing else in the engine imports torch."""
