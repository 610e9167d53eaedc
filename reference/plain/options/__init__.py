"""All that the product computes beyond the textbook, stated plainly and built on the core."""
