"""`python -m benchmarks.everyday [--seed N] [WORD …]`. Words choose the jobs that contain one."""

import argparse
import warnings
from statistics import geometric_mean

import numpy as np

from benchmarks.everyday import command, estimators, library
from benchmarks.harness import header, row, seconds

JOBS = estimators.JOBS | library.JOBS | command.JOBS


def ratio(name, seed):
    """Time one job, and print its row. Its table depends on its name and the seed alone."""
    size, ours, theirs = JOBS[name](np.random.default_rng([seed, *name.encode()]))
    mine, peer = seconds(ours, theirs, budget=0, rounds=1)
    if mine < 2:  # the first round also paid for imports, which a short job would show
        mine, peer = seconds(ours, theirs, budget=0.3, rounds=2)
    row(name, size, f"{1000 * peer:,.1f} ms", f"{mine / peer:.2f}×")
    return mine / peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("words", nargs="*", default=[""])
    options = parser.parse_args()
    names = [name for name in JOBS if any(word in name for word in options.words)]
    if not names:
        parser.error(f"the jobs are: {'; '.join(JOBS)}")
    header("job", "shape", "the peer's time", "ours, over the peer's")
    with warnings.catch_warnings(action="ignore"):
        ratios = {name: ratio(name, options.seed) for name in names}
    print(f"\nGeometric mean of {len(ratios)} jobs: {geometric_mean(ratios.values()):.2f}×.")
    for title, name in (
        ("Best", min(ratios, key=ratios.get)),
        ("Worst", max(ratios, key=ratios.get)),
    ):
        print(f"{title}: {name}, {ratios[name]:.2f}×.")


main()
