"""What if: a `Scenario` lists changes, and a `Baseline` of today's flows makes it a `Forecast`."""
