"""Ctrl-C, a closed pipe and a full disk end a real process cleanly, and damage no file."""

import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

EXACTFIT = [sys.executable, "-m", "reference.cli"]
CHECK = [*EXACTFIT, "check", "--case", "linear/line/0", "--timeout", "120"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_subject_too(unruly, tmp_path, number):
    (report := tmp_path / "report.xml").write_text("old")
    run = subprocess.Popen(
        [*CHECK, "--junit", report, "--", *unruly("hangs")],
        stderr=PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # A background job ignores some.
    )
    unruly.await_start()
    run.send_signal(number)
    assert run.communicate()[1].strip() == b""
    assert run.returncode == 128 + number
    assert unruly.survivors() == []
    assert report.read_text() == "old"


def test_a_closed_pipe_ends_the_export_quietly():
    with subprocess.Popen([*EXACTFIT, "cases"], stdout=PIPE, stderr=PIPE) as run:
        assert run.stdout.readline().startswith(b'{"id":"linear/')
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_full_output_is_named_and_the_report_file_is_still_written(unruly, tmp_path):
    command = [*CHECK, "--junit", tmp_path / "report.xml", "--", *unruly("behaves")]
    with open("/dev/full", "w") as full:
        run = subprocess.run(command, stdout=full, stderr=PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "Error: standard output: No space left on device\n")
    assert "linear/line/0" in (tmp_path / "report.xml").read_text()


@pytest.mark.parametrize("option", ["--junit", "--write-known-failures"])
def test_a_write_that_fails_leaves_the_old_file(unruly, tmp_path, option):
    (kept := tmp_path / "kept").write_text(old := '{"format": 1, "failures": {}}')
    run = subprocess.run(
        [*CHECK, option, kept, "--", *unruly("sends NaN")],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)),
    )
    assert (run.returncode, run.stderr) == (2, f"Error: {kept}: File too large\n")
    assert ([*tmp_path.iterdir()], kept.read_text()) == ([kept], old)


def test_a_terminal_shows_progress(unruly):
    terminal, end = pty.openpty()
    command = [*CHECK, "--", *unruly("behaves")]
    with subprocess.Popen(command, stdout=PIPE, stderr=end, env=os.environ | {"TERM": "xterm"}):
        os.close(end)
        shown = b""
        with suppress(OSError):  # Linux reports the end of a terminal so.
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    assert b"Judging" in shown
