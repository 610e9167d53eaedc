"""The targets in each node, which the Poisson deviance needs beside their moments."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from reference.exact.integers import IndexArray, Integers
from reference.exact.logarithms import LogSum


@dataclass(frozen=True, eq=False)
class Targets:
    """Targets and weights, in the units of `NodeSums`. A node has those from start to stop."""

    values: Integers
    weights: Integers
    start: IndexArray
    stop: IndexArray

    def take(self, nodes: IndexArray) -> "Targets":
        return replace(self, start=self.start[nodes], stop=self.stop[nodes])

    def of(self, node: int) -> list[tuple[int, int]]:
        """A node's different positive targets in rising order, each with its whole weight."""
        mine = np.s_[self.start[node] : self.stop[node]]
        merged: Counter[int] = Counter()
        for y, weight in zip(self.values[mine].tolist(), self.weights[mine].tolist(), strict=True):
            merged[y] += weight
        return sorted((y, weight) for y, weight in merged.items() if y > 0)

    def logarithms(self, node: int) -> LogSum:
        """Σw·y·ln y over a node, with w and y the integers that are held here."""
        return LogSum({y: fmpq(y * weight) for y, weight in self.of(node) if y > 1}, natural=True)
