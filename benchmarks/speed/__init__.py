"""The measurements behind docs/speed.md."""
