import json

import pytest

from derivations.command import main
from derivations.proof import book


@pytest.fixture(scope="session")
def claims():
    return {claim.name: claim for claim in book.all_claims()}


@pytest.fixture
def run(capsys):
    """The command, in this process: its status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments=["--jobs", "1", *map(str, arguments)])
        out, err = capsys.readouterr()
        return ending.value.code, json.loads(out) if "--json" in arguments and out else out, err

    return run
