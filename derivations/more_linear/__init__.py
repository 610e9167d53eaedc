"""Further topics on linear models."""
