"""The trees that are fitted to check a criterion: plain, weighted, multiway, and under costs."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random

from derivations.checks.datasets import Dataset, Task, fractions, seeded_weights
from derivations.checks.enumeration import Sums
from derivations.checks.nodes import Audit
from derivations.checks.rules import Criterion, Rule, class_sums
from derivations.proof.errors import Inapplicable, require_equal
from derivations.proof.evaluate import Formula
from derivations.proof.page import Page
from reference.data.columns import Levels
from reference.tree import Tree, candidate_splits, fit_classification_tree, fit_regression_tree

_ROWS, _COLUMNS, _LEVELS = 40, 5, 8
"""The plain tree takes a whole table. The others take this much, which enumerates at once."""

_MULTIWAY_ROWS = {3: 18, 4: 12}
"""For each number of branches. The candidates grow as a power of the rows."""


@dataclass(frozen=True)
class Weighing:
    """The formulas for priors and costs, with their arguments."""

    prior_factor: Formula  # the priors, the classes' weights, a class
    splitting_factor: Formula  # K, a prior factor, the costs, a class
    label_cost: Formula  # K, a node's class weights, the costs, a label


def check(page: Page, rule: Rule) -> None:
    """Add to a page the claims that fitted trees follow its criterion."""
    on: list[Task] = ["regression" if rule.criterion == "variance" else "classification"]
    routine = fit_regression_tree if rule.criterion == "variance" else fit_classification_tree
    page.check(
        "splits",
        "At each node of a full tree, the value, impurity and gain are the derived ones, and no "
        "candidate split, found by plain enumeration, has a larger gain. An impure leaf has none.",
        partial(_plain, rule),
        routine,
        on=on,
    )
    statement = "So it is with weights and at least 3 rows a leaf."
    page.check("splits_weighted", statement, partial(_weighted, rule), routine, on=on)
    if rule.criterion != "twoing":
        statement = "The same holds with up to 3 branches, and with up to 4."
        page.check("splits_multiway", statement, partial(_multiway, rule), routine, on=on)
    statement = "The public listing of a table's splits has the derived gains, and no others."
    page.check("candidates", statement, partial(_listing, rule), candidate_splits, on=on)


def fit(criterion: Criterion, data: Dataset, **options: object) -> Tree:
    routine: Callable[..., Tree] = fit_regression_tree
    if criterion != "variance":
        routine = partial(fit_classification_tree, criterion=criterion)
    return routine(data.X, data.y, **options)


def small(data: Dataset, n_rows: int = _ROWS) -> Dataset:
    """A seeded sample of the rows, with the first few columns that have few levels."""
    sample = data.sample(n_rows)
    sizes = [len(c.levels) if isinstance(c, Levels) else 0 for c in sample.X.columns]
    return sample.select([index for index, size in enumerate(sizes) if size <= _LEVELS][:_COLUMNS])


def with_costs(rule: Rule, derived: Weighing, whole: Dataset) -> str:
    data, random = small(whole), Random(0)
    labels = [*map(int, fractions(data.y))]
    K = len({*labels})
    if K == 1:
        raise Inapplicable("there is one class")
    priors = [Fraction(random.randint(1, 9), 10) for _ in range(K)]
    costs = [[random.randint(1, 5) * (true != label) for label in range(K)] for true in range(K)]
    by_prior = [derived.prior_factor(priors, class_sums(labels, K)[1:], k) for k in range(K)]
    factors = [derived.splitting_factor(K, by_prior[k], costs, k) for k in range(K)]

    def cheapest(counts: Sums) -> int:
        weighed = [factor * count for factor, count in zip(by_prior, counts, strict=True)]
        return min(range(K), key=lambda label: derived.label_cost(K, weighed, costs, label))

    tree = fit_classification_tree(data.X, data.y, priors=priors, costs=costs)
    note = Audit(tree, data, rule, factors=factors, label=cheapest).run()
    return f"{data.extent(whole)}; {note}"


def _plain(rule: Rule, data: Dataset) -> str:
    return f"{data.extent(data)}; {Audit(fit(rule.criterion, data), data, rule).run()}"


def _weighted(rule: Rule, whole: Dataset) -> str:
    data = small(whole)
    weights = seeded_weights(len(data))
    tree = fit(rule.criterion, data, weights=weights, min_samples_leaf=3)
    note = Audit(tree, data, rule, weights, min_samples_leaf=3).run()
    return f"{data.extent(whole)}; {note}"


def _listing(rule: Rule, whole: Dataset) -> str:
    data = small(whole)
    derived = Audit(fit(rule.criterion, data, max_depth=1), data, rule).gains(0)
    if not derived:
        raise Inapplicable("the rows cannot be split")
    listed = [split.gain for split in candidate_splits(data.X, data.y, criterion=rule.criterion)]
    require_equal("the list of gains", sorted(listed), sorted(derived))
    return f"{data.extent(whole)}; {len(derived)} candidates"


def _multiway(rule: Rule, whole: Dataset) -> str:
    notes = []
    for branches, n_rows in _MULTIWAY_ROWS.items():
        data = small(whole, n_rows)
        tree = fit(rule.criterion, data, branches=branches)
        notes.append(f"{data.extent(whole)}; {Audit(tree, data, rule, branches=branches).run()}")
    return "\n  ".join(notes)
