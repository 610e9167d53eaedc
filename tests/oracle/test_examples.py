"""The adapters in examples/, run for real. With EXACTFIT_REQUIRE_PEERS=1, none may be skipped."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn

from reference.oracle import assert_passes, check
from reference.oracle.protocol import FIGURES
from tests.oracle.statisticians import statistician
from tests.oracle.subjects import FAULTY, SOUND, reply_of

EXAMPLES = Path(__file__).parents[2] / "examples"
SLOW = 120  # seconds, for a start on a busy machine


def require(what, *probe):
    if (
        not shutil.which(probe[0])
        or subprocess.run(probe, cwd=EXAMPLES, stdout=subprocess.DEVNULL).returncode
    ):
        end = pytest.fail if os.environ.get("EXACTFIT_REQUIRE_PEERS") else pytest.skip
        end(f"{what} is absent")


def figures(report):
    return {name for result in report.results for name in result.judgement.figures}


@pytest.mark.usefixtures("unhurried")
def test_the_first_adapter_fails_until_its_planted_fault_is_removed(tmp_path):
    first, mended = EXAMPLES / "first_adapter.py", tmp_path / "mended.py"
    mended.write_text(first.read_text().replace(" + 1e-9", ""))
    report = check([sys.executable, first], tiers=["ordinary"], timeout=SLOW)
    assert [group.judgement.verdict for group in report.groups] == ["wrong", "unstable"]
    assert_passes(check([sys.executable, mended], tiers=["ordinary"], timeout=SLOW))


def test_scikit_learn_passes_under_its_preset():
    if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8):
        pytest.skip("its trees mishandle missing values: see the findings")
    command = [sys.executable, EXAMPLES / "sklearn_adapter.py"]
    report = check(command, conventions="sklearn", timeout=SLOW)
    assert_passes(report)
    assert report.judged > 200


def test_statsmodels_passes():
    command = [sys.executable, EXAMPLES / "statsmodels_adapter.py"]
    report = check(command, tiers=["ordinary", "hard"], timeout=SLOW)
    assert_passes(report)
    assert report.judged > 70
    assert figures(report) == {*FIGURES} - {"residual_sd"}


def test_gsl_passes(tmp_path):
    headers = ("-include", "gsl/gsl_multifit.h", "-include", "nlohmann/json.hpp")
    require("g++ with GSL and nlohmann's JSON", "g++", "-E", "-xc++", *headers, os.devnull)
    program = tmp_path / "gsl_adapter"
    build = [
        "g++",
        "-std=c++17",
        EXAMPLES / "gsl_adapter.cpp",
        "-lgsl",
        "-lgslcblas",
        "-o",
        program,
    ]
    subprocess.run(build, check=True)
    assert_passes(check([program], tiers=["ordinary"], min_judged=35, timeout=SLOW))


def test_commons_math_passes():
    java = ["java", "-cp", "/usr/share/java/commons-math3.jar:/usr/share/java/gson.jar"]
    classes = ("com.google.gson.Gson", "org.apache.commons.math3.util.Pair")
    for name in classes:
        require("a JDK with Commons Math and Gson", "javap", *java[1:], name)
    command = [*java, EXAMPLES / "CommonsMathAdapter.java"]
    assert_passes(check(command, tiers=["ordinary"], min_judged=30, timeout=SLOW))


def test_the_comparator_needs_only_the_export(exactfit):
    require("node", "node", "--version")
    models = "linear,sgd,regression_tree,cost_classification_tree"
    Path("cases").write_text(text := exactfit("cases", "--tier", "ordinary", "--model", models)[1])
    cases, shown = [*map(json.loads, text.splitlines())], []

    def compared(subject, count=None):
        replies = ({"id": c["id"], **json.loads(reply_of(subject, c))} for c in cases[:count])
        Path("answers").write_text("\n".join(map(json.dumps, replies)))
        command = ["node", EXAMPLES / "compare.js", "cases", "answers"]
        done = subprocess.run(command, capture_output=True, text=True)
        shown.append(done.stdout)
        return done.returncode, done.stdout.splitlines()[-1][:6]

    for name in ("statistics by QR", "sgd", "random tie, upper value, <"):
        assert compared(SOUND[name]) == (0, "PASSED")
    for name in ("linear: hidden ridge of 1e-12", "tree: skips the last cut"):
        assert compared(FAULTY[name]) == (1, "FAILED")
    spoilt = {
        "probabilities": lambda rows: [[0.97 * p + 0.01 for p in row] for row in rows],
        "importances": lambda values: values[::-1],
        "iterates": lambda iterates: [iterates[-1]] * len(iterates),
        "rss": lambda value: math.inf,
    }
    assert compared(lambda case: case["expected"] | {"std_errors": [1]}) == (0, "PASSED")
    assert "std_errors×" in shown[-1].partition("Left out")[2]
    for name, spoil in spoilt.items():

        def subject(case, name=name, spoil=spoil):
            return {k: spoil(v) if k == name else v for k, v in case["expected"].items()}

        assert compared(subject) == (1, "FAILED")
        assert f": {name}[" in shown[-1]
    assert compared(statistician(fault="no covariances")) == (1, "FAILED")
    assert compared(SOUND["householder"], -1) == (1, "FAILED")
    assert compared(lambda request: {"unsupported": True}) == (1, "FAILED")


def test_r_passes_the_ordinary_tier():
    require(
        "R with rpart, sandwich and jsonlite",
        "Rscript",
        "-e",
        "library(rpart); library(sandwich); library(jsonlite)",
    )
    command = ["Rscript", EXAMPLES / "r_adapter.R"]
    report = check(command, tiers=["ordinary"], conventions="rpart", min_judged=220, timeout=SLOW)
    assert_passes(report)
    assert figures(report) == {*FIGURES, "probabilities"} - {"f_p_value"}


def test_pyfixest_passes_under_its_preset():
    pytest.importorskip("pyfixest")
    command = [sys.executable, EXAMPLES / "pyfixest_adapter.py"]
    options = {"tiers": ["ordinary"], "allow_unstable": True, "min_judged": 45, "timeout": SLOW}
    assert_passes(check(command, conventions="pyfixest", **options))


def booster(name, **options):
    require(name, sys.executable, "-c", f"import importlib.util as u; assert u.find_spec({name!r})")
    command = [sys.executable, EXAMPLES / "boosters_adapter.py", name]
    options |= {"tiers": ["ordinary", "hard"], "models": ["regression_tree"]}
    return check(command, conventions=name, timeout=SLOW, shrink=False, **options)


def test_xgboost_passes_under_its_preset():
    assert_passes(booster("xgboost", min_judged=60))


def test_lightgbm_passes_under_its_preset_but_for_its_fault():
    """docs/oracle-findings.md describes the fault."""
    report = booster("lightgbm")
    assert report.judged > 60
    assert {result.case.id for result in report.having("failed")} <= {
        "regression_tree/whole-targets/0"
    }


@pytest.mark.usefixtures("unhurried")
def test_the_faults_of_ml_cart_are_found_and_shrunk():
    probe = 'require("ml-cart"); require("ml-regression-multivariate-linear")'
    require("node with the packages of examples/package.json", "node", "-e", probe)
    report = check(["node", EXAMPLES / "mljs_adapter.js"], tiers=["ordinary"], timeout=SLOW)
    found = {(g.request.model, g.judgement.verdict, g.judgement.kind): g for g in report.groups}
    assert ("linear", "unstable", "coefficients") in found
    assert len(found["regression_tree", "wrong", "early leaf"].request.X) == 2
    for kind in ("early leaf", "split"):
        group = found["classification_tree", "wrong", kind]
        assert len(group.request.X) <= 6 < len(group.results[0].case.request().X)
