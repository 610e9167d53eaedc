"""The sizes at which the engine turns from one way of searching to another.

They decide only how long a fit takes: every route grows the same tree.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Routes:
    """The defaults are the quickest that were measured. `TreeProblem.routes` takes others."""

    block_cells: int = 32_768
    """Features are searched together until their rows number this many, to spare NumPy calls."""
    long_run: int = 8
    """Where runs of equal values are this long, each is added up before any cut is scored."""
    run_cells: int = 8_000
    """With fewer cells than this in a layer, finding runs costs more NumPy calls than it saves."""
    few_classes: int = 4
    """Up to here each class has its own array of sums, or three times as far for Gini at equal
    weights. More classes go through `class_sweep`."""
    counted_values: int = 32
    """The most values of a feature that is counted by node and value, and not kept in order."""
    counted_cells: int = 20_000
    """With fewer cells than this, counting costs more NumPy calls than it saves."""
    rare_share: float = 1 / 8
    """A feature is counted, however many values it has, if all but one have this share of rows."""
    drawn_share: float = 0.4
    """Where nodes draw no more than this share of the features, each sorts only those."""
    forest_cells: int = 2**21
    """The trees of cross-validation are grown together until they have so many cells."""
    few_groupings: int = 600
    """Up to here it is quicker to score every grouping than to search among them."""
    some_groupings: int = 20_000
    """Up to here it is quicker to score every subset than to search by cutting planes in two
    dimensions. With more classes that holds for 32 times as many."""
    few_parts: int = 12
    """Under Gini, more levels than this are first gathered into parts by `directions`."""
    many_ties: int = 32
    """Past this many leading groupings of one feature in a node, the repeats are dropped. Past 16
    times as many, the exact search chooses among them."""
    many_stops: int = 16
    """Past this many leading ends of one interval, they are looked at on a finer scale."""
    median_levels: int = 12
    """Under the absolute error, the most levels whose subsets are all tried."""


FORCED_CUTS = {
    "default": Routes(),
    "runs and the class sweep": Routes(block_cells=10, long_run=0, run_cells=0, few_classes=0),
    "rows": Routes(long_run=2**20),
    "rows beside runs": Routes(run_cells=0),
    "counting": Routes(block_cells=5, counted_values=6, counted_cells=1, rare_share=0),
    "rare values": Routes(counted_values=2, counted_cells=1, rare_share=0.7),
    "sorting the drawn features": Routes(drawn_share=1),
}
FORCED = FORCED_CUTS | {
    "searches among levels": Routes(
        few_groupings=0, some_groupings=0, many_stops=1, median_levels=0
    ),
    "directions": Routes(few_groupings=0, some_groupings=0, few_parts=3),
    "ties among levels": Routes(many_ties=0),
    "cutting planes": Routes(few_groupings=0, some_groupings=0, many_ties=0),
}
"""Settings under which tables of a few rows take the routes of large ones, to be checked."""
