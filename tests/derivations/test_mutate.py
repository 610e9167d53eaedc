"""The mutation command's parts. Its full run is `python -m derivations.proof.mutate`."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from derivations.proof import book, mutate
from derivations.proof.page import Page
from reference.formulas import descent, likelihood, pruning

ROOT = Path(__file__).parents[2]


def changes(module, function):
    found = (m for m in mutate.mutants(module) if m.place.endswith(f".{function}"))
    return {mutant.description.partition("→  ")[2]: mutant for mutant in found}


def test_every_operator_and_constant_is_changed():
    others = ["*", "/", "//", "%", "**", "@"]
    assert {*changes(likelihood, "aic")} == {
        *(f"2 {operator} (parameters - maximum)" for operator in ["+", "-", *others[1:]]),
        *(f"parameters {operator} maximum" for operator in ["+", *others]),
        *["-2", "0", "1", "3"],
    }


def test_a_mutant_reaches_every_importer_and_leaves_no_trace():
    aic, source = likelihood.aic, Path(inspect.getfile(likelihood))
    before = source.read_bytes()
    with mutate.applied(changes(likelihood, "aic")["3"]):
        assert aic(1, 5) == 12
        assert source.read_bytes() == before
    assert aic(1, 5) == 8


def test_a_sample_of_mutants_is_killed(claims):
    for mutant in [*mutate.mutants(descent), *changes(pruning, "critical_alpha").values()]:
        assert mutate.killer(mutant, [*claims.values()]).claim.level == "proved"


def test_survivors_are_reported(monkeypatch, capsys):
    page = Page("weak", "A claim that 2·2 = 2 + 2 slips past.")
    page.refute("weak", "", "", lambda: likelihood.aic(0, 2) == 4)
    monkeypatch.setattr(book, "whole_book", lambda: [page])
    monkeypatch.setattr(mutate, "formula_modules", lambda: [likelihood])
    with pytest.raises(typer.Exit) as ending:
        mutate.mutate()
    out = capsys.readouterr().out
    assert ending.value.exit_code == 1
    assert "→  2 + (parameters - maximum)" in out
    assert "→  2 - (parameters - maximum)" not in out


def test_a_change_on_disk_makes_the_command_exit_1(tmp_path):
    for package in ("reference", "derivations"):
        shutil.copytree(ROOT / package, tmp_path / package)
    copy = tmp_path / "reference/formulas/least_squares.py"
    copy.write_bytes(copy.read_bytes().replace(b"Y - X @ coef", b"Y + X @ coef"))
    command = [sys.executable, "-m", "derivations", "least_squares"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"FAILED      least_squares.library.residuals" in done.stdout
