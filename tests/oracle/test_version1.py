"""What users made with version 1 still works. The released code wrote the files in version1/."""

import hashlib
import json
import sys
from pathlib import Path

from reference.oracle import assert_passes, check
from reference.oracle.cases import select
from tests.oracle.subjects import request_of

STORED = Path(__file__).with_name("version1")


def test_an_id_keeps_its_numbers():
    """Stored answers and known failures depend on it. Add new cases, and change none."""
    digests = {}
    for pair in zip(select(), select(seed=7), strict=True):
        if pair[0].version == 1:
            text = json.dumps([request_of(case).message() for case in pair])
            digests[pair[0].id[:-2]] = hashlib.sha256(text.encode()).hexdigest()[:12]
    assert digests == json.loads((STORED / "digests.json").read_text())


def test_stored_answers_are_judged_without_the_newer_cases(exactfit):
    options = ("--rank-cutoff", "1e-6", "--known-failures", STORED / "known.json", "--json")
    status, output, _ = exactfit("judge", STORED / "answers.jsonl", *options)
    statuses = [result["status"] for result in json.loads(output)["results"]]
    assert (status, len(statuses), statuses.count("known")) == (0, 52, 3)
    assert len(select(["hard"])) > 52


def test_the_answers_in_an_old_export_are_still_exact(exactfit):
    cases = [*map(json.loads, (STORED / "cases.jsonl").read_text().splitlines())]
    lines = [json.dumps({"id": case["id"], **case["expected"]}) for case in cases]
    Path("answers").write_text("\n".join(lines))
    assert json.loads(exactfit("judge", "answers", "--json")[1])["counts"] == {"exact": 52}


def test_a_file_that_was_cut_short_does_not_pass_for_an_old_one(exactfit):
    only = ("--tier", "hard", "--model", "sgd,ridge")
    cases = [*map(json.loads, exactfit("cases", *only)[1].splitlines())]
    lines = [json.dumps({"id": case["id"], **case["expected"]}) for case in cases]
    for count in range(1, len(lines) + 1):
        Path("answers").write_text("\n".join(lines[:count]))
        assert exactfit("judge", "answers", *only)[0] == (count < len(lines))


def test_an_old_adapter_runs_unchanged():
    command = [sys.executable, STORED / "sklearn_adapter.txt"]
    newer = [case.id for case in select() if case.version > 1 and case.tier == "ordinary"]
    assert_passes(check(command, ids=newer, conventions="sklearn", timeout=120))
