"""The command on a user's own table, and the ways in which it ends."""

import io
from random import Random

import pytest

from derivations import variance
from derivations.checks import trees
from derivations.checks.datasets import from_file
from derivations.command import verify
from derivations.proof import book
from derivations.proof.claims import decide, on_each
from reference import Tree
from reference.data.files import Reading
from reference.errors import InputError
from reference.formulas import impurity


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_text(text, encoding=encoding)
        return path

    return write


def outcomes(claims, path, target, names=None):
    data, _ = from_file(path, target, None, Reading())
    checks = [claim for claim in claims.values() if getattr(claim.test, "func", None) is on_each]
    verdicts = [decide(claim, [data]) for claim in checks if not names or claim.name in names]
    assert [(v.claim.name, v.failure) for v in verdicts if v.outcome == "fails"] == []
    return {v.claim.name: " ".join(v.notes) for v in verdicts if v.outcome == "holds"}


def test_mtcars(claims, shared):
    held = outcomes(claims, shared / "data/rpart/mtcars.csv", "mpg")
    assert held["least_squares.fit"] == "mtcars.csv: 32 rows, 10 columns"
    assert "32 rows, 10 columns; all " in held["variance.splits"]


def test_glass(claims, shared):
    held = outcomes(claims, shared / "data/rpart/fgl.csv", "type", ["gini.splits", "pruning.path"])
    assert "214 rows, 9 columns; all " in held["gini.splits"]
    assert "pruning.path" in held


AWKWARD = {
    "one row": "x,y\n1,2\n",
    "one class": "x,y\n1,a\n2,a\n",
    "a constant target": "x,y\n1,2\n2,2\n3,2\n",
    "a constant feature": "x,y\n0,1\n0,2\n0,4\n",
    "no slope": "x,y\n1,1\n2,0\n3,1\n",
    "no features": "y\n1\n2\n4\n",
    "no complete row": "x,z,y\n1,,2\n,3,4\n2,,5\n,1,\n,7,1\n",
    "a gap that only a held-out row has": "b,g,y\n,p,3\n1,q,0\n9,p,3\n",
    "a fit that is all but perfect": "x,y\n1,1e15\n2,2e15\n3,3e15\n4,4000000000000001\n",
    "subnormals": "x,y\n1e-320,1e-310\n2e-320,3e-310\n5e-320,2e-310\n7e-320,9e-310\n",
    "decimals that one float stands for": "x,z,y\n"
    + "".join(f"1.{k:020},{z},{k * k}\n" for k, z in enumerate(["1", "", "2", "3", "", "6"])),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_raises_no_false_alarm(claims, table, name):
    assert "pruning.path" in outcomes(claims, table(AWKWARD[name]), "y")


def test_a_spreadsheet_export_gives_the_clean_result(run, table):
    clean = "x,g,y\n1.5,é,2.5\n2.5,b,3\n4,b,7.25\n5,é,1\n"
    messy = "Sales\r\n\r\nx;g;Y\r\n1,5;é;2,5\r\n2,5;b;3\r\n4;b;7,25\r\n5;é;1\r\n"
    status, report, _ = run("least_norm", "--json", "--data", table(clean), "--target", "y")
    again = run("least_norm", "--json", "--data", table(messy, "utf-16"), "--target", "y")
    assert (status, report) == (0, again[1])
    assert "table.csv: 4 rows, 2 columns" in str(report["claims"])
    assert "UTF-16" in again[2]


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"x,y\n1,2\n2,3\n4,4\n")))
    status, out, _ = run("least-norm", "--data", "-", "--target", "y")
    assert status == 0
    assert "standard input: 3 rows, 1 column" in out


def test_a_check_that_does_not_apply_is_not_counted(run, table):
    path = table("x,y\n1,0\n2,1\n3,1\n")
    status, report, _ = run("costs", "--json", "--data", path, "--target", "y")
    assert (status, report["skipped"]) == (
        0,
        {"costs.splits": "it needs a target for classification"},
    )
    assert "costs.splits" not in [claim["name"] for claim in report["claims"]]
    status, out, _ = run("costs", "--data", path, "--target", "y", "--task", "classification")
    assert (status, "CHECKED     costs.splits" in out) == (0, True)


def test_a_large_table_is_sampled_and_says_so(table):
    random = Random(0)
    path = table("x,y\n" + "".join(f"{random.random()},{random.random()}\n" for _ in range(500)))
    data, _ = from_file(path, "y", None, Reading())
    checks = trees.NodeChecks(trees.fit("squared_error", data), data, variance.rule, [1] * 500)
    first, second = (checks.run(budget=2_000) for _ in range(2))
    assert first == second
    assert data.extent(data) == "500 rows, 1 column"
    assert " of 999 nodes, of up to " in first


def test_a_failure_prints_the_difference_and_writes_no_document(run, monkeypatch, tmp_path):
    monkeypatch.setattr(impurity.prior_factor, "__code__", (lambda a, b: a / b + 1).__code__)
    status, out, _ = run("costs", "--markdown", tmp_path / "pages.md")
    assert status == 1
    assert "FAILED      costs.library.prior_factor" in out
    assert "failed: the difference left is 1\n" in out
    assert not (tmp_path / "pages.md").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ginni"], "gini"),
        (["--only", "proofs"], "theorems"),
        (["--only", "ties", "--markdown", "pages.md"], "every claim"),
        (["--jobs", "0"], "at least 1"),
        (["--target", "y"], "need --data"),
        (["--data", "FILE"], "needs --target"),
        (["--data", "FILE", "--target", "w"], "'w'"),
        (["--data", "FILE", "--target", "y", "--task", "both"], "--task"),
        (["--data", "FILE", "--target", "empty"], "empty"),
        (["--data", "FILE", "--target", "y", "--markdown", "FILE"], "would replace an input"),
        (["--data", "absent.csv", "--target", "y"], "absent.csv"),
    ],
)
def test_bad_usage(run, table, arguments, message):
    path = table("x,empty,y\n1,,2\n2,,5\n")
    status, out, err = run(*(path if argument == "FILE" else argument for argument in arguments))
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


def test_a_table_past_the_librarys_limit_is_bad_input(run, table):
    rows = "".join(f"{row},class {row // 2}\n" for row in range(4000))
    status, _, err = run("twoing", "--data", table("x,y\n" + rows), "--target", "y")
    assert status == 2
    assert "2,000 classes, past the limit" in err


def broken(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize("error", [InputError("a sum is too large"), OSError("no"), KeyError(3)])
@pytest.mark.parametrize("own_table", [False, True])
def test_an_exception_in_the_library_fails_a_claim(run, table, monkeypatch, error, own_table):
    monkeypatch.setattr(Tree, "apply", broken(error))
    data = ["--data", table("x,y\n1,a\n2,b\n"), "--target", "y"] * own_table
    status, out, _ = run("costs", "--only", "checks", *data)
    assert status == 1
    assert f"{type(error).__name__}: {error}" in out


def test_an_exception_before_any_claim_is_a_failure_too(run, monkeypatch):
    monkeypatch.setattr(book, "import_module", broken(InputError("a fault")))
    status, out, _ = run("gini", "--only", "ties")
    assert (status, "FAILED      gini.runs" in out) == (1, True)
    monkeypatch.setattr(verify, "built_in", broken(InputError("a fault")))
    status, out, _ = run()
    assert (status, "FAILED      tables.runs" in out, "a fault" in out) == (1, True, True)


def test_only_the_data_checks_up_to_the_first_failure(run, monkeypatch):
    monkeypatch.setattr(Tree, "apply", broken(KeyError()))
    status, report, _ = run("gini", "entropy", "--only", "checks", "--fail-fast", "--json")
    assert (status, [claim["name"] for claim in report["claims"]]) == (1, ["gini.splits"])


def test_the_brief_report_shows_a_failure_in_full(run, monkeypatch):
    monkeypatch.setattr(verify, "TOPICS", ["costs"])
    monkeypatch.setattr(impurity.prior_factor, "__code__", (lambda a, b: a / b + 1).__code__)
    status, out, _ = run("--only", "ties")
    assert status == 1
    assert "failed: the difference left is 1\n" in out
    assert "costs.library.label_cost" not in out
    assert "costs.library.label_cost" in run("--only", "ties", "--full")[1]


def test_the_brief_report_on_a_table_says_what_was_checked(run, table, monkeypatch):
    monkeypatch.setattr(verify, "TOPICS", ["least_squares", "costs"])
    status, out, _ = run(
        "--only", "checks", "--data", table("x,y\n1,0\n2,1\n3,5\n"), "--target", "y"
    )
    assert status == 0
    assert "least_squares.fit: table.csv: 3 rows, 1 column" in out
    assert "costs.splits: skipped, as it needs a target for classification" in out
