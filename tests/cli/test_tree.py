import csv
import json
import random
from pathlib import Path

import pytest

STEPS = "x,y\n0,0\n1,0\n2,10\n3,12\n"
"""The squared error is 123 at the root, 2 after the cut at 1.5, and then 0."""

CLASSES = "x,y\n1,no\n2,no\n3,no\n4,yes\n"


def tree(exactfit, options="", text=STEPS, **files):
    return exactfit(f"tree a.csv --target y --json {options}", a=text, **files).json


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("iris", ""),
        ("kyphosis", ""),
        ("kyphosis_priors", "--priors {priors}"),
        ("mtcars", ""),
    ],
)
def test_rparts_tables_with_its_folds(exactfit, shared, name, options):
    known = json.loads((shared / f"data/rpart/{name}.json").read_text())
    header, *rows = csv.reader((shared / "data/rpart" / known["data"]).read_text().splitlines())
    rows = [
        [*rows[i], fold] for i, fold in zip(known["rows_used"], known["xval_folds"], strict=True)
    ]
    text = "".join(",".join(map(str, row)) + "\n" for row in [[*header, "fold"], *rows])
    if options:
        pairs = zip(known["classes"], known["parms"]["priors"], strict=True)
        options = options.format(priors=",".join(f"{c}={p}" for c, p in pairs))
        options += " --criterion entropy" * (known["parms"]["split"] == "information")
    ours = exactfit(
        f"tree a.csv --target {known['response']} --fold-column fold --json {options} "
        f"--min-samples-split 20 --min-samples-leaf 7 --columns {','.join(known['predictors'])}",
        a=text,
    ).json
    steps = {step["n_leaves"] - 1: step for step in ours["pruning_path"]}
    assert ours["features"] == known["predictors"]
    for row in known["cptable"]:
        assert steps[row["nsplit"]]["risk"] / steps[0]["risk"] == pytest.approx(row["rel_error"])
    for row in known["cptable"][:-1]:  # rpart's last row stops at its cp, and ours at 0
        assert steps[row["nsplit"]]["cv_risk"] / steps[0]["risk"] == pytest.approx(row["xerror"])


def test_by_default_noise_is_pruned_away_whatever_the_order_of_the_rows(exactfit):
    rng = random.Random(0)
    rows = [f"{x},{rng.random():.3f},{'ab'[(x > 49) ^ (x % 17 == 8)]}\n" for x in range(100)]
    ran = exactfit("tree a.csv --target y", a="x,noise,y\n" + "".join(rows))
    assert "A classification tree for y" in ran.out
    assert "x <= 49.5: a (50 rows, error 0.06) [leaf: pruned]" in ran.out
    assert all(part in ran.out for part in ("Cross-validated error: 0.0", "100.0%  x"))
    rng.shuffle(rows)
    assert exactfit("tree a.csv --target y", a="x,noise,y\n" + "".join(rows)).out == ran.out


@pytest.mark.parametrize(
    ("options", "n_leaves"),
    [
        ("--prune none", 3),
        ("--alpha 0.49", 3),
        ("--alpha 0.5", 2),
        ("--alpha 30.25", 1),
        ("--max-risk 0.5", 2),
        ("--validation b.csv", 2),
        ("--prune none --max-depth 1", 2),
        ("--prune none --min-samples-split 3", 2),
        ("--prune none --min-samples-leaf 2", 2),
        ("--prune none --allowed-variance 1", 2),
    ],
)
def test_ways_to_stop_and_to_prune(exactfit, options, n_leaves):
    assert tree(exactfit, options, b="Y;x\n12;2\n10;3\n0;0\n")["n_leaves"] == n_leaves


def test_three_branches(exactfit):
    assert tree(exactfit, "--prune none --branches 3")["nodes"][0]["thresholds"] == [1.5, 2.5]


def test_the_target_decides_the_task_unless_it_is_given(exactfit):
    assert tree(exactfit)["task"] == "regression"
    assert tree(exactfit, "--task classification")["classes"] == [0, 10, 12]
    assert tree(exactfit, text=CLASSES)["classes"] == ["no", "yes"]


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ("", "no"),
        ("--priors yes=2/3,no=1/3", "yes"),
        ("--costs yes:no=4", "yes"),
        ("--costs no:yes=4", "no"),
    ],
)
def test_priors_and_costs_choose_the_label(exactfit, options, label):
    assert tree(exactfit, f"--max-depth 0 {options}", CLASSES)["nodes"][0]["value"] == label


def test_weights_and_rows_with_no_target(exactfit):
    text = "x,y,w\n1,1,3\n,5,1\n3,,1\n"
    assert "line 4, column 'y'" in exactfit("tree a.csv --target y", a=text).refusal
    assert tree(exactfit, "--weights w --drop-missing", text)["nodes"][0]["value"] == 2


def test_an_ordinal_column_keeps_neighbours_together(exactfit):
    text = "g,y\n" + "low,1\nmid,0\nhigh,1\n" * 2
    assert tree(exactfit, "--prune none", text)["n_leaves"] == 2
    assert tree(exactfit, "--prune none --ordinal g=low,mid,high", text)["n_leaves"] == 3


@pytest.mark.parametrize("text", ["x,y\n1,2\n", "y\n1\n2\n", "x,y\n1,a\n2,a\n", "x,y\n,1\n,2\n"])
def test_next_to_no_data_gives_the_root(exactfit, text):
    assert tree(exactfit, text=text)["n_leaves"] == 1


def test_rules_and_the_path(exactfit):
    out = exactfit("tree a.csv --target y --alpha 1 --rules --path", a=STEPS).out
    assert "if x > 1.5 then 11" in out
    assert ["0.5", "2", "0.5", "chosen"] in [line.split() for line in out.splitlines()]


@pytest.mark.parametrize("pruning", ["", "--alpha 1"])
def test_pictures(exactfit, pruning):
    tree(exactfit, f"--plot t.svg --plot-pruning p.svg --dot t.dot {pruning}")
    assert all("<svg" in Path(name).read_text() for name in ("t.svg", "p.svg"))
    assert Path("t.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (STEPS, "--alpha 1 --prune min", "two ways to prune"),
        (STEPS, "--prune best", "--prune must be one of"),
        (STEPS, "--criterion gini", "--task classification"),
        (STEPS, "--task ranking", "--task must be one of"),
        (STEPS, "--fold-column y", "--fold-column"),
        (STEPS, "--alpha -1", "negative"),
        (STEPS, "--branches 99", "--branches"),
        (CLASSES, "--allowed-variance 1", "--task regression"),
        (CLASSES, "--task regression", "must hold numbers"),
        (CLASSES, "--priors no=1", "for each of 'no', 'yes'"),
        (CLASSES, "--priors no=1,yes=1/0", "a number such as"),
        (CLASSES, "--costs no:maybe=2", "classes among 'no', 'yes'"),
    ],
)
def test_bad_options(exactfit, text, options, cause):
    assert cause in exactfit(f"tree a.csv --target y {options}", a=text).refusal
