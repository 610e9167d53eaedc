"""Conventions that nothing derives, where the fast code must agree with the plain definition.

Which columns count as dependent but for rounding is a rule, and so are ties between splits and the
draws of features. The plain definition states the rule, so here alone it gives the expected values.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import or_
from random import Random
from typing import TypedDict, Unpack
from warnings import catch_warnings

import numpy as np

from derivations.checks import plain_trees
from derivations.checks.datasets import Dataset, seeded_weights
from derivations.proof.errors import Failure, require_equal
from reference.data.inputs import as_labels, as_numbers, as_table
from reference.linear import CollinearityWarning, fit_linear
from reference.linear.engine.input_rounding import table_rounding
from reference.plain.least_squares import least_squares
from reference.plain.options import cross_validation
from reference.plain.options.inference import root
from reference.plain.options.input_rounding import Number, rounding_of
from reference.plain.tree_problem import Criterion
from reference.tree import ClassificationTree, RegressionTree, Tree, cross_validate
from reference.tree.fit import fit_problem
from reference.tree.problem import make_problem
from reference.tree.settings import Settings

_TREES = 60


class _LinearOptions(TypedDict, total=False):
    nominal: list[int]
    intercept: bool
    degree: int


def cells_show_their_rounding() -> None:
    """The first cells set a record, and one late cell may change it."""
    random = Random(0)

    def written(digits: int, size: float) -> Callable[[], float]:
        return lambda: float(f"{random.uniform(1, 9.9) * size:.{digits}g}")

    def single(digits: int) -> Callable[[], float]:
        return lambda: float(f"{np.float32(random.uniform(1, 9.9)):.{digits}g}")

    kinds = [written(digits, size) for digits in (3, 7, 8, 17) for size in (1e-3, 1, -100)]
    kinds += [
        single(7),
        single(8),
        single(9),
        single(17),
        written(6, 1),
        written(6, 10),
        written(9, 1),
        written(1, 1),
        written(7, 1e20),
        written(3, 1e20),
        lambda: 2.0**53,
    ]
    for usual in kinds:
        first = [usual() for _ in range(12)]
        columns: list[list[Number]] = [[*first, late()] for late in kinds]
        columns += [[*first[:4], *column[::-1][:9]] for column in columns[::3]]
        in_matrix = table_rounding(as_table(np.array(columns).T))
        columns += [[Decimal(repr(x)) for x in column] for column in columns[::2]]
        found = table_rounding(as_table([*zip(*columns, strict=True)]))
        expected = [reduce(or_, map(rounding_of, column)) for column in columns]
        for records in (in_matrix, found):
            for column, record, plain in zip(columns, records, expected, strict=False):
                require_equal(f"the record of {column}", record, plain)
    # Long columns are read in blocks, and here only the very last cell changes the record.
    for cells in ([0.001234567, 1.5, 123.45678], [1.1000001, 1.5, 4.0000001]):
        long = np.repeat(cells, [1, 2**16 - 2, 1])[:, None]
        for decimals in (False, True):
            (record,) = table_rounding(as_table(long, decimals=decimals))
            plain = reduce(or_, (rounding_of(Decimal(repr(x)) if decimals else x) for x in cells))
            require_equal(f"the record of a long column of {cells}", record, plain)


def risks_are_the_same() -> None:
    """Cross-validation with weights: under priors and costs, and under the absolute error."""
    random = Random(3)
    cases: Sequence[plain_trees.Options] = (
        {"priors": [1, 2, 3], "costs": [[0, 1, 4], [2, 0, 1], [3, 5, 0]]},
        {"criterion": "absolute_error"},
        {"criterion": "squared_error"},
    )
    for options in cases:
        X, y = (
            as_table([[random.randrange(9)] for _ in range(15)]),
            random.sample([0, 1, 2] * 5, 15),
        )
        target = as_labels(y, "y", 15) if "costs" in options else as_numbers(y, "y", 15).exact()
        data, weights, folds = Dataset("random", X, target), seeded_weights(15), [0, 1, 2] * 5
        tree = _grow(data, weights, **options)
        table = cross_validate(tree, X, target, weights, folds=folds).table
        plain = cross_validation.cross_validate(plain_trees.grow(data, weights, **options), folds)
        figures = [(float(row.risk), root(row.variance)) for row in plain]
        require_equal("the held-out figures", [(row.cv_risk, row.cv_se) for row in table], figures)


def rounding_hides_the_same_columns() -> None:
    for number, (rows, options) in enumerate(_nearly_dependent(Random(1)), 1):
        y = [k * k % 7 for k in range(len(rows))]
        with catch_warnings(action="ignore", category=CollinearityWarning):
            fit = fit_linear(rows, y, **options)
        plain, first = least_squares(rows, y, **options), fit.has_intercept
        rounded = tuple(fit.terms[j - first] for j in plain.rounded_columns)
        require_equal(f"table {number}'s rounded terms", fit.rounded_terms, rounded)
        require_equal(f"table {number}'s slopes", [*fit.exact.coef], plain.coef[first:])
        with_constant = fit.summary().anova.total_df < len(rows)
        require_equal(
            f"whether table {number} spans a constant", with_constant, plain.spans_constant
        )


def _nearly_dependent(random: Random) -> Iterator[tuple[list[list[float]], _LinearOptions]]:
    """A column is a mix of two others, plus noise near the size of its last digit."""
    for digits, size in [(17, 1e-13), (9, 1e-8), (6, 1e-5), (4, 1e-13)]:
        for noise in (0, 0.3, 1, 3, 10, 100):
            rows = []
            for k in range(8):
                a, b, other = (float(f"{random.uniform(1, 4):.{digits}g}") for _ in range(3))
                mix = a / 2 + b + random.gauss() * noise * size
                mix = mix if digits < 6 else float(f"{mix:.{digits}g}")
                rows.append([k % 2, a, other, b, mix, random.random()][noise > 1 :])
            yield rows, {"nominal": [0] * (noise == 1), "intercept": noise != 3}
    for offset in (1e3, 1e5, 1e7):
        x = [round(offset + random.uniform(0, 9), 4) for _ in range(8)]
        yield [[a, float(f"{a * a / 3:.11g}")] for a in x], {"degree": 2}
        yield (
            [[a, round(2 * offset - a + random.random() / 1e4, 5)] for a in x],
            {"intercept": False},
        )
    thirds = [float(f"{k / 3:.9g}") for k in range(8)]
    yield [[k, third, 2 * third, k * k] for k, third in enumerate(thirds)], {}


def random_trees_are_the_same() -> None:
    random = Random(2)
    criteria: list[Criterion]
    criteria = ["squared_error", "gini", "absolute_error", "entropy", "poisson", "twoing"]
    for number in range(_TREES):
        criterion = criteria[number % 6]
        data, options = _table(random, classes=bool(number % 2)), _options(random, criterion)
        weights = random.choice([None, [Fraction(random.randint(1, 4)) for _ in range(len(data))]])
        if number % 5 == 4 and options.get("branches", 2) == 2:
            data, options["min_weight_share"] = data.select([0, 1, 3, 4, 5]), 0.2
        tree = _grow(data, weights, **options)
        try:
            plain_trees.require_same(tree, plain_trees.grow(data, weights, **options), data)
        except Failure as failure:
            raise Failure(f"table {number + 1}, with {options}: {failure}") from None


def draws_go_on_alike() -> None:
    """Most features vary, yet have no allowed split, so that many more must be drawn."""
    random = Random(4)
    for seed in range(6):
        columns = [random.sample([0] * 11 + [1], 12) for _ in range(12)]
        columns += [[random.randrange(3) for _ in range(12)] for _ in range(3)]
        y = as_numbers(random.choices(range(9), k=12), "y", 12).exact()
        data = Dataset("random", as_table([*zip(*columns, strict=True)]), y)
        options: plain_trees.Options = {
            "criterion": "squared_error",
            "min_samples_leaf": 2,
            "max_features": 1,
            "seed": seed,
        }
        plain_trees.require_same(
            _grow(data, None, **options), plain_trees.grow(data, **options), data
        )


def _grow(
    data: Dataset,
    weights: list[Fraction] | None,
    criterion: Criterion = "gini",
    priors: Sequence[Number] | None = None,
    costs: Sequence[Sequence[Number]] | None = None,
    **limits: Unpack[plain_trees.Growth],
) -> Tree:
    """As the estimators do, since only they have a least share of the weight."""
    settings = Settings(criterion, **limits)
    problem = make_problem(data.X, data.y, settings, weights, priors=priors, costs=costs)
    return fit_problem(ClassificationTree if problem.classes else RegressionTree, problem)


def _table(random: Random, classes: bool) -> Dataset:
    """Columns of each kind, one of which mirrors another, and few targets, so that splits tie."""
    n_rows, gaps = random.randint(8, 16), random.choice([0, 0, 0.2])
    rows: list[list[object]] = []
    for _ in range(n_rows):
        x = random.randrange(9)
        cells = [
            0,
            x / 10,
            random.randrange(4),
            Fraction(-x, 3),
            random.randrange(4),
            random.random(),
        ]
        rows.append([None if random.random() < gaps else cell for cell in cells])
    X = as_table(rows, nominal=[2], ordinal={4: range(4)})
    y = [1, *random.choices(range(random.choice([2, 3, 6])), k=n_rows - 1)]
    target = as_labels(y, "y", n_rows) if classes else as_numbers(y, "y", n_rows).exact()
    return Dataset("random", X, target).take(np.arange(n_rows))


def _options(random: Random, criterion: Criterion) -> plain_trees.Options:
    options: plain_trees.Options = {"criterion": criterion, "max_depth": 3}
    options["min_samples_leaf"] = random.choice([1, 1, 2, 3])
    options["max_features"], options["seed"] = random.choice([None, 1, 2]), random.randrange(99)
    options["missing"] = random.choice(["surrogates", "best_side"])
    if criterion in ("squared_error", "gini") and options["missing"] == "surrogates":
        options["branches"] = random.choice([2, 3])
    return options
