"""Model formulas in R's notation, such as "log(wage) ~ educ * female + ns(age, df=4)".

`parsing` reads the terms of a formula, and `reading` each of its `factors`. `learning` finds what
some factors need of the training rows, such as a mean or knots. `evaluation` and `bases` work out
the factors' values, and `coding` makes the design's columns of them. No text is ever run as code.
"""
