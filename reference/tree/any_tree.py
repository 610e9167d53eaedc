"""The pruning path of a tree that the library did not grow, such as one that the oracle judges."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from reference.exact.integers import IndexArray
from reference.tree.engine.split_table import NO_SPLITS
from reference.tree.engine.structure import Structure
from reference.tree.engine.weakest_links import weakest_links
from reference.tree.pruning import Path


def pruning_path(n_children: IndexArray, risks: Sequence[fmpq]) -> Path:
    """From each node's number of children and its risk as a leaf, layer by layer."""
    unused = np.zeros_like(n_children)
    return weakest_links(Structure(n_children, unused, unused, NO_SPLITS), np.array(risks))
