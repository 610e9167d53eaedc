"""A subject that is another program, kept within bounds of time and memory."""

import asyncio
import contextlib
import os
import shlex
import signal
import threading
from collections.abc import Iterator, Sequence
from typing import cast

import msgspec

from reference.errors import InputError
from reference.oracle.protocol import ONE_LINE, BadReply, Message, Subject, excerpt, parse

GRACE = 1.0
"""Seconds for a subject to end once its input is closed, or to reply after a stray line."""

MAX_LINE = 2**24
"""Bytes in a line of output. A right reply to a drawn case may have a million or two."""

MAX_STRAY_LINES = 1000
"""More lines than this before one reply are a flood."""

_STDERR_KEPT = 400  # bytes: the last lines of a traceback


class _Child(asyncio.SubprocessProtocol):
    """One run of the command, in a process group of its own."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.process = cast("asyncio.SubprocessTransport", transport)
        self.input = cast("asyncio.WriteTransport", self.process.get_pipe_transport(0))
        self.output, self.complaint = asyncio.StreamReader(MAX_LINE), b""
        self.output.set_transport(cast("asyncio.Transport", self.process.get_pipe_transport(1)))
        self.exited = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 1:
            self.output.feed_data(data)
        else:
            self.complaint = (self.complaint + data)[-_STDERR_KEPT:]

    def process_exited(self) -> None:
        self.kill()  # A process that it started may hold the pipes open.
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.output.feed_eof()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.get_pid(), signal.SIGKILL)

    async def stop(self, grace: float = 0.0) -> None:
        """End the whole group, after some seconds for the command to end by itself."""
        self.input.close()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.exited.wait(), grace)
        self.kill()
        await self.exited.wait()
        self.process.close()

    async def reply(self, request: Message, seconds: float) -> Message | BadReply:
        """The reply to a request, or the stray line that came before it, or why there is none.

        The command is stopped if it is left out of step, so that it must be started again.
        """
        self.complaint = b""
        self.input.write(msgspec.json.encode(request) + b"\n")
        stray = None
        try:
            async with asyncio.timeout(seconds) as clock:
                for _ in range(MAX_STRAY_LINES):
                    if not (line := await self.output.readuntil()).strip():
                        continue
                    if not isinstance(found := _reply_in(line, request["id"]), BadReply):
                        return stray or found
                    stray = stray or found
                    soon = asyncio.get_running_loop().time() + GRACE
                    clock.reschedule(min(soon, clock.when() or soon))
            fault = BadReply("flood", f"the subject floods its output; {stray or 'it is blank'}")
        except asyncio.LimitOverrunError:
            fault = BadReply(
                "flood", f"the subject floods its output; a line is past {MAX_LINE // 2**20} MiB"
            )
        except (TimeoutError, asyncio.IncompleteReadError) as error:
            fault = stray or await self._silence(error, seconds)
        await self.stop()
        return fault

    async def _silence(self, error: Exception, seconds: float) -> BadReply:
        """Why no line came."""
        status, complaint = self.process.get_returncode(), self.complaint.decode(errors="replace")
        said = f"; its standard error ends:\n{complaint.strip()}" * bool(complaint.strip())
        if status is not None:
            how = f"signal {-status}" if status < 0 else f"status {status}"
            partial = getattr(error, "partial", b"")
            wrote = f" after writing {excerpt(partial)}" * bool(partial)
            return BadReply("crash", f"the subject exited with {how}{wrote}, without a reply{said}")
        await self.stop(GRACE)
        if (rest := await self.output.read(MAX_LINE)).endswith(b"\n"):
            cause = (
                ", but one came when its input was closed. Read a line at a time and flush after"
                " each reply; if it is only slow, raise --timeout"
            )
        else:
            cause = f"; no newline ends {excerpt(rest)}" if rest else ", which --timeout can raise"
        return BadReply(
            "time-out", f"the subject timed out: no reply in {seconds:g} s{cause}{said}"
        )


@contextlib.contextmanager
def running(command: Sequence[str], timeout: float) -> Iterator[Subject]:
    """The command as a subject, which is started again after a fault.

    However the block ends, no process of it is left. The event loop has a thread of its own,
    since the caller's may already run one, as a notebook's does.
    """
    if os.name != "posix":
        raise InputError("running a command needs Linux or macOS; use `cases` and `judge` here")
    loop = asyncio.new_event_loop()
    children: list[_Child] = []

    async def ask(request: Message) -> Message | BadReply:
        if not children or children[-1].process.is_closing():
            try:
                _, child = await loop.subprocess_exec(_Child, *command, start_new_session=True)
            except OSError as error:
                raise InputError(f"cannot run {shlex.join(command)}: {error.strerror}") from None
            children[:] = [child]
        return await children[-1].reply(request, timeout)

    async def close(grace: float) -> None:
        for task in asyncio.all_tasks() - {asyncio.current_task()}:  # one that was interrupted
            task.cancel()
        await asyncio.gather(*(c.stop(grace) for c in children if not c.process.is_closing()))

    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    grace = 0.0
    try:
        yield lambda request: asyncio.run_coroutine_threadsafe(ask(request), loop).result()
        grace = GRACE
    finally:
        asyncio.run_coroutine_threadsafe(close(grace), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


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
