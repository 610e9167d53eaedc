"""Further topics on trees."""
