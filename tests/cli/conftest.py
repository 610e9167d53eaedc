import csv
import io
import json
import shlex
from dataclasses import dataclass

import pytest

from reference.cli.commands import application
from reference.terminal import console


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [*csv.reader(io.StringIO(self.out))]

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "")
        return self.err

    @property
    def advised(self):
        """The arguments of the command with which a refusal ends."""
        program, *arguments = shlex.split(self.refusal.partition("first choice each time:")[2])
        assert program == "exactfit"
        return arguments


@pytest.fixture
def exactfit(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, after writing each keyword's text to KEYWORD.csv."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        words = [*line.split(), *map(str, more)]
        with pytest.raises(SystemExit) as ended:
            console.run(application(*words[:1]), words)
        return Ran(ended.value.code, *capsys.readouterr())

    return run
