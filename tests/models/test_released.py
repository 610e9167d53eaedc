"""Linear fits that releases 0.1.0 and 0.2.0 saved, beside the figures that those releases gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from reference import InputError
from reference.models import load, save

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")

FOLDER = Path(__file__).parent / "released"
FIGURES = json.loads((FOLDER / "figures.json").read_text())
ROUNDED, RERANKED = ["celsius2", "total2"], "prices2"


def as_opened_and_saved_again(name, folder):
    save(fit := load(FOLDER / f"{name}.json"), folder / "again.json")
    return fit, load(folder / "again.json")


def variances(fit):
    return [None if np.isnan(entry) else entry for entry in fit.covariance().diagonal()]


@pytest.mark.parametrize("name", sorted(FIGURES.keys() - {*ROUNDED, RERANKED}))
def test_a_stored_fit_keeps_its_bits(name, tmp_path):
    old = FIGURES[name]
    for fit in as_opened_and_saved_again(name, tmp_path):
        assert fit.predict(old["rows"]).tolist() == old["predictions"]
        assert fit.rank == old["rank"]
        assert variances(fit) == old["errors"]


@pytest.mark.parametrize("name", ROUNDED)
def test_a_rounded_column_moves_the_figures_only_by_its_rounding(name, tmp_path):
    old = FIGURES[name]
    for fit in as_opened_and_saved_again(name, tmp_path):
        assert fit.rounded_terms
        assert fit.predict(old["rows"]) == pytest.approx(old["predictions"], rel=1e-9)
        expected = np.array(old["errors"], dtype=float)
        assert fit.covariance().diagonal() == pytest.approx(expected, rel=1e-8, nan_ok=True)


def test_robust_errors_of_another_rank_are_not_shown(tmp_path):
    for fit in as_opened_and_saved_again(RERANKED, tmp_path):
        assert (FIGURES[RERANKED]["rank"], fit.rank) == (2, 3)
        summary = fit.summary()
        assert np.isnan([summary.f, *(row.standard_error for row in summary.rows)]).all()
        assert "Fit the model again" in " ".join(summary.notes)
        with pytest.raises(InputError, match="another rank"):
            fit.intervals(FIGURES[RERANKED]["rows"])
