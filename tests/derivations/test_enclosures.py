"""A radius that is too small, or far too large, fails the check of the arithmetic."""

import pytest

from derivations.proof.claims import decide
from reference.exact import digit_matrix, double_word, refinement

FAULTS = {
    "a double word's radius shrinks": (double_word, "GROWTH", 0.9),
    "a double word's radius swells": (double_word, "GROWTH", 99.0),
    "a product in fixed point loses nothing": (digit_matrix, "skipped", lambda pairs: -3),
    "a refined ball has no radius": (refinement, "ERROR_FACTOR", 1e-9),
}


@pytest.mark.parametrize(("module", "name", "fault"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_radius_is_caught(claims, monkeypatch, module, name, fault):
    monkeypatch.setattr(module, name, fault)
    assert "the engine gives" in decide(claims["engines.arithmetic"], ()).failure
