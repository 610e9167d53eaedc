"""Topics on the library as a whole: its formulas, and its engines."""
