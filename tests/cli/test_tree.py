import csv
import json
import random
import sqlite3
from contextlib import closing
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
    rows = [f"{x / 2},{rng.random():.3f},{'ab'[(x > 49) ^ (x % 17 == 8)]}\n" for x in range(100)]
    ran = exactfit("tree a.csv --target y", a="x,noise,y\n" + "".join(rows))
    assert "A classification tree for y" in ran.out
    assert "x <= 24.75: a (50 rows, error 0.06) {a: 47, b: 3} [leaf: pruned]" in ran.out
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
        ("--n-leaves 2", 2),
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
        (CLASSES, "--criterion poisson", "--task regression"),
        (STEPS, "--criterion best", "--criterion must be one of"),
        (STEPS, "--max-features 1.5", "as a share"),
        (STEPS, "--best-side --surrogates", "choose one"),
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


def test_the_other_criteria_and_their_risks(exactfit):
    text = "x,y\n1,1\n2,2\n3,9\n"
    median = tree(exactfit, "--criterion absolute_error --max-depth 0", text)
    assert (median["nodes"][0]["value"], median["error"]) == (2, 8 / 3)
    out = exactfit("tree a.csv --target y --criterion poisson", a=text).out
    assert "(mean Poisson deviance)" in out
    assert "Cross-validated error" in out


def test_gaps_go_to_the_best_side(exactfit):
    text = "x,y\n1,a\n2,a\n,b\n,b\n"
    rules = tree(exactfit, "--best-side --prune none", text)["rules"]
    assert rules[1].startswith("if x is missing then b")


def test_the_seed_draws_the_features(exactfit):
    text, options = "a,b,y\n1,7,0\n5,9,1\n", "--prune none --max-features sqrt --seed"
    roots = {tree(exactfit, f"{options} {seed}", text)["nodes"][0]["feature"] for seed in range(6)}
    assert roots == {"a", "b"}


def test_a_tree_pruned_to_its_root_says_why(exactfit):
    text = "x,y\n" + "".join(f"{x * x},{'ab'[x % 2]}\n" for x in range(12))
    out = exactfit("tree a.csv --target y", a=text).out
    assert "Only the root is left, because no larger tree predicts held-out rows better" in out
    assert "--prune none" in out
    assert "Only the root" not in exactfit("tree a.csv --target y --max-depth 0", a=text).out


def test_a_numeric_target_of_two_values_names_the_task(exactfit):
    text = "x,y\n1,0\n5,1\n9,1\n"
    assert "--task classification" in exactfit("tree a.csv --target y", a=text).err
    assert "--task" not in exactfit("tree a.csv --target y --task regression", a=text).err
    assert "--task" not in exactfit("tree a.csv --target y", a=STEPS).err


def test_the_confusion_matrix_is_of_held_out_rows_where_there_are_some(exactfit):
    def confusion(options, **files):
        found = tree(exactfit, options, CLASSES, **files)["confusion"]
        return found["rows"], found["counts"]

    assert confusion("--prune none") == ("training", [[3, 0], [0, 1]])
    assert confusion("") == ("held-out", [[3, 0], [1, 0]])
    new = "x,y\n9,yes\n9,yes\n9,no\n"
    assert confusion("--validation b.csv", b=new) == ("validation", [[0, 1], [0, 2]])
    assert tree(exactfit)["confusion"] is None
    assert (
        "Confusion matrix of the held-out rows" in exactfit("tree a.csv --target y", a=CLASSES).out
    )


def test_the_sql_scores_the_files_own_rows(exactfit):
    rows = [(0.1, "it's"), (0.10000000000000002, "b"), (0.30000000000000004, "c"), (0.3, "d")]
    text = "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows)
    tree(exactfit, "--prune none --task classification --sql tree.sql", text)
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT {Path('tree.sql').read_text()} FROM (SELECT ? AS x)"
        assert [(x, *database.execute(query, [x]).fetchone()) for x, _ in rows] == rows
