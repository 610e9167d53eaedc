"""The mutation command's parts. Its full run is `python -m tools.mutate`."""

import ast
import inspect
import shutil
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
import typer

from derivations.proof import book
from derivations.proof.claims import full_name
from derivations.proof.page import Page
from reference.formulas import pruning
from tools import mutate

ROOT = Path(__file__).parents[2]


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A module of formulas that is this test's own, so that no change to the library matters."""
    (tmp_path / "toy_formulas.py").write_text("def charge(a, b):\n    return 2 * (b - a)\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("toy_formulas")
    del sys.modules["toy_formulas"]


def changes(module):
    return {mutant.description.partition("→  ")[2]: mutant for mutant in mutate.mutants(module)}


def test_every_operator_and_constant_is_changed(toy):
    others = ["*", "/", "//", "%", "**", "@"]
    assert {*changes(toy)} == {
        *(f"2 {operator} (b - a)" for operator in ["+", "-", *others[1:]]),
        *(f"b {operator} a" for operator in ["+", *others]),
        *["-2", "0", "1", "3"],
    }


def test_a_mutant_reaches_every_importer_and_leaves_no_trace(toy):
    charge, source = toy.charge, Path(inspect.getfile(toy))
    before = source.read_bytes()
    with mutate.applied(changes(toy)["3"]):
        assert charge(1, 5) == 12
        assert source.read_bytes() == before
    assert charge(1, 5) == 8


def test_a_sample_of_mutants_is_killed(claims):
    sample = [m for m in mutate.mutants(pruning) if m.place == full_name(pruning.critical_alpha)]
    assert sample
    for mutant in sample:
        assert mutate.killer(mutant, [*claims.values()]).claim.level == "proved"


def test_survivors_are_reported(toy, monkeypatch, capsys):
    page = Page("weak", "A claim that 2·2 = 2 + 2 slips past.")
    page.refute("weak", "", "", lambda: toy.charge(0, 2) == 4)
    monkeypatch.setattr(book, "whole_book", lambda: [page])
    monkeypatch.setattr(mutate, "formula_modules", lambda: [toy])
    with pytest.raises(typer.Exit) as ending:
        mutate.mutate()
    out = capsys.readouterr().out
    assert ending.value.exit_code == 1
    assert "→  2 + (b - a)" in out
    assert "→  2 - (b - a)" not in out


def test_a_change_on_disk_makes_the_command_exit_1(tmp_path):
    for package in ("reference", "derivations"):
        shutil.copytree(ROOT / package, tmp_path / package)
    copy = tmp_path / "reference/formulas/least_squares.py"
    copy.write_bytes(copy.read_bytes() + b"\ndef residuals(X, Y, coef):\n    return Y + X @ coef\n")
    command = [sys.executable, "-m", "derivations", "least_squares"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"FAILED      least_squares.library.residuals" in done.stdout


ENGINE = """
class Sums:
    def up_to(self, n):
        total = 0
        while n > 0:
            total, n = total + n, n - 1
        return total
"""


@pytest.mark.skipif(sys.platform != "linux", reason="mutants need Linux's processes and limits")
def test_each_mutant_of_an_engine_meets_its_fate(tmp_path, monkeypatch):
    (tmp_path / "toy_engine.py").write_text(ENGINE)
    monkeypatch.syspath_prepend(tmp_path)
    tool, toy = import_module("tools.mutate_engines"), import_module("toy_engine")
    mutants = [*{str(m): m for seed in range(9) for m in tool.sample([toy], 9, seed)}.values()]
    tasks = [partial(tool.fate, m, [lambda: toy.Sums().up_to(3) != 6], 0.2) for m in mutants]
    assert {ast.unparse(mutants[index].new): fate for index, fate in tool.forked(tasks, 2)} == {
        "n >= 0": "survived",
        "n <= 0": "caught",
        "total - n": "caught",
        "n + 1": None,
    }
    assert toy.Sums().up_to(3) == 6


VACUOUS = """
from derivations.proof import Page, reals
page = Page("toy", None)
x, y = reals("x y")
square = page.define("", "s", (x + y) ** 2)
unused = page.define("", "u", x - y)
page.prove("expands", "", square, x**2 + 2 * x * y + y**2)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="mutants need Linux's processes")
def test_a_definition_that_no_claim_needs_survives(tmp_path, monkeypatch):
    (tmp_path / "toy_page.py").write_text(VACUOUS)
    monkeypatch.syspath_prepend(tmp_path)
    tool = import_module("tools.mutate_pages")
    monkeypatch.setitem(tool.MODULES, "toy", "toy_page")
    mutants = [*tool.mutants("toy", VACUOUS)]
    found = tool.forked([partial(tool.survives, mutant, []) for mutant in mutants], 1)
    assert {ast.unparse(mutants[index].new): survived for index, survived in found} == {
        "2 * (x + y) ** 2": False,
        "(x + y) * 2": False,
        "x - y": False,
        "2 * (x - y)": True,
        "x + y": True,
    }
