"""Each table of the topic `search` reaches its route: a fault planted there fails its claim."""

from dataclasses import replace

import numpy as np
import pytest

from derivations.proof.claims import decide
from reference.tree.engine import growth
from reference.tree.engine.search import choice, layer
from reference.tree.engine.search.ordered import cuts, scoring, ties


def no_error(first, *_):
    return np.zeros(len(first if isinstance(first, np.ndarray) else _[0]))


def counted_backwards(layer, bins, real=cuts.counted_runs):
    return replace(runs := real(layer, bins), rough=runs.rough[:, ::-1])


def never_sorted(layer, real=growth._sorted_if_quicker):
    """Stops counting when it should, but leaves the rows in any order."""
    result = real(layer)
    result.order[layer.counted & ~result.counted] = layer.rows
    return result


def gaps_stay_last(self, wanted):
    return self, np.zeros((len(self.order), len(self.nodes)), dtype=np.intp)


FAULTS = {
    "no slack": ("near_ties", layer, "gain_error", no_error),
    "no exact gains": ("near_ties", choice, "_first_greatest", lambda gains: 0),
    "all close gains tie": ("far_magnitudes", choice, "_first_greatest", lambda gains: 0),
    "the last of equals": ("exact_ties", choice, "_first_greatest", lambda gains: len(gains) - 1),
    "no slack for the sweep": ("many_classes", layer, "sweep_error", no_error),
    "a coarse sweep": ("many_classes", scoring, "term_unit", lambda rule: 2.0**118),
    "sums of other runs": ("few_values", cuts, "counted_runs", counted_backwards),
    "no order after counting": ("few_values", growth, "_sorted_if_quicker", never_sorted),
    "gaps never go left": ("gaps_and_levels", layer.Layer, "with_gaps_first", gaps_stay_last),
    "gains are far apart": ("near_ties", ties, "SEPARATION_MARGIN", 0),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_claim_fails(claims, monkeypatch, name):
    claim, *fault = FAULTS[name]
    monkeypatch.setattr(*fault)
    assert "node" in (decide(claims[f"search.{claim}"], ()).failure or "it holds")
