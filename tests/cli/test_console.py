"""The command as a process: its help, a terminal, and the ways in which it is cut short."""

import contextlib
import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from reference import fit_linear
from reference.models import save
from reference.terminal import console

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, terminals and limits")

LINE = "x,y\n1,1\n2,2\n4,3\n"


def start(line, before="", **streams):
    """`before` is Python that runs first."""
    program = f"{before}\nfrom reference.cli import main\nmain()"
    settings = {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "PYTHONUNBUFFERED": "",
        "TERM": "xterm",
    }
    return subprocess.Popen(
        [sys.executable, "-c", program, *line.split()],
        env=os.environ | settings,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


def ending(process):
    _, err = process.communicate(timeout=120)
    return process.returncode, (err or b"").decode()


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A table, a model and an older output. Gives a test of whether they are all still so."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text(LINE)
    Path("old.txt").write_text("old")
    save(fit_linear([[0], [1]], [0, 1], names=["x"]), "m.json")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir()}

    before = contents()
    return lambda: contents() == before


@pytest.mark.parametrize("command", ["", "linear", "tree", "predict"])
def test_help_has_an_example(exactfit, command):
    ran = exactfit(f"{command} --help")
    assert ran.status == 0
    assert f":\n    exactfit {command}" in ran.out.partition("Example")[2]


def test_the_version(exactfit):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert exactfit("--version").out == f"exactfit {project['version']}\n"


def test_no_argument_is_expanded_as_a_pattern_on_windows():
    asked = {}
    with pytest.raises(SystemExit):
        console.run(lambda _, **settings: asked.update(settings))
    assert asked == {"windows_expand_args": False}


def test_help_loads_nothing_slow():
    slow = {"sympy", "matplotlib", "pandas", "sklearn", "narwhals", "clevercsv", "dask", "scipy"}
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    status, modules = ending(start("--help", report))
    assert (status, {*modules.split()} & {*slow, "numpy"}) == (0, {"numpy"})


def test_a_missing_extra_says_what_to_install_before_any_work(files):
    hidden = "import sys; sys.modules['matplotlib'] = None"
    status, err = ending(start("linear a.csv --target y --save new.json --plot r.png", hidden))
    assert (status, 'pip install ".[plot]"' in err, files()) == (2, True, True)


@pytest.mark.parametrize("command", ["linear", "tree --prune none", "tree --prune none --rules"])
def test_a_terminal_obeys_no_name_or_label(exactfit, command):
    text = "y,[bold]\x1b[2J\n" + "1,[red]\n5,\x1b]x\x07\u202e\n" * 2
    ran = exactfit(f"{command} a.csv --target y", a=text)
    assert "[bold]\\x1b[2J" in ran.out
    assert (ran.out + ran.err).replace("\n", "").isprintable()


def test_labels_survive_an_ascii_locale(files, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    Path("a.csv").write_text(LINE.replace("x", "東京"), encoding="utf-8")
    assert "東京" in start("linear a.csv --target y").communicate(timeout=120)[0].decode()


@posix
def test_a_terminal_gets_progress_bars(files):
    ours, theirs = os.openpty()
    process = start("tree a.csv --target y --json", stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while more := terminal.read(4096):
            shown += more
    assert process.communicate(timeout=120)[0].startswith(b"{")
    assert all(step in shown for step in (b"Reading", b"Growing", b"Cross-validating"))
    assert shown.rindex(b"Working") > shown.rindex(b"Cross-validating")
    assert b"\x1b[2KRead 3 rows" in shown  # The bar's line is cleared for a remark.
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")  # The cursor is left showing.


@posix
def test_ctrl_c_while_numpy_loads():
    before = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, details):
    if event == "import" and details[0] == "numpy":
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
"""
    assert ending(start("--help", before)) == (-signal.SIGINT, "")  # A shell reports 130.


@posix
def test_ctrl_c(files):
    usual = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = start("predict m.json - --output old.txt", usual, stdin=subprocess.PIPE)
    process.stdin.write(b"x\n" + b"1\n" * 500_000)  # More than a pipe holds, so it is reading.
    process.send_signal(signal.SIGINT)
    assert (ending(process), files()) == ((-signal.SIGINT, ""), True)


@posix
def test_ctrl_c_inside_flint_while_a_file_is_written(files):
    before = """
import flint, signal, sys
from reference import LinearFit
signal.signal(signal.SIGINT, signal.default_int_handler)
def endless(*_):
    print("inside", file=sys.stderr, flush=True)
    flint.fmpz(2**4001 - 1).factor()
LinearFit.predict = lambda fit, X: endless() if X.n_rows else X.columns[0].rounded()
"""
    with start("predict m.json a.csv --output old.txt", before) as process:
        try:
            assert process.stderr.readline() == b"inside\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), files()) == (-signal.SIGINT, True)
        finally:
            process.kill()


@posix
def test_ctrl_c_while_a_file_takes_its_place(files):
    before = """
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda _: signal.raise_signal(signal.SIGINT)
"""
    status, _ = ending(start("linear a.csv --target y --save m.json", before))
    assert (status, files()) == (130, True)


@posix
@pytest.mark.parametrize(
    ("line", "streams"),
    [("predict m.json a.csv", ["stdout"]), ("linear a.csv --target y", ["stdout", "stderr"])],
)
def test_a_closed_pipe(files, line, streams):
    reader, writer = os.pipe()
    os.close(reader)
    status, err = ending(start(line, **dict.fromkeys(streams, writer)))
    os.close(writer)
    assert (status, "Error" in err) == (141, False)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output(files):
    with open("/dev/full", "wb") as full:
        status, err = ending(start("tree a.csv --target y", stdout=full))
    assert (status, err.splitlines()[-1]) == (2, "Error: standard output: No space left on device")


@posix
def test_a_model_that_does_not_fit_on_the_disk(files):
    limit = "import resource, sys; sys.dont_write_bytecode = True\n"
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    status, err = ending(start("linear a.csv --target y --save m.json", limit))
    assert (status, err.splitlines()[-1], files()) == (2, "Error: m.json: File too large", True)
