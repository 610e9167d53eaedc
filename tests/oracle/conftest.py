import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reference.cli.commands import application
from reference.oracle import groups
from reference.terminal import console


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class Unruly:
    """Commands for the badly behaved adapter, and what became of their processes."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, habit, *only_case):
        script = Path(__file__).with_name("unruly.py")
        return [sys.executable, "-I", "-S", str(script), habit, str(self.folder), *only_case]

    def pids(self):
        return [path.name for path in self.folder.iterdir()]

    def await_start(self):
        deadline = time.monotonic() + 120
        while len(self.pids()) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def survivors(self):
        assert self.pids()
        deadline = time.monotonic() + 10  # A killed process takes a moment to go.
        while (left := [*filter(alive, self.pids())]) and time.monotonic() < deadline:
            time.sleep(0.02)
        return left


@pytest.fixture
def unruly(tmp_path_factory):
    return Unruly(tmp_path_factory.mktemp("pids"))


@pytest.fixture
def unhurried(monkeypatch):
    """Shrinking has all the time that it wants, so that a busy machine changes nothing."""
    monkeypatch.setattr(groups, "SHRINK_SECONDS", 600)
    monkeypatch.setattr(groups, "SHRINK_SECONDS_IN_ALL", 600)


@pytest.fixture
def exactfit(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder: its status, output and remarks."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            console.run(application(*words[:1]), [*map(str, words)])
        return ending.value.code, *capsys.readouterr()

    return run
