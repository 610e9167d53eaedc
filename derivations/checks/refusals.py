"""Questions that have no answer. Each must be refused, with a message that names the cause."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from random import Random

from derivations.checks.designs import formula
from derivations.proof.errors import Failure, require
from reference.errors import InputError
from reference.linear import Accumulator, fit_formula, fit_linear, fit_sgd
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

Questions = Iterator[tuple[str, Callable[[], object]]]
"""Some words of each refusal, and the call that must meet it."""

_X, _Y = [[1, 5], [2, 3], [4, 4], [7, 0], [8, 2]], [1, 3, 2, 8, 5]


def are_refused(questions: Callable[[], Questions]) -> None:
    for words, ask in questions():
        try:
            answer = ask()
        except InputError as error:
            require(words in str(error), f"the refusal {str(error)!r} lacks {words!r}")
        else:
            raise Failure(f"{answer!r} is returned, where a refusal should say {words!r}")


def of_linear_fits() -> Questions:
    fitted = partial(fit_linear, _X, _Y)
    fit, robust, ridge = fitted(), fitted(errors="HC1"), fitted(ridge=1)
    doubled = fit_linear([[x, 2 * x] for x, _ in _X], _Y)
    yield "no rows", lambda: fitted([0] * 5)
    yield "no rows", Accumulator().fit
    yield "cannot be merged", lambda: Accumulator() + Accumulator(degree=2)
    yield "second pass", lambda: Accumulator(errors="HC0")
    yield "needs clusters", lambda: fitted(errors="cluster")
    yield "lags needs", lambda: fitted(lags=1)
    yield "fewer than the 5 rows", lambda: fitted(errors="HAC", lags=5)
    yield "two clusters", lambda: fitted(errors="cluster", clusters=[0] * 5)
    yield "biased", lambda: fitted(errors="HC0", ridge=1)
    yield "biased", lambda: ridge.test("x0")
    yield "classical", robust.anova
    for n_rows in (5, 600):  # The first row is alone in its column.
        X, y = [[int(not k), k % 7] for k in range(n_rows)], [k * k % 11 for k in range(n_rows)]
        yield "leverage", partial(fit_linear, X, y, errors="HC3")
    alone = [[min(k, 1), k % 7] for k in range(600)]
    yield "leverage", partial(fit_linear, alone, y, nominal=[0], errors="HC2")
    yield "not in every", lambda: Accumulator().add({"a": [1]}, [1]).add({"b": [1]}, [1])
    yield (
        "past the limit",
        lambda: fit_linear([[k, k] for k in range(3_000)], range(3_000), nominal=[0, 1]),
    )
    yield "cannot be compared", lambda: fit.test(fit_linear([[]] * 5, [0] * 5))
    yield "rows of 3 numbers", lambda: fit.test(matrix=[0, 1])
    yield "only on prediction", lambda: fit.intervals(_X[:1], weights=[1])
    yield "between 0 and 1", lambda: fit.summary(level=1)
    yield "is zero", lambda: fit.intervals(_X[:1], "prediction", weights=[0])
    yield "that were fitted", lambda: fit.influence(_X, _Y[::-1])
    yield "y is needed", lambda: fit.residuals(_X)
    yield "no term or column", lambda: fit.test("x2")
    yield "no term to test", lambda: fit.test([])
    yield "either terms", fit.test
    yield "nothing to test", lambda: fit.test(fit)
    yield "not nested", lambda: fit.test(fit_linear([row[:1] for row in _X[::-1]], _Y))
    yield "only zeros", lambda: fit.test(matrix=[0, 0, 0])
    yield "contradict", lambda: fit.test(matrix=[[0, 1, 0], [0, 2, 0]], values=[1, 1])
    yield "one number for each row", lambda: fit.test(matrix=[0, 1, 0], values=[1, 1])
    yield "cannot be tested", lambda: doubled.test("x0")
    yield "cannot be estimated", lambda: doubled.test(matrix=[0, 1, 0])
    yield "positive", lambda: fit_sgd(_X, _Y, steps=1, step=0)
    yield "3 numbers", lambda: fit_sgd(_X, _Y, steps=1, start=[0])
    yield "do not go with", lambda: fit_sgd(_X, _Y, steps=1, tolerance=1)
    yield "order lists 2 rows", lambda: fit_sgd(_X, _Y, steps=1, order=[0, 1])
    yield "give steps", lambda: fit_sgd(_X, _Y, step=1)
    yield "3,000 terms", lambda: fit_sgd([[k] for k in range(3_000)], range(3_000), nominal=[0])
    yield "y, row 1 is too large", lambda: fit_sgd([[1], [2]], [1, 10**400])


def of_formulas() -> Questions:
    data = {"x": [1, 0, -1], "g": [*"aab"], "y": [1, 2, 4]}
    for words, factor in {
        "row 1": "log(x)",
        "row 2": "sqrt(x)",
        "row 1:": "I(1 / x)",
        "needs numbers": "exp(g)",
        "baseline": "C(g, 'c')",
        "takes a column": "C(x + 1)",
        "must be a number or a level": "C(g, x)",
        "sin": "sin(x)",
        "row 0": "exp(9999 * x)",
        "uses no column": "log(2)",
        "not supported": "I(x % 2)",
        "out of place": "I(x +)",
        "raw polynomials": "poly(x, 2)",
        "inside another": "log(C(x))",
        "one argument": "log(x, 2)",
        "whole number": "I(x^0.5)",
        "text is no number": "log('x')",
    }.items():
        yield words, partial(lambda text: fit_linear(data, formula("y", text)), factor)
    for words, text in (
        {
            "~": "y + x",
            "no such column": "y ~ z",
            "both sides": "y ~ y",
            "no terms": "y ~ 0",
            "I(x^2)": "y ~ x^2",
            "does not close": "y ~ log(x",
        }.items()
        if find_spec("formulaic")
        else ()
    ):
        yield words, partial(fit_formula, text, data)


def of_trees() -> Questions:
    grow, classify = (
        partial(fit_regression_tree, _X),
        partial(fit_classification_tree, _X, [*"aabab"]),
    )
    tree, counts = grow(_Y), grow(_Y, criterion="poisson")
    yield "no rows", lambda: grow(_Y, [0] * 5)
    yield "no rows", lambda: grow([None] * 5, drop_missing=True)
    yield "negative", lambda: grow([-1, 1, 1, 1, 1], criterion="poisson")
    yield "not positive", lambda: grow([0] * 5, criterion="poisson")
    yield "negative", lambda: counts.error(_X, [-1] * 5)
    yield "no surrogates", lambda: grow(_Y, missing="best_side", surrogates=True)
    yield "(0, 1]", lambda: grow(_Y, max_features=1.5)
    yield "branches", lambda: classify("twoing", branches=3)
    yield "positive", lambda: classify(priors={"a": 0, "b": 1})
    yield "each of", lambda: classify(priors={"a": 1})
    yield "right answer", lambda: classify(costs=[[1, 1], [1, 0]])
    yield "all zeros", lambda: classify(costs=[[0, 0], [1, 0]])
    yield "none of the tree's classes", lambda: classify().error(_X, [*"ccccc"])
    yield "no prior or costs", lambda: classify(priors=[1, 3]).error(_X, [*"aaccc"])
    yield "just one of", tree.prune
    yield "even the whole tree", lambda: grow(_Y, max_depth=1).prune(max_risk=0)
    yield "pruned already", lambda: cross_validate(tree.prune(n_leaves=2), _X, _Y)
    yield "not those", lambda: cross_validate(tree, _X, _Y[::-1])
    yield "two folds", lambda: cross_validate(tree, _X, _Y, folds=[0] * 5)
    levels, y = [[k % 30] for k in range(90)], Random(0).choices(range(23), k=90)
    few = [label % 8 for label in y]
    yield 'criterion="twoing"', partial(fit_classification_tree, levels, few, nominal=[0])
    yield "past its limit", partial(fit_classification_tree, levels, y, nominal=[0])
    yield "every grouping", partial(fit_classification_tree, levels, y, branches=3, nominal=[0])
