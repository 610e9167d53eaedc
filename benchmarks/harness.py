"""Timing, memory and the table that every benchmark prints."""

import time
import tracemalloc
from collections.abc import Callable

Work = Callable[[], object]


def seconds(*works: Work, budget: float = 4.0, rounds: int = 3) -> list[float]:
    """The least time of each piece of work. They take turns, so that all meet the same noise."""
    best = [float("inf")] * len(works)
    deadline = time.perf_counter() + budget
    while rounds > 0 or time.perf_counter() < deadline:
        rounds -= 1
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def peak_bytes(work: Work) -> int:
    """The most memory that Python and NumPy hold at once for the work, beyond its input."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def header(*titles: str) -> None:
    """Start a Markdown table."""
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def against(ratio: float, bound: float | None) -> str:
    """A ratio, and whether it meets its bound."""
    if bound is None:
        return f"{ratio:.2f}×"
    return f"{ratio:.2f}× ({'at most' if ratio <= bound else 'MISSES'} {bound:g}×)"
