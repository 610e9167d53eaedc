"""The fast growth of a tree, in flat arrays. `reference.plain` states what it computes."""
