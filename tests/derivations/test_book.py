"""The whole run, as a newcomer starts it, and the document that it writes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from derivations import TOPICS
from derivations.proof import (
    book,
    document,
)
from derivations.proof.claims import Verdict

ROOT = Path(__file__).parents[2]

REQUIRED = {
    "proved": """
        least_squares.loss_as_norm least_squares.loss_expanded least_squares.gradient
        least_squares.hessian least_squares.convex least_squares.normal_equations
        least_squares.solution_unique least_squares.global_minimum least_norm.shortest
        weights.normal_equations weights.blocks_add inference.unbiased inference.covariance
        inference.hat_idempotent inference.hat_trace inference.unbiased_variance
        inference.squares_add inference.gauss_markov sgd.is_gradient_step sgd.mean_step
        sgd.residual_factor sgd.safe_steps likelihood.logarithm likelihood.best_coefficients
        likelihood.best_variance likelihood.maximum impurity.ranking impurity.ranking_multiway
        variance.mean_is_best variance.gain variance.gain_in_sums gini.one_minus_squares gini.gain
        gini.gain_in_counts gini.indicator_variances twoing.bounds_every_grouping
        twoing.is_half_the_best twoing.two_classes entropy.gain entropy.in_counts
        costs.priors_are_weights costs.costs_are_weights subsets.count subsets.exchange
        pruning.leaves_add pruning.no_split_raises_risk pruning.critical_alpha
        pruning.induction_step likelihood.score likelihood.estimate sayings.twoing_seeks_halves
        subsets_hyperplane.gini_convex subsets_hyperplane.entropy_convex
        subsets_hyperplane.variance_convex subsets_hyperplane.poisson_convex
        subsets_hyperplane.hyperplane subsets_ordering.entropy_orders
    """,
    "enumerated": "subsets.prefix_regression subsets.prefix_two_classes",
    "refuted": """
        least_squares.strictly_convex sgd.partial_derivative sgd.converges
        variance.unweighted_children gini.splits_off_largest subsets.always_a_prefix
        pruning.raises_the_error sayings.twoing_more_balanced sayings.gini_bears_noise
    """,
}


def python(*arguments, folder):
    """Another hash seed than this process's, so that no set's order can reach the document."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONHASHSEED": "1", "PYTHONUTF8": "1"}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )


def whole_run(folder):
    done = python("-m", "derivations", "--json", "--markdown", "pages.md", folder=folder)
    report = json.loads(done.stdout)
    assert [(c["name"], c["failure"]) for c in report["claims"] if not c["holds"]] == []
    assert (done.returncode, done.stderr, report["skipped"]) == (0, "", {})
    return report["claims"], (folder / "pages.md").read_text(encoding="utf-8")


def test_the_whole_run(tmp_path):
    claims, written = whole_run(tmp_path)
    by_name = {claim["name"]: claim for claim in claims}
    assert len(by_name) == len(claims)
    for level, names in REQUIRED.items():
        assert {name: by_name[name]["level"] for name in names.split()} == dict.fromkeys(
            names.split(), level
        )

    def notes(name):
        return " ".join(by_name[name]["notes"])

    assert "Longley: 16 rows, 6 columns" in notes("least_squares.fit")
    assert "iris: 150 rows, 4 columns; all 17 nodes" in notes("gini.splits")
    assert written == document.markdown(book.whole_book())


def test_the_document_is_not_stale():
    kept = (ROOT / "docs" / "derivations.md").read_text(encoding="utf-8")
    fresh = document.markdown(book.whole_book())
    assert kept == fresh, "run: python -m derivations --markdown docs/derivations.md"


def test_every_core_topic_runs_alone():
    assert {path.stem for path in ROOT.glob("derivations/[a-z]*.py")} == {*TOPICS[:8]}
    for path in ROOT.glob("derivations/[a-z]*.py"):
        assert book.load(path.stem).name == path.stem
        assert path.read_text(encoding="utf-8").endswith("main(page)\n")


def test_a_script_runs_as_a_file(tmp_path):
    done = python(str(ROOT / "derivations" / "least_squares.py"), folder=tmp_path)
    assert done.returncode == 0
    assert "∇L:  2·Xᵀ(Xβ − Y) = 2·XᵀXβ − 2·XᵀY" in done.stdout
    assert "library: reference.formulas.least_squares.gradient" in done.stdout
    assert "Gini" not in done.stdout


TEXTBOOK = [
    "L(β) = ‖Xβ − Y‖²",
    "∇L = 0, so XᵀXβ = XᵀY",
    "β̂ = (XᵀX)⁻¹XᵀY",
    "βⱼ + α·rᵢ·xᵢⱼ",
    "σ̂² = RSS/n",
    "Δi = i(t) − Pₗ·iₗ − Pᵣ·iᵣ",
    "Δi = Pₗ·Pᵣ·(ȳₗ − ȳᵣ)²",
    "i(t) = 1 − Σₖ[pₖ²]",
    "Φ = Pₗ·Pᵣ·(Σₖ[|pₗₖ − pᵣₖ|])²/4",
    "α = (R(t) − R(Tₜ))/(M − 1)",
]


def test_a_page_whose_theorem_fails_shows_no_result(run, monkeypatch):
    def decide(claim, datasets):
        return Verdict(claim, "fails" if claim.name == "least_squares.gradient" else "holds")

    monkeypatch.setattr(book, "decide", decide)
    _, out, _ = run()
    assert [line for line in TEXTBOOK if line not in out] == TEXTBOOK[:3]


def test_the_default_report_is_a_textbooks_summary(run, claims, monkeypatch):
    """Every claim is taken to hold here, which the whole run above tests."""
    monkeypatch.setattr(book, "decide", lambda claim, datasets: Verdict(claim, "holds"))
    status, out, _ = run()
    lines = out.splitlines()
    assert (status, lines[-1]) == (0, f"All {len(claims)} claims hold.")
    assert len(lines) <= 110
    assert [*map(out.index, TEXTBOOK)] == sorted(map(out.index, TEXTBOOK))
    assert all(topic in out for topic in TOPICS)
    ties = sum(".library." in name for name in claims)
    assert f"Ties of the library's formulas to the theorems: {ties}." in lines


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux runs claims in several processes")
def test_a_process_that_dies_fails_the_run(tmp_path):
    script = """
import os
from derivations.command import main
from derivations.proof import Page
page = Page("page", None)
page.claim("enumerated", "dies", "", lambda: os._exit(0))
main(page, ["--jobs", "2"])
"""
    done = python("-c", script, folder=tmp_path)
    assert (done.returncode, "a process died" in done.stdout) == (1, True)
