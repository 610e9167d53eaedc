"""Tasks that each run in a forked process, which they may change or crash. It needs Linux."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkProcess
from typing import TypeVar

T = TypeVar("T")


def forked(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[tuple[int, T | None]]:
    """Each task's index and result as it ends, or None if its process died."""
    context, waiting = multiprocessing.get_context("fork"), [*enumerate(tasks)][::-1]
    running: dict[Connection, tuple[int, ForkProcess]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            (index, task), (reader, writer) = waiting.pop(), context.Pipe(duplex=False)
            process = context.Process(target=lambda: writer.send(task()), daemon=True)  # noqa: B023
            process.start()
            writer.close()
            running[reader] = index, process
        ready = wait(running)
        for reader in [reader for reader in running if reader in ready]:
            index, process = running.pop(reader)
            try:
                result = reader.recv()
            except EOFError:
                result = None
            reader.close()
            process.join()
            yield index, result
