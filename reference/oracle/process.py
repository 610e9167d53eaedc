"""A subject that is another program, kept within bounds of time and memory."""

import contextlib
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence

import msgspec

from reference.errors import InputError
from reference.oracle.protocol import ONE_LINE, BadReply, Message, excerpt, parse

GRACE = 1.0
"""Seconds for a subject to end once its input is closed, or to reply after a stray line."""

MAX_LINE = 2**20
"""Bytes in a line of output. The largest right reply to a case has under 10,000."""

MAX_STRAY_LINES = 1000
"""More lines than this before one reply are a flood."""

_CHUNK = 2**16
_STDERR_KEPT = 400  # bytes: the last lines of a traceback
_POLL = 0.05  # seconds between looks at a silent subject, whose child may hold its pipes open


class _Child:
    """One run of the command, in a process group of its own. No call blocks past its deadline."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {shlex.join(command)}: {error.strerror}") from None
        pipes = (self.process.stdin, self.process.stdout, self.process.stderr)
        self.stdin, self.stdout, self.stderr = filter(None, pipes)
        self.output = bytearray()
        self.complaint = b""
        self.selector = selectors.DefaultSelector()
        os.set_blocking(self.stdin.fileno(), False)
        self.selector.register(self.stdout, selectors.EVENT_READ)
        self.selector.register(self.stderr, selectors.EVENT_READ)
        self.unsent = b""

    def send(self, line: bytes) -> None:
        if not self.unsent:
            self.selector.register(self.stdin, selectors.EVENT_WRITE)
        self.unsent += line

    def line(self, deadline: float) -> bytes | None:
        """The next line of output, or None if the process ends or the deadline passes first."""
        searched = 0
        while (end := self.output.find(b"\n", searched)) < 0:
            searched = len(self.output)
            if searched > MAX_LINE:
                break
            ended = self.process.poll() is not None
            if time.monotonic() > deadline or (not self._pump(0 if ended else _POLL) and ended):
                return None
        if not 0 <= end <= MAX_LINE:
            limit = f"{MAX_LINE // 2**20} MiB"
            raise BadReply("flood", f"the subject floods its output: a line is past {limit}")
        line = bytes(self.output[:end])
        del self.output[: end + 1]
        return line

    def close_input(self) -> None:
        if self.unsent:
            self.selector.unregister(self.stdin)
            self.unsent = b""
        self.stdin.close()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        for resource in (self.selector, self.stdin, self.stdout, self.stderr):
            resource.close()

    def _pump(self, wait: float) -> bool:
        """Move what the pipes can take or give, and say whether there was any."""
        ready = self.selector.select(wait)
        for key, _ in ready:
            if key.fileobj is self.stdin:
                try:
                    self.unsent = self.unsent[os.write(key.fd, self.unsent[:_CHUNK]) :]
                except BrokenPipeError:
                    self.unsent = b""
                if not self.unsent:
                    self.selector.unregister(self.stdin)
            elif not (data := os.read(key.fd, _CHUNK)):
                self.selector.unregister(key.fileobj)
            elif key.fileobj is self.stdout:
                self.output += data
            else:
                self.complaint = (self.complaint + data)[-_STDERR_KEPT:]
        return bool(ready)


class Process:
    """Sends requests to a command, which is started again whenever it has had to be stopped."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command = command
        self._timeout = timeout
        self._child: _Child | None = None

    def __call__(self, request: Message) -> Message:
        child = self._child = self._child or _Child(self._command)
        child.complaint = b""
        child.send(msgspec.json.encode(request) + b"\n")
        deadline = time.monotonic() + self._timeout
        stray: BadReply | None = None
        try:
            for _ in range(MAX_STRAY_LINES):
                if (line := child.line(deadline)) is None:
                    raise stray or self._silence(child)
                if not line.strip():
                    continue
                found = _reply_in(line, request["id"])
                if not isinstance(found, BadReply):
                    break
                stray = stray or found
                deadline = min(deadline, time.monotonic() + GRACE)
            else:
                raise BadReply("flood", f"the subject floods its output; {stray or 'it is blank'}")
        except BadReply:
            self.stop()
            raise
        if stray:
            raise stray  # The reply came after all, so the process is in step and can stay.
        return found

    def finish(self) -> None:
        """Close the subject's input, and give it a moment to end by itself."""
        if self._child:
            self._child.close_input()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.process.wait(GRACE)

    def stop(self) -> None:
        """End the subject and every process in its group."""
        if self._child:
            self._child.kill()
            self._child = None

    def _silence(self, child: _Child) -> BadReply:
        """Why no line came."""
        status = child.process.poll()
        complaint = child.complaint.decode(errors="replace").strip()
        said = f"; its standard error ends:\n{complaint}" if complaint else ""
        if status is not None:
            how = f"signal {-status}" if status < 0 else f"status {status}"
            wrote = f" after writing {excerpt(bytes(child.output))}" if child.output else ""
            return BadReply("crash", f"the subject exited with {how}{wrote}, without a reply{said}")
        late = f"the subject timed out: no reply in {self._timeout:g} s"
        if child.output:
            return BadReply("time-out", f"{late}; no newline ends {excerpt(bytes(child.output))}")
        child.close_input()
        if child.line(time.monotonic() + GRACE) is None:
            return BadReply("time-out", f"{late}, which --timeout can raise{said}")
        return BadReply(
            "time-out",
            f"{late}, but one came when its input was closed. Read a line at a time and flush"
            " after each reply; if it is only slow, raise --timeout",
        )


@contextlib.contextmanager
def running(command: Sequence[str], timeout: float) -> Iterator[Process]:
    """The command as a subject. However the block ends, no process of it is left."""
    if os.name != "posix":
        raise InputError("running a command needs Linux or macOS; use `cases` and `judge` here")
    process = Process(command, timeout)
    try:
        yield process
        process.finish()
    finally:
        process.stop()


def _reply_in(line: bytes, request_id: str) -> Message | BadReply:
    """The reply to this request, or what the line is instead."""
    try:
        message = parse(line)
    except BadReply as fault:
        if line.lstrip().startswith((b"{", b"[[")):
            return BadReply(fault.kind, f"{fault}; {ONE_LINE}")
        advice = "print debugging lines to standard error"
        return BadReply("stray output", f"the line {excerpt(line)} is not a JSON reply; {advice}")
    if message.get("id") != request_id:
        return BadReply("stray output", f"the line {excerpt(line)} lacks the id {request_id!r}")
    return message
