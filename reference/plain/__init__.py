"""Each algorithm as a textbook would run it, on lists of numbers and in `Fraction`s.

Read this package first. The fast engines are tested against it, and with `reference.formulas` it
is all that a port to another language needs.

Least squares starts at `least_squares`, which takes its linear algebra from `matrices`. Then come
`inference` and `sgd`. The rest are refinements: `sandwich` for robust errors, `diagnostics`,
`model_formula`, and `dependence` with `input_rounding` for columns that are dependent but for
rounding.

CART starts at `cart`, with its records in `tree_problem`, its gains in `criteria` and its search in
`splits`. Then come `pruning` and `cross_validation`. `surrogates` serves missing values.

Three kinds of number come from `reference.exact`, and a port may take its own floats for them:
- `nearest(p, q)` is the float nearest to p/q, and of two equally near, the even one.
- `log2` and `ln` give a `LogSum`, which compares exactly. Only entropy and Poisson need it.
- `inference` encloses its square roots, logarithms and p-values until they round one way.
"""
