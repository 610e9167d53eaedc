"""Default SGD beside scikit-learn's, and formulas beside statsmodels'.

Run `python -m benchmarks.sgd`, with a word such as "cyclic" or "formula" to choose rows.
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn.linear_model import SGDRegressor

from benchmarks.harness import against, header, row, seconds
from reference import fit_formula, fit_sgd


def main(words):
    generator = np.random.default_rng(0)
    X = generator.standard_normal((100_000, 20))
    y = X @ generator.standard_normal(20) + generator.standard_normal(len(X))
    frame = pd.DataFrame(np.exp(X[:, :4]), columns=["wage", "educ", "age", "hours"])
    frame["region"] = generator.choice(list("abcd"), len(X))
    formula = "{}(wage) ~ educ * hours + I(age**2) + C(region)"
    jobs = {
        "default SGD, cyclic, 10⁵ × 20, over SGDRegressor": (
            lambda: fit_sgd(X, y),
            lambda: SGDRegressor(random_state=0).fit(X, y),
            10,
        ),
        "SGD in random order, 10⁵ × 20, over SGDRegressor": (
            lambda: fit_sgd(X, y, order="random"),
            lambda: SGDRegressor(random_state=0).fit(X, y),
            None,
        ),
        "a formula with a log and products, 10⁵ rows, over statsmodels": (
            lambda: fit_formula(formula.format("log"), frame),
            lambda: smf.ols(formula.format("np.log"), frame).fit(),
            None,
        ),
    }
    header("work", "exactfit", "peer", "ratio")
    for title, (ours, theirs, bound) in jobs.items():
        if not words or any(word in title for word in words):
            mine, peer = seconds(ours, theirs, budget=1)
            row(title, f"{mine:.3f} s", f"{peer:.3f} s", against(mine / peer, bound))


if __name__ == "__main__":
    main(sys.argv[1:])
