"""What a linear fit says beyond its coefficients: errors, intervals, tests and their tables."""
