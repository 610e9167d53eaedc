"""Each algorithm as a textbook gives it. Read this package first.

Least squares:

1. `least_squares` sets up the normal equations, and solves them at any rank.
2. `matrices` has the linear algebra that this takes.
3. `sgd` moves towards the same fit, one row at a time.

Classification and regression trees (CART):

1. `tree_problem` has the records that a tree is grown from.
2. `cart` grows a tree, and predicts with it.
3. `splits` finds the best split of one node.
4. `pruning` cuts a grown tree back.

These files are the core. They take their formulas from `reference.formulas`, and need nothing else.
All else that the library computes is in `options`, which is built on them.

The core computes in `Fraction`s, so it never rounds. But it only does arithmetic and comparisons on
a value, and so any kind of number will do, even a symbol. Each function that takes a table has the
argument `number`, which says what to turn the table's numbers into.

Input is taken to be valid. It is the library that checks it.
"""
