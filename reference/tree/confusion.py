"""How often each class is taken for each other."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reference.data.columns import Label
from reference.display.text import aligned, mean, shown
from reference.exact.integers import FloatArray, IndexArray, Integers, nearest_each


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix. Printing it gives a table.

    Attributes
    ----------
    classes : tuple
        The labels of its rows and of its columns.
    counts : array of float
        `counts[true, predicted]`: the number of rows or, if they have weights, their weight.
    """

    classes: tuple[Label, ...]
    counts: FloatArray

    def __repr__(self) -> str:
        labels = [*map(shown, self.classes)]
        rows = (
            [label, *map(mean, row)]
            for label, row in zip(labels, self.counts.tolist(), strict=True)
        )
        return "\n".join(aligned([["true \\ predicted", *labels], *rows], left=1))


def tallied(
    classes: tuple[Label, ...],
    outcomes: Iterable[tuple[IndexArray, IndexArray, Integers]],
    unit: int,
) -> Confusion:
    """From arrays of true classes, predicted classes, and weights over `unit`."""
    table = np.zeros((len(classes),) * 2, dtype=object)
    for true, predicted, weights in outcomes:
        np.add.at(table, (true, predicted), weights.astype(object))
    return Confusion(classes, nearest_each(table, unit))
