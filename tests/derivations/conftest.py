import json

import pytest

from derivations.command import main
from derivations.compare import trials
from derivations.proof import book


@pytest.fixture(scope="session")
def claims():
    return {claim.name: claim for claim in book.all_claims()}


@pytest.fixture
def few_sizes(monkeypatch):
    """For `compare` on a right function. Larger sizes repeat its operations on many more paths."""
    monkeypatch.setitem(trials.PROVED_SIZES, "value", [(1, 1, 1), (2, 1, 2), (2, 2, 2)])
    monkeypatch.setitem(trials.PROVED_SIZES, "split", [(1, 1, 3), (2, 2, 2), (3, 1, 2)])
    monkeypatch.setitem(trials.PROVED_SIZES, "labels", [(1, 0, 3), (3, 0, 3)])
    monkeypatch.setitem(trials.PROVED_SIZES, "root", [(1, 1, 0), (3, 2, 0)])
    monkeypatch.setattr(trials, "SAMPLED_SIZES", [])


@pytest.fixture
def run(capsys):
    """The command, in this process: its status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments=["--jobs", "1", *map(str, arguments)])
        out, err = capsys.readouterr()
        return ending.value.code, json.loads(out) if "--json" in arguments and out else out, err

    return run
