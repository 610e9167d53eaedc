"""What Ctrl-C does.

Python acts on a signal only between two of its own steps, and one call into FLINT can take minutes.
So a command leaves Ctrl-C to the system, which ends the process at once. It takes the signal back
only while there is something to tidy up, such as a file that is half written.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from types import FrameType
from typing import TypeAlias

_Handler: TypeAlias = signal.Handlers | Callable[[int, FrameType | None], object]


def stopping_at_once() -> AbstractContextManager[None]:
    """Within this, Ctrl-C ends the process wherever it is, and no `finally` runs."""
    return _handled(signal.default_int_handler, signal.SIG_DFL)


def unwinding() -> AbstractContextManager[None]:
    """Within this, Ctrl-C raises `KeyboardInterrupt` again."""
    return _handled(signal.SIG_DFL, signal.default_int_handler)


@contextmanager
def _handled(usual: _Handler, handler: _Handler) -> Iterator[None]:
    """Any other handler stays. So does that of process 1, which the system would never end."""
    with ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and os.getpid() != 1 and signal.getsignal(signal.SIGINT) is usual:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handler))
        yield
