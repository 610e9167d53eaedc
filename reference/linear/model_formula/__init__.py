"""Model formulas in R's notation, such as "log(wage) ~ educ * female + I(age^2)".

`parsing` reads the terms of a formula, and `factors` what stands inside each. `evaluation` works
out their values, and `coding` makes the design's columns of them. No text is ever run as code.
"""
