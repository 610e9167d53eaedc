"""Splits on other features that stand in where a split's own feature is missing."""

from dataclasses import replace

import numpy as np

from reference.exact.integers import IndexArray, Integers
from reference.plain.options.surrogates import MAX_SURROGATES, SURROGATE_SIDE
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable


def best_surrogates(layer: Layer, splits: SplitTable, branch: IndexArray) -> SplitTable:
    """Each node's surrogates, best first. `branch` is where the splits send `layer.rows`."""
    sample, nodes = layer.sample, layer.nodes
    weights = sample.row_weights.take(layer.rows)
    sent = np.array([weights * (branch == b) for b in range(branch.max() + 1)])
    totals = nodes.sum(sent)
    ranking = np.argsort(-totals, axis=0, kind="stable")  # each node's branches, heaviest first
    ranked = np.take_along_axis(sent, nodes.spread(ranking), axis=0)
    by_row = [layer.by_row(weight) for weight in ranked]
    counted = layer.by_row((sample.is_first_copy.take(layer.rows) & (branch >= 0)).astype(np.intp))

    found = []
    for nominal in (False, True):
        for features in layer.blocks(sample.values.nominal == nominal):
            if len((runs := runs_of(layer, features)).groups):
                sums = np.array([runs.sums(weight) for weight in by_row])
                found.append(_by_level(runs, sums) if nominal else _by_cut(runs, sums, counted))
    every = SplitTable.joined(found)
    own = np.full(len(nodes), -1)
    own[splits.node] = splits.feature
    beats_majority = every.agreement > totals.max(axis=0)[every.node]
    useful = np.flatnonzero(beats_majority & (every.feature != own[every.node]))
    useful = useful[
        np.lexsort((every.feature[useful], -every.agreement[useful], every.node[useful]))
    ]
    kept = every.take(useful[Segments.of_equal(every.node[useful]).offset < MAX_SURROGATES])
    return replace(kept, branch=ranking[kept.branch, kept.entries.spread(kept.node)])


def _by_cut(runs: Runs, sums: Integers, counted: IndexArray) -> SplitTable:
    """Each group's lowest best threshold, with each side sent where most of its weight went."""
    left, right = runs.groups.sides(sums)
    allowed = np.minimum(*runs.groups.sides(runs.sums(counted))) >= SURROGATE_SIDE
    agreement = (left.max(axis=0) + right.max(axis=0)) * allowed
    best = runs.groups.argmax(agreement)
    have = np.flatnonzero(agreement[best] > 0)
    cut = best[have]
    values, node, feature = runs.layer.sample.values, runs.node[have], runs.feature[have]
    return replace(
        SplitTable.between(values, node, feature, runs.row(cut), runs.row(cut + 1)),
        agreement=agreement[cut],
        branch=np.column_stack([left[:, cut].argmax(axis=0), right[:, cut].argmax(axis=0)]).ravel(),
    )


def _by_level(runs: Runs, sums: Integers) -> SplitTable:
    """Each level sent where most of its weight went."""
    agreement = sums.max(axis=0)
    seen = np.flatnonzero(agreement > 0)
    group = runs.groups.owner[seen]
    entries = Segments.of_equal(group)
    have = group[entries.starts]
    codes = runs.layer.sample.values.at(runs.row(seen), runs.feature[group])
    branches = sums[:, seen].argmax(axis=0)
    splits = SplitTable.by_level(runs.node[have], runs.feature[have], entries, codes, branches)
    return replace(splits, agreement=runs.groups.sum(agreement)[have])
