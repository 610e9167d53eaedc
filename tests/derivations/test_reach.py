"""How much of the fitting code the checks run, and the parts of the engines' mutation command."""

import ast
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from derivations.proof import mutate_engines, statements
from derivations.proof.errors import require
from derivations.proof.page import Page

ROOT = Path(__file__).parents[2]

EXTRAS = "dask formulaic matplotlib pandas polars pyarrow python_calamine scipy sklearn z3"

TOY = '''
class Sums:
    def up_to(self, n):
        """A docstring is no statement."""
        total = 0
        while n > 0:
            total, n = total + n, n - 1
        return total

def unused(a):
    return -a
'''


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "toy_engine.py").write_text(TOY)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("toy_engine")
    del sys.modules["toy_engine"]


def test_the_checks_run_nine_statements_in_ten_without_any_extra():
    script = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({EXTRAS.split()}));"
        "runpy.run_module('derivations.proof.statements', run_name='__main__')"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == [*statements.PACKAGES]


def test_just_the_statements_that_run_are_seen(toy):
    method, code = toy.Sums().up_to, toy.Sums.up_to.__code__
    with statements.watching([toy]) as seen:
        assert method(0) == 0
    assert sorted(line for _, line in seen) == [5, 6, 8]
    assert [s.lineno for s in statements.in_functions(ast.parse(TOY))] == [5, 6, 7, 8, 11]
    assert toy.Sums.up_to.__code__ is code


@pytest.mark.skipif(sys.platform != "linux", reason="mutants need Linux's processes and limits")
def test_each_mutant_meets_its_fate(toy, monkeypatch):
    monkeypatch.setattr(mutate_engines, "_SPARE_SECONDS", 0.1)
    page = Page("toy", None)
    page.claim("checked", "sum", "", lambda: require(toy.Sums().up_to(3) == 6, "it is not 6"))
    checks = mutate_engines.reaches(page.claims, [toy], jobs=1)
    mutants = {str(m): m for seed in range(9) for m in mutate_engines.sample([toy], 9, seed)}
    found = mutate_engines.fates([*mutants.values()], checks, jobs=2)
    assert {ast.unparse(mutant.new): fate for mutant, fate in found} == {
        "n >= 0": "survived",
        "n <= 0": "caught",
        "total - n": "caught",
        "n + 1": "hung or crashed",
        "a": "not reached",
    }
    assert toy.Sums().up_to(3) == 6
