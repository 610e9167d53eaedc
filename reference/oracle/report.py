"""A run's results for the terminal, as JSON and as JUnit XML."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import product
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from reference.display.text import aligned
from reference.oracle.cases import TIERS
from reference.oracle.protocol import FORMAT, JUDGED_FIELDS, MODELS, Message, Request, SubmittedNode
from reference.oracle.results import CaseResult, Group, Report, Status, count

ROWS_SHOWN = 12
"""A larger input is not printed: its shape is, and the JSON report has it."""

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LABELS = {"failed": "FAILED", "tolerated": "Tolerated", "known": "Known"}
_STALE = "is listed as a known failure, but has no fault now; remove its entry"


def as_text(report: Report) -> str:
    """The faults that fail the run in full and the others in brief, then the counts."""
    alone = len(report.results) == 1
    brief = [_brief(group) for group in report.groups if not (alone or group.status == "failed")]
    brief += ["To see one of these in full, pass --case and its id."] * bool(brief)
    full = [_detailed(group) for group in report.groups if alone or group.status == "failed"]
    stale = [f"STALE: {result.case.id} {_STALE}" for result in report.having("stale")]
    sections = [*full, *map("\n".join, (stale, brief, _table(report))), _conclusion(report)]
    return "\n\n".join(filter(None, sections))


def as_json(report: Report) -> Message:
    results = [
        {"id": result.case.id, "tier": result.case.tier, "model": result.case.model}
        | {"status": result.status, **vars(result.judgement)}
        for result in report.results
    ]
    groups = [
        {"status": group.status, **vars(group.judgement)}
        | {"cases": [result.case.id for result in group.results], "shrunk": group.shrunk}
        | {"request": group.request.message(), "replay": group.replay}
        for group in report.groups
    ]
    return {
        "format": FORMAT,
        "passed": report.passed,
        "counts": report.counts,
        "judged": report.judged,
        "results": results,
        "groups": groups,
    }


def as_junit(report: Report) -> bytes:
    """One test for each case, and one more that fails if too few were judged."""
    suite = Element("testsuite", name="exactfit")
    details = {result.case: _detailed(g) for g in report.groups for result in g.results}
    for result in report.results:
        case, judgement = result.case, result.judgement
        test = SubElement(suite, "testcase", classname=f"{case.tier}.{case.model}", name=case.id)
        message = _xml(f"{judgement.verdict}: {judgement.explanation}")
        if result.status == "stale":
            SubElement(test, "failure", type="stale", message=f"{case.id} {_STALE}")
        elif result.status == "failed":
            tag = "error" if judgement.verdict == "error" else "failure"
            SubElement(test, tag, type=judgement.verdict, message=message).text = _xml(
                details[case]
            )
        elif result.status != "passed":
            SubElement(test, "skipped", message=message)
    if report.judged < report.min_judged:
        test = SubElement(suite, "testcase", classname="run", name="enough was judged")
        SubElement(test, "failure", message=_coverage(report))
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.attrib |= {name: str(len([*suite.iter(tag)])) for name, tag in totals.items()}
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _xml(text: str) -> str:
    """XML 1.0 cannot hold most control characters even as references, so they are spelled out."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def _title(group: Group) -> str:
    judgement, cases = group.judgement, len(group.results)
    more = f" and {cases - 1} more" if cases > 1 else ""
    where = f"{group.results[0].case.id}{more}"
    return f"{_LABELS[group.status]}: {judgement.verdict} ({judgement.kind}) in {where}"


def _brief(group: Group) -> str:
    hint = group.judgement.hint
    return _title(group) + f"\n{wrapped(f'Likely cause: {hint}.')}" * bool(hint)


def wrapped(message: str) -> str:
    """Indented, so that no line of a subject's can pass for one of ours."""
    wrapper = textwrap.TextWrapper(100, "  ", "  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, message.split("\n")))


def _detailed(group: Group) -> str:
    lines, request = [_title(group), wrapped(group.judgement.explanation)], group.request
    message, lead = request.message(), f"Input{', shrunk' * group.shrunk}"
    if max(len(request.X), len(request.X[0])) > ROWS_SHOWN:
        params = {k: v for k, v in message["params"].items() if len(str(v)) < 60}
        shape = f"{len(request.X)} × {len(request.X[0])}{', weighted' * bool(request.weights)}"
        lines.append(wrapped(f"{lead}: {shape}, with {json.dumps(params)}"))
    else:
        lines += [f"  {lead}, with {json.dumps(message['params'])}:", *_rows(request)]
        if len(request.predict) <= ROWS_SHOWN:
            lines.append(f"  Request: {json.dumps(message)}")
    if group.judgement.verdict == "unstable" and group.status == "failed":
        lines.append("  To accept what unstable formulas lose, pass --allow-unstable.")
    return "\n".join([*lines, f"  Replay: {group.replay}"])


def _rows(request: Request) -> list[str]:
    names = [*(f"x{j}" for j in range(len(request.X[0]))), "y", *["weight"] * bool(request.weights)]
    rows = np.column_stack([request.X, request.y, *filter(None, [request.weights])]).tolist()
    cells = [names, *([repr(value).removesuffix(".0") for value in row] for row in rows)]
    return [f"    {line}" for line in aligned(cells, left=len(names))]


def _table(report: Report) -> list[str]:
    """A row for each tier and model. Models that were never supported share one line."""
    rows = [["tier", "model", "fewest digits", "verdicts"]]
    tried = {r.case.model for r in report.results if r.judgement.verdict != "unsupported"}
    for tier, model in product(TIERS, MODELS):
        results = [r for r in report.results if (r.case.tier, r.case.model) == (tier, model)]
        if results and model in tried:
            digits = [r.judgement.digits for r in results if r.judgement.digits is not None]
            rows.append([tier, model, f"{min(digits):g}" if digits else "", _counted(results)])
    others = dict.fromkeys(r.case.model for r in report.results if r.case.model not in tried)
    lines = aligned(rows, left=len(rows[0])) if tried else []
    # JSON turns NaN into null, which is not judged, so a count shows a figure that went missing.
    judgements = [result.judgement for result in report.results]
    ignored = [name for found in judgements for name in found.ignored]
    drawn = [result for result in report.results if result.case.size]
    largest = {
        r.case.dimension: r.case.size
        for r in sorted(drawn, key=lambda r: r.case.size)
        if r.judgement.judged
    }
    lists = {
        f"Drawn {len(drawn):,} cases, and judged up to": [
            f"{name} {size:,}" for name, size in largest.items()
        ],
        "Too slow to answer": [
            r.case.id for r in drawn if r.judgement.kind == "time-out" and not r.judgement.faulty
        ],
        "Judged by criterion": _by_criterion([r for r in report.results if r.case.model in tried]),
        "Judged": _tally(name for found in judgements for name in found.fields),
        "Also judged": _tally(name for found in judgements for name in found.figures),
        "Given but not judged": _tally(name for name in ignored if name in JUDGED_FIELDS),
        "Unsupported": others,
    }
    for label, names in lists.items():
        lines += textwrap.wrap(f"{label}: {', '.join(names)}" if names else "", 100)
    return lines + unknown_fields(ignored)


def _tally(names: Iterable[str]) -> list[str]:
    return [f"{name}×{number}" for name, number in Counter(names).items()]


def unknown_fields(ignored: Iterable[str]) -> list[str]:
    """A line for each name that the protocol lacks.

    >>> unknown_fields(["std_errors", "rss"])
    ["Unknown field 'std_errors' was not judged; the nearest is 'standard_errors'."]
    """
    known = [*JUDGED_FIELDS, *(f"nodes[].{name}" for name in SubmittedNode.__struct_fields__)]
    return [
        f"Unknown field {name!r} was not judged; the nearest is {nearest!r}."
        for name in dict.fromkeys(ignored)
        if name not in known
        for nearest in get_close_matches(name.lower(), known, 1, cutoff=0)
    ]


def _by_criterion(results: Sequence[CaseResult]) -> list[str]:
    """How many cases of each criterion of classes were judged, if some were skipped."""
    own = [
        result
        for result in results
        if "classification" in result.case.model and not result.case.size
    ]
    if not any(result.status == "skipped" for result in own):
        return []
    pairs = [(result.case.request().params.criterion, result.judgement.judged) for result in own]
    counts = Counter(name for name, _ in pairs)
    return [f"{name} {pairs.count((name, True))} of {count}" for name, count in counts.items()]


def _counted(results: Sequence[CaseResult]) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in count(results).items())


def _coverage(report: Report) -> str:
    """How much was judged, in words that make a thin run stand out."""
    judged, cases = report.judged, len(report.results)
    if not judged:
        return "no answer could be judged"
    required = f" ({report.min_judged} are required)" * (judged < report.min_judged)
    return f"{'only ' * (2 * judged < cases)}{judged} of {cases} cases judged{required}"


def _conclusion(report: Report) -> str:
    statuses: tuple[Status, ...] = ("failed", "stale", "known", "tolerated")
    parts = [f"{len(found)} {status}" for status in statuses if (found := report.having(status))]
    skipped = _counted(report.having("skipped"))
    summary = ", ".join(filter(None, [_coverage(report), *parts, skipped]))
    return f"{'PASSED' if report.passed else 'FAILED'}: {summary}"
