"""Timing, memory and the table that every benchmark prints."""

import resource
import sys
import time
import tracemalloc
from collections.abc import Callable

Work = Callable[[], object]


def processor_time() -> float:
    """The processor's time for this process, and for the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def forget() -> None:
    """Empty the library's caches, such as that of parsed formulas, so that no repeat gains."""
    for name, module in [*sys.modules.items()]:
        for value in vars(module).values() if name.startswith("reference.") else ():
            if hasattr(value, "cache_clear"):
                value.cache_clear()


def seconds(*works: Work, budget: float = 4.0, rounds: int = 3) -> list[float]:
    """The least processor time of each piece of work. They take turns, to meet the same noise."""
    best = [float("inf")] * len(works)
    deadline = time.perf_counter() + budget
    while rounds > 0 or time.perf_counter() < deadline:
        rounds -= 1
        for index, work in enumerate(works):
            forget()
            start = processor_time()
            work()
            best[index] = min(best[index], processor_time() - start)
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
