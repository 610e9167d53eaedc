"""Each algorithm as a textbook gives it. Read this package first.

- Least squares: start at `least_squares`, whose linear algebra is in `matrices`. Then read `sgd`.
- Trees: `tree_problem` has the records, `cart` grows a tree from the best splits that `splits`
  finds, and `pruning` cuts it back.

These files are the core. They take their formulas from `reference.formulas`, and need nothing else.
All else that the library computes is in `options`, which is built on them.

The core computes in `Fraction`s, so it never rounds. But it only does arithmetic and comparisons on
a value, so any kind of number will do, even a symbol: pass `number` to say which. Input is taken to
be valid. It is the library that checks it.
"""
