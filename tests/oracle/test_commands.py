"""check, cases and judge, with their reports and stored files."""

import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reference.oracle.stored import MAX_FILE
from tests.oracle.subjects import FAULTY, SOUND, reply_of

LINE = "linear/line/0"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write_answers(replies, name="answers.jsonl"):
    Path(name).write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    return name


def answered(exactfit, subject, *selection):
    requests = lines(exactfit("cases", *selection)[1])
    return [{"id": r["id"], **json.loads(reply_of(subject, r))} for r in requests]


def test_check_passes_fails_and_replays(exactfit, unruly):
    status, output, _ = exactfit("check", "--case", LINE, "--", *unruly("behaves"))
    assert (status, output.splitlines()[-1]) == (0, "PASSED: 1 of 1 cases judged")
    both = f"{LINE},linear/line-weights/0"  # The adapter ignores weights.
    status, output, _ = exactfit("check", "--case", both, "--json", "--", *unruly("behaves"))
    report = json.loads(output)
    assert (status, report["format"], report["passed"]) == (1, 1, False)
    assert [result["status"] for result in report["results"]] == ["passed", "failed"]
    status, output, _ = exactfit(*shlex.split(report["groups"][0]["replay"])[1:])
    assert status == 1
    assert output.startswith("FAILED: wrong (coefficients) in linear/line-weights/0\n  expected")


def test_exported_answers_are_judged_exact(exactfit):
    cases = lines(exactfit("cases", "--seed", 3, "--tier", "hard,extreme")[1])
    name = write_answers({"id": case["id"], **case["expected"]} for case in cases)
    status, output, _ = exactfit("judge", name, "--json", "--strict")
    assert (status, json.loads(output)["counts"]) == (0, {"exact": len(cases)})


def test_an_adapter_that_stopped_half_way_fails(exactfit):
    name = write_answers(answered(exactfit, SOUND["sgd"], "--model", "sgd"))
    assert exactfit("judge", name, "--model", "sgd")[0] == 0
    status, output, _ = exactfit("judge", name)
    assert status == 1
    assert "no reply to this case" in output


def test_a_run_that_judged_nothing_fails(exactfit):
    name = write_answers([{"id": LINE, "unsupported": "later"}])
    status, output, _ = exactfit("judge", name, "--case", LINE, "--junit", "report.xml")
    assert (status, output.splitlines()[-1]) == (
        1,
        "FAILED: no answer could be judged, 1 unsupported",
    )
    assert ElementTree.parse("report.xml").getroot().get("failures") == "1"
    assert exactfit("judge", write_answers([]))[0] == 1


@pytest.mark.parametrize(
    ("case", "reply", "options", "status"),
    [
        ("linear/line/0", {"error": "no"}, [], "failed"),
        ("linear/one-row/0", {"error": "no"}, [], "tolerated"),
        ("linear/one-row/0", {"error": "no"}, ["--strict"], "failed"),
        ("linear/one-row/0", {"coef": [0], "intercept": 0}, [], "failed"),
        ("linear/huge-target/0", {"coef": [0], "intercept": 0}, [], "tolerated"),
        ("linear/huge-target/0", {"coef": [0], "intercept": 0}, ["--strict"], "failed"),
        ("linear/correlated-no-intercept/0", {"coef": [1 + 1e-8, -2, 3]}, [], "failed"),
        (
            "linear/correlated-no-intercept/0",
            {"coef": [1 + 1e-8, -2, 3]},
            ["--allow-unstable"],
            "tolerated",
        ),
    ],
)
def test_what_fails_depends_on_the_tier(exactfit, case, reply, options, status):
    name = write_answers([{"id": case, **reply}])
    report = json.loads(exactfit("judge", name, "--case", case, "--json", *options)[1])
    assert report["results"][0]["status"] == status


def test_known_failures_pass_until_they_are_mended_or_change(exactfit):
    only = ("--model", "sgd", "--tier", "ordinary")
    known = (*only, "--known-failures", "known.json")
    faulty = answered(exactfit, FAULTY["linear: sgd takes rows in turn"], *only)
    exactfit("judge", write_answers(faulty), *only, "--write-known-failures", "known.json")
    listed = json.loads(Path("known.json").read_text())
    assert (listed["format"], listed["failures"]["sgd/line/0"]) == (1, "wrong")
    assert "sgd/epochs-from-zero/0" not in listed["failures"]  # Its rows do come in turn.
    assert exactfit("judge", write_answers(faulty), *known)[0] == 0
    crashed = [r | {"error": "no"} if r["id"] == "sgd/line/0" else r for r in faulty]
    assert exactfit("judge", write_answers(crashed), *known)[0] == 1
    mended = write_answers(answered(exactfit, SOUND["sgd"], *only))
    status, output, _ = exactfit("judge", mended, *known)
    assert status == 1
    assert "STALE: sgd/line/0" in output
    exactfit("judge", mended, *only, "--write-known-failures", "known.json")
    assert exactfit("judge", mended, *known)[0] == 0


def test_writing_known_failures_spares_a_file_of_another_kind(exactfit):
    name = write_answers([{"id": LINE, "error": "no"}])
    before = Path(name).read_text()
    assert exactfit("judge", name, "--case", LINE, "--write-known-failures", name)[0] == 2
    assert Path(name).read_text() == before


def test_a_report_replaces_no_input(exactfit):
    name = write_answers([{"id": LINE, "error": "no"}])
    Path("known").write_text('{"format": 1, "failures": {}}')
    Path("adapter.py").write_text("pass")
    before = {path: path.read_text() for path in Path().iterdir()}
    for words in (
        ("judge", name, "--junit", name),
        ("judge", name, "--known-failures", "known", "--junit", "known"),
        ("check", "--junit", "adapter.py", "--", "python", "adapter.py"),
    ):
        status, _, remarks = exactfit(*words)
        assert (status, "would replace an input" in remarks) == (2, True)
    assert {path: path.read_text() for path in Path().iterdir()} == before


def test_a_subjects_text_stays_text(exactfit):
    plain = '=1+1 [bold]x[/bold] <b>&amp; $x$ "é木" ]]>'
    name = write_answers([{"id": LINE, "error": f"{plain}\x1b[2J\x00\ud800\r\nPASSED: all"}])
    status, output, _ = exactfit("judge", name, "--case", LINE, "--junit", "report.xml")
    assert status == 1
    assert plain + r"\x1b[2J\x00\ud800" in output
    assert not any(line.startswith("PASSED") for line in output.splitlines())
    (error,) = ElementTree.parse("report.xml").iter("error")
    assert plain + r"\x1b[2J\x00\ud800" in error.get("message")
    assert plain in error.text
    report = json.loads(exactfit("judge", name, "--case", LINE, "--json")[1])
    assert f"{plain}\x1b[2J\x00\ud800" in report["results"][0]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r", " \n\n"])
def test_answers_may_be_saved_in_any_usual_way(exactfit, encoding, end):
    replies = answered(exactfit, SOUND["sgd"], "--model", "sgd", "--tier", "hard")
    Path("saved").write_bytes(end.join(map(json.dumps, replies)).encode(encoding))
    clean = exactfit("judge", write_answers(replies), "--model", "sgd")
    assert clean[0] == 0
    assert exactfit("judge", "saved", "--model", "sgd") == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'{{"id": "{LINE}"}}\nfitting...', "line 2: 'fitting...' is not JSON"),
        (f'{{"id": "{LINE}"}}\n' * 2, "line 2: linear/line/0 is answered a second time"),
        ('{"coef": [1]}', "line 1: no case has the id None"),
        ("[]", "is not a JSON object"),
        ('{"id": ' * 40, "nested past the limit of 32"),
        pytest.param("[" + "[]," * 250_000, "past the limit of 250,000 objects", id="parts"),
        (None, "past the limit of 16 MiB"),
    ],
)
def test_a_bad_file_of_answers_is_named(exactfit, content, cause):
    Path("bad").write_text(content or " " * (MAX_FILE + 1))
    status, output, remarks = exactfit("judge", "bad")
    assert (status, output) == (2, "")
    assert cause in remarks


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"format": 2, "failures": {}}, "its `format` is 2, and this release reads 1"),
        ({"format": 1, "failures": {"linear/lien/0": "wrong"}}, "no case has the id"),
        ({"format": 1, "failures": {LINE: "exact"}}, "'exact'"),
    ],
)
def test_a_bad_list_of_known_failures_is_named(exactfit, content, cause):
    Path("known.json").write_text(json.dumps(content))
    status, _, remarks = exactfit("judge", write_answers([]), "--known-failures", "known.json")
    assert status == 2
    assert cause in remarks
