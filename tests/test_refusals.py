"""Questions that have no answer. Each is refused, with a message that names the cause."""

from functools import partial

import pytest

from reference import (
    Accumulator,
    InputError,
    fit_classification_tree,
    fit_formula,
    fit_linear,
    fit_regression_tree,
    fit_sgd,
)

X, Y = [[1, 5], [2, 3], [4, 4], [7, 0], [8, 2]], [1, 3, 2, 8, 5]

classify = partial(fit_classification_tree, X, [*"aabab"])
formula = partial(fit_formula, data={"x": [1, 0, -1], "g": [*"aab"], "y": [1, 2, 4]})

QUESTIONS = {
    "cannot be merged": lambda: Accumulator() + Accumulator(degree=2),
    "cannot be compared": lambda: fit_linear(X, Y).test(fit_linear([[]] * 5, [0] * 5)),
    "cannot be tested": lambda: fit_linear([[x, 2 * x] for x, _ in X], Y).test("x0"),
    "y is needed": lambda: fit_linear(X, Y).residuals(X),
    "3,000 terms": lambda: fit_sgd([[k] for k in range(3_000)], range(3_000), nominal=[0]),
    "row 1.* too large": lambda: fit_sgd([[1], [2]], [1, 10**400]),
    "needs numbers": lambda: formula("y ~ exp(g)"),
    "takes a column": lambda: formula("y ~ C(x + 1)"),
    "must be a number or a level": lambda: formula("y ~ C(g, x)"),
    "uses no column": lambda: formula("y ~ log(2)"),
    "inside another": lambda: formula("y ~ log(C(x))"),
    "text is no number": lambda: formula("y ~ log('x')"),
    r"\(0, 1]": lambda: fit_regression_tree(X, Y, max_features=1.5),
    "none of the tree's classes": lambda: classify().error(X, [*"ccccc"]),
    "no prior or costs": lambda: classify(priors=[1, 3]).error(X, [*"aaccc"]),
}


@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
@pytest.mark.parametrize("words", QUESTIONS)
def test_the_refusal_names_its_cause(words):
    with pytest.raises(InputError, match=words):
        QUESTIONS[words]()
