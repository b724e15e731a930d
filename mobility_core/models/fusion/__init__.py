"""One additive model of where everyone goes and of what this person tends to do."""
