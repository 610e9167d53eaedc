"""All else that the library computes, built on the textbook core in the folder above.

An option gives the core a function, or other rows. The engines are held to this code, bit for bit.

| module                 | what it adds to the core's module of that name                         |
| ---------------------- | ---------------------------------------------------------------------- |
| `least_squares`        | levels, powers, ridge, and columns that are dependent but for rounding |
| `sgd`                  | random order, standardised columns, a shrinking step, a test to stop   |
| `tree_problem`, `cart` | missing values, priors and costs, ordered levels, random features      |
| `splits`               | more than two branches, missing values, thresholds as floats           |
| `pruning`              | other risks, and other ways to choose a subtree                        |

A record whose name begins with `Full` is the core's record of that name, with every option.

For least squares there are also `inference`, `sandwich`, `diagnostics`, `model_formula`, and
`dependence` with `input_rounding`. For trees there are `criteria`, `surrogates` and
`cross_validation`.

Three kinds of number come from `reference.exact`, and a port may take its own floats for them:

- `nearest(p, q)` is the float nearest to p/q, and of two equally near, the even one.
- `log2` and `ln` give a `LogSum`, which compares exactly. Only entropy and Poisson need it.
- `inference` encloses its square roots, logarithms and p-values until they round one way.
"""
