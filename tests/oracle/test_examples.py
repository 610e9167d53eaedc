"""The adapters in examples/, run for real. With EXACTFIT_REQUIRE_PEERS=1, none may be skipped."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reference.oracle import assert_passes, check, run

EXAMPLES = Path(__file__).parents[2] / "examples"
SLOW = 120  # seconds, for a start on a busy machine


def require(what, *probe):
    if not shutil.which(probe[0]) or subprocess.run(probe, cwd=EXAMPLES).returncode:
        end = pytest.fail if os.environ.get("EXACTFIT_REQUIRE_PEERS") else pytest.skip
        end(f"{what} is absent")


def test_the_first_adapter_fails_until_its_planted_fault_is_removed(tmp_path):
    first, mended = EXAMPLES / "first_adapter.py", tmp_path / "mended.py"
    mended.write_text(first.read_text().replace(" + 1e-9", ""))
    report = check([sys.executable, first], tiers=["ordinary"], timeout=SLOW, shrink=False)
    assert report.groups[0].judgement.verdict == "wrong"
    assert_passes(check([sys.executable, mended], timeout=SLOW))


def test_scikit_learn_passes_under_its_preset():
    command = [sys.executable, EXAMPLES / "sklearn_adapter.py"]
    report = check(command, conventions="sklearn", timeout=SLOW)
    assert_passes(report)
    assert report.judged > 200


def test_statsmodels_passes():
    report = check([sys.executable, EXAMPLES / "statsmodels_adapter.py"], timeout=SLOW)
    assert_passes(report)
    assert report.judged > 50


def test_r_passes_the_ordinary_tier():
    require("R with rpart and jsonlite", "Rscript", "-e", "library(rpart); library(jsonlite)")
    command = ["Rscript", EXAMPLES / "r_adapter.R"]
    report = check(command, tiers=["ordinary"], conventions="rpart", timeout=SLOW)
    assert_passes(report)
    assert report.judged > 150


def test_the_faults_of_ml_cart_are_found_and_shrunk(monkeypatch):
    probe = 'require("ml-cart"); require("ml-regression-multivariate-linear")'
    require("node with the packages of examples/package.json", "node", "-e", probe)
    monkeypatch.setattr(run, "SHRINK_SECONDS", SLOW)
    monkeypatch.setattr(run, "SHRINK_SECONDS_IN_ALL", SLOW)
    report = check(["node", EXAMPLES / "mljs_adapter.js"], tiers=["ordinary"], timeout=SLOW)
    found = {(g.request.model, g.judgement.verdict, g.judgement.kind): g for g in report.groups}
    assert ("linear", "unstable", "coefficients") in found
    assert len(found["regression_tree", "wrong", "early leaf"].request.X) == 2
    for kind in ("early leaf", "split"):
        group = found["classification_tree", "wrong", kind]
        assert len(group.request.X) <= 6 < len(group.results[0].case.request().X)
