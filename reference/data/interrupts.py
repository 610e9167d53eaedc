"""What Ctrl-C does.

Python acts on a signal only between two of its own steps, and one call into FLINT can take minutes.
So a command leaves Ctrl-C to the system, which ends the process at once. It takes the signal back
only while there is something to tidy up, such as a file that is half written.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any


@contextmanager
def _handled(usual: Any, handler: Any) -> Iterator[None]:
    """Any other handler stays. So does that of process 1, which the system would never end."""
    with ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and os.getpid() != 1 and signal.getsignal(signal.SIGINT) is usual:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handler))
        yield


stopping_at_once = partial(_handled, signal.default_int_handler, signal.SIG_DFL)
"""Within this context, Ctrl-C ends the process wherever it is, and no `finally` runs."""

unwinding = partial(_handled, signal.SIG_DFL, signal.default_int_handler)
"""Within this context, Ctrl-C raises `KeyboardInterrupt` again."""
