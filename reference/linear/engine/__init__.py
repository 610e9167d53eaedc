"""The fast, exact arithmetic behind a linear fit. `reference.plain` states what it computes."""
