"""rpart's trees on real data, with each difference accounted for in exact arithmetic."""

import csv
import json
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from reference.exact.rational import rational
from reference.plain.options import criteria
from reference.plain.options.splits import FullSplit, best_split
from reference.tree import Tree, cross_validate
from reference.tree.candidates import plain_problem
from reference.tree.conditions import exact_key
from reference.tree.engine.growth import grow
from reference.tree.engine.split_table import NO_SPLITS
from reference.tree.engine.structure import Structure
from reference.tree.engine.weakest_links import risk_path, weakest_links
from reference.tree.fit import fit_problem
from tests.tree.problems import fit, problem_of

NAMES = ["airquality", "cu_summary", "fgl", "iris", "kyphosis", "kyphosis_loss"]
NAMES += ["kyphosis_priors", "mtcars", "stagec"]

TIES_THAT_ROUNDING_BROKE = {
    "kyphosis_loss": {5},
    "mtcars": {18, 38},
    "cu_summary": {154},
    "fgl": {9, 23, 33, 40, 141, 167, 262, 1029, 2057},
}
MISSED_SUBSETS = {"cu_summary": {12}}
DROPPED_SURROGATES = {"cu_summary": {36, 37, 38}, "stagec": {2, 102}}
NOT_WEAKEST_LINK = {"kyphosis_loss", "kyphosis_priors", "fgl", "airquality"}


def close(value):
    """rpart's figures carry its own rounding."""
    return pytest.approx(value, rel=1e-11, abs=1e-13)


@dataclass
class Golden:
    rpart: dict
    X: pd.DataFrame
    y: np.ndarray
    options: dict

    def fit(self, rows=slice(None), columns=None):
        return fit(self.X.iloc[rows][columns or list(self.X)], self.y[rows], **self.options)

    def rows_in(self, number):
        ends = np.array(self.rpart["training_node"])
        return np.array(
            [
                end >> max(0, end.bit_length() - number.bit_length()) == number
                for end in ends.tolist()
            ]
        )

    def sends_left(self, rule, rows):
        """True, False, or None where the rule has no answer."""
        values = self.X[rule["variable"]][rows]
        if "threshold" in rule:
            below = rule["left"] == "<"
            return [None if np.isnan(x) else (x < rule["threshold"]) == below for x in values]
        sides = dict.fromkeys(rule["left_levels"], True) | dict.fromkeys(
            rule["right_levels"], False
        )
        return [sides.get(x) for x in values]


def load(shared, name):
    folder = shared / "data" / "rpart"
    rpart = json.loads((folder / f"{name}.json").read_text())
    with (folder / rpart["data"]).open() as file:
        table = pd.DataFrame(csv.DictReader(file)).iloc[rpart["rows_used"]]
    X = pd.DataFrame(
        {
            column: [float(cell or "nan") for cell in table[column]]
            if about["kind"] == "quantitative"
            else pd.Categorical(
                [c or None for c in table[column]], about["levels"], about["kind"] == "ordinal"
            )
            for column, about in rpart["kinds"].items()
        }
    )
    y, control = table[rpart["response"]].tolist(), rpart["control"]
    options = {"min_samples_split": control["minsplit"], "min_samples_leaf": control["minbucket"]}
    options |= {"criterion": "variance", "surrogates": True}
    if (parms := rpart["parms"]) is None:
        return Golden(rpart, X, np.array([*map(float, y)]), options)
    options |= {"criterion": "gini", "priors": parms["priors"], "costs": parms["loss"]}
    return Golden(rpart, X, np.array([*map(rpart["classes"].index, y)]), options)


@pytest.mark.parametrize("name", NAMES)
def test_default_trees_and_importances(shared, name):
    golden = load(shared, name)
    rpart, tree, n = golden.rpart, golden.fit(), len(golden.y)
    tree = tree.prune(rpart["control"]["cp"] * float(tree.nodes[0].error))
    leaves = tree.apply(golden.X).tolist()
    pairs = set(zip(leaves, rpart["training_node"], strict=True))
    assert len(pairs) == tree.n_leaves == len(set(rpart["training_node"]))
    ours = {theirs: tree.nodes[leaf] for leaf, theirs in pairs}
    for theirs in reversed(rpart["nodes"]):
        node = ours[theirs["node"]]
        if node.index:
            ours[theirs["node"] // 2] = tree.nodes[node.parent]
        assert (node.n_rows, float(node.error * node.weight)) == (
            theirs["n"],
            close(theirs["risk"]),
        )
        if rpart["classes"]:
            assert rpart["classes"][node.value] == theirs["prediction"]
            assert node.probabilities == close(theirs["class_probabilities"])
        else:
            assert node.value == close(theirs["prediction"])
        if "split" in theirs:
            assert rpart["predictors"][node.feature] == theirs["split"]["variable"]
            assert node.levels or node.threshold == close(theirs["split"]["threshold"])
            assert [
                (rpart["predictors"][s.feature], float(s.adjusted)) for s in node.surrogates
            ] == [(s["variable"], close(s["adjusted"])) for s in theirs["surrogates"]]
    earned = tree.importance(surrogates=True, shares=False)
    assert {k: v * n for k, v in earned.items() if v} == close(rpart["variable_importance"])


def validated(golden):
    """Our table, root first and relative to the root's risk, as rpart gives it."""
    tree = golden.fit()
    root = float(tree.nodes[0].error)
    floor = golden.rpart["control"]["cp"] * root
    table = cross_validate(
        tree, golden.X, golden.y, folds=golden.rpart["xval_folds"], min_alpha=floor
    ).table
    return pd.DataFrame(table[::-1]) / [root, 1, root, root, root], root


@pytest.mark.parametrize("name", NAMES)
def test_default_complexity_tables(shared, name):
    golden = load(shared, name)
    ours, theirs = validated(golden)[0], pd.DataFrame(golden.rpart["cptable"])
    assert list(ours.n_leaves) == list(theirs.nsplit + 1)
    columns = {"alpha": "cp", "risk": "rel_error"}
    if name not in ("kyphosis_loss", "fgl", "stagec"):  # the next two tests take these
        columns |= {"cv_risk": "xerror", "cv_se": "xstd"}
    for our_column, their_column in columns.items():
        assert list(ours[our_column]) == close(list(theirs[their_column]))


def held_out_errors(golden, predictions):
    """Relative errors for each step, from `predictions(training rows, fold, α)`."""
    ours, root = validated(golden)
    alphas = [np.inf, *(root * np.sqrt(a * b) for a, b in pairwise(ours.alpha))]
    folds, errors = np.array(golden.rpart["xval_folds"]), np.zeros(len(alphas))
    for fold in range(1, 11):
        for step, predicted in enumerate(predictions(folds != fold, fold, alphas)):
            errors[step] += (predicted != golden.y[folds == fold]).sum()
    return list(errors / (root * len(folds)))


@pytest.mark.parametrize("name", ["fgl", "stagec"])
def test_cross_validated_errors_that_differ_by_a_convention_a_tie_and_a_slip(shared, name):
    golden = load(shared, name)

    def as_we_do(training, fold, alphas):
        tree = golden.fit(training)
        return [tree.prune(alpha).predict(golden.X[~training]) for alpha in alphas]

    def as_rpart_does(training, fold, alphas):
        tree, held_out = golden.fit(training), golden.X[~training]
        if name == "fgl":  # rpart sends a value that equals the threshold to the upper side
            held_out = np.nextafter(held_out, np.inf)
        elif fold == 10:  # rounding gives an exact tie to the later column
            other = golden.fit(training, ["ploidy", "age", "eet", "g2", "grade", "gleason"])
            assert tree.nodes[2].gain == other.nodes[2].gain
            tree = other
        elif fold == 1:  # rpart prunes at 3.5 errors a leaf a branch whose weakest link is at 4
            n = training.sum()
            assert [step.alpha * int(n) for step in tree.pruning_path(exact=True)] == [0, 1, 4, 7]
            alphas = [4 / n if 3.5 <= alpha * n < 4 else alpha for alpha in alphas]
        return [tree.prune(alpha).predict(held_out) for alpha in alphas]

    assert list(validated(golden)[0].cv_risk) == close(held_out_errors(golden, as_we_do))
    assert [r["xerror"] for r in golden.rpart["cptable"]] == close(
        held_out_errors(golden, as_rpart_does)
    )


def test_a_loss_matrix_is_applied_the_right_way_round(shared):
    golden = load(shared, "kyphosis_loss")
    assert golden.rpart["cptable"][0]["xerror"] == close(17 / 51)
    assert validated(golden)[0].cv_risk[0] == 51 / 51


@pytest.mark.parametrize("name", NAMES)
def test_deep_trees_differ_only_by_ties_and_known_slips(shared, name):
    golden = load(shared, f"{name}.deep")
    problem = problem_of(golden.X, golden.y, **golden.options)
    plain = plain_problem(problem)
    features = range(len(plain.features))
    ties, missed, dropped = set(), set(), set()
    for theirs in golden.rpart["nodes"]:
        inside = golden.rows_in(theirs["node"])
        rows = [row for row, kept in zip(plain.rows, inside, strict=True) if kept]
        if "split" not in theirs:
            assert_no_split_would_pay(golden, problem, inside, rows)
            continue
        left = golden.sends_left(theirs["split"], inside)
        sides = [[r for r, b in zip(rows, left, strict=True) if b == side] for side in (1, 0)]
        first, second = (criteria.sums_of(plain, side) for side in sides)
        their_gain = criteria.gain(plain, first + second, [first, second])
        best = best_split(plain, rows, features)
        assert their_gain <= best.gain
        answers = [best.split.branch(row.x[best.split.feature]) for row in rows]
        same_feature = golden.rpart["predictors"][best.split.feature] == theirs["split"]["variable"]
        if their_gain < best.gain:
            missed.add(theirs["node"])
        elif not same_feature or len(set(zip(answers, left, strict=True))) > len(set(left)):
            ties.add(theirs["node"])
        else:
            stand_ins = surrogates_of(problem, inside)
            kept = [split for split in stand_ins if not nearly_perfect(split, best.split, rows)]
            names = [golden.rpart["predictors"][split.feature] for split in kept]
            assert names == [s["variable"] for s in theirs["surrogates"]]
            if kept != stand_ins:
                dropped.add(theirs["node"])
    assert ties == TIES_THAT_ROUNDING_BROKE.get(name, set())
    assert missed == MISSED_SUBSETS.get(name, set())
    assert dropped == DROPPED_SURROGATES.get(name, set())


def surrogates_of(problem, inside):
    settings = replace(problem.settings, max_depth=1)
    stump = replace(problem, data=problem.data.take(inside), settings=settings)
    found = fit_problem(Tree, stump)._splits_of(0)[1:]
    return [FullSplit(one.feature, [*map(exact_key, one.keys)], one.branches) for one in found]


def nearly_perfect(surrogate, primary, rows):
    """rpart drops a nominal surrogate that disagrees with the primary on fewer than two rows."""
    answers = [{s.branch(row.x[s.feature]) for s in (surrogate, primary)} for row in rows]
    return len(surrogate.keys) == len(surrogate.branches) and answers.count({0, 1}) < 2


def assert_no_split_would_pay(golden, problem, inside, rows):
    """rpart drops a branch that lowers no risk, and makes no split of zero gain."""
    subproblem = replace(problem, data=problem.data.take(inside))
    if risk_path(grow(subproblem)).n_leaves[0] > 1:
        assert best_split(plain_problem(problem), rows, range(len(rows[0].x))).gain == 0


@pytest.mark.parametrize("name", NAMES)
def test_deep_complexity_tables_are_the_weakest_links_of_rparts_trees(shared, name):
    rpart = load(shared, f"{name}.deep").rpart
    nodes = sorted(rpart["nodes"], key=lambda node: node["node"])
    n_children = np.array([2 * ("split" in node) for node in nodes])
    structure = Structure(n_children, n_children * 0, n_children * 0, NO_SPLITS)
    # Rounded in the ninth place, the α tie again where rpart's own rounding parted them.
    risks = [rational(node["risk"] / nodes[0]["risk"]) for node in nodes]
    steps = weakest_links(structure, np.array(risks)).steps()
    ours = {round(step.alpha, 9): step.n_leaves - 1 for step in steps}
    theirs = {round(row["cp"], 9): row["nsplit"] for row in reversed(rpart["cptable"])}
    assert (ours == theirs) == (name not in NOT_WEAKEST_LINK)
