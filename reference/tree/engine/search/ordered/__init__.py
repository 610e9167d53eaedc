"""The search among the thresholds of an ordered feature."""
