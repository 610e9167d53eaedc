"""Whether a column holds numbers or levels, and how it writes them.

This is settled before any row is handed on, so every chunk of a file is read in the same way.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from reference.data.files.decimals import CellBlock
from reference.data.files.doubts import Doubt
from reference.data.files.labels import Labels, labels_of, twins
from reference.data.files.layout import is_count
from reference.data.files.notation import GROUPS_WITH, Notation, evident_mark, readings, unit
from reference.data.files.options import UNCALCULATED, Mark, Reading, boolean, quoted, unquoted
from reference.data.files.selection import FEW_VALUES, MARKER, NO_SAVED_VALUE, Sample, TableRequest

MAX_FILE_LEVELS = 1_000_000
_MAX_NUMBERS = 10_000
"""The survey holds no more different cells of a column than these, so its memory is bounded."""

_LEAST_ROW_NUMBERS = 5
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_NEAR_NUMBER = re.compile(
    r"[^\w]{0,3}(?:[A-Z]{3} )?\d[\d.,'’\s]*+(?!(?:st|nd|rd|th)\b)(?P<unit>\D{0,8})[23]?"  # 12 kg
    r"|\D{1,8}\d++[.,]\d[\d.,]*|[-+]?(?:inf|infinity|∞)"  # ca. 1.5
    r"|(?:[a-z]{3,9},? )?(?:\d{1,4}(?P<sign>[-/.]) ?\d\d?(?P=sign) ?\d{1,4}"  # dates
    r"|\d\d?:\d\d"
    rf"|\d\d?\.?[- /]?{_MONTH}[- /]?\d\d|{_MONTH}[- /]\d\d?,? ?\d|\d{{4}}年).*"
    r"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d\d?/(?:19|20)\d\d",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|no|nr)\.?|id[\W_].*|#|index|obs|row|row.?n(?:ames?|umber)|unnamed: .*)"
    r"|.*[a-z]I[dD]"
)


def survey(
    blocks: Iterator[CellBlock],
    samples: list[Sample],
    how: Reading,
    asked: TableRequest,
    usual: Mark | None,
) -> tuple[dict[Sample, Notation | Labels], list[Doubt]]:
    """How to read each column, and the doubts about those that raise some.

    The first block settles a column of numbers that have only the expected decimal mark. Any other
    column is followed to the end of the file, or until it has too many different cells to hold.
    """
    features = [sample for sample in samples if sample.role == "feature"]
    is_chosen = how.columns or asked.get("choose")
    unchosen = features if asked.get("target") and features[1:] and not is_chosen else []
    unsettled, numeric, for_tree = [*samples], set[Sample](), asked.get("fitting") == "tree"
    for index, block in enumerate(blocks):
        has_marks = b"." in block.data or b"," in block.data
        for sample in unsettled:
            if has_marks or sample not in numeric:  # Numbers are followed only for their marks.
                sample.add(block.lines, block.cells(sample.column))
        if index == 0:
            unchosen = [sample for sample in unchosen if _numbers_the_rows(sample, for_tree)]
            numeric = {sample for sample in samples if sample.has_numbers}.difference(unchosen)
            known = how.decimal or _file_mark(samples, None) or usual
            unsettled = [s for s in samples if not (s in numeric and _has_one_mark(s, known))]
        if not (unsettled := [s for s in unsettled if len(s.counts) <= _limit(s)]):
            break
    readers, doubts, mark = {}, [], how.decimal or _file_mark(samples, usual)
    for sample in sorted(samples, key=lambda sample: sample.column):
        try:
            if sample in unchosen and _numbers_the_rows(sample, for_tree):
                problem = f"column {quoted(sample.name)} seems only to number the rows"
                raise Doubt(problem, *sample.leaving_out, {"numeric": [sample.name]})
            readers[sample] = _reader(sample, how, mark)
        except Doubt as doubt:
            doubts.append(doubt)
    return readers, doubts


def _limit(sample: Sample) -> int:
    starts_with_a_number = sample.stated != "text" and readings(next(iter(sample.values), ""))
    return _MAX_NUMBERS if starts_with_a_number and not sample.has_levels else MAX_FILE_LEVELS


def _file_mark(samples: Iterable[Sample], usual: Mark | None) -> Mark | None:
    """The decimal mark on which all the columns of numbers that show one agree."""
    marks = {mark for s in samples if (mark := evident_mark(s.values)) and s.has_numbers}
    return usual if not marks else marks.pop() if len(marks) == 1 else None


def _has_one_mark(sample: Sample, known: Mark | None) -> bool:
    """Whether its numbers have a decimal mark to go by, and none of them has the other mark."""
    mark = evident_mark(sample.values) or known
    return mark is not None and GROUPS_WITH[mark] not in "".join(sample.values)


def _numbers_the_rows(sample: Sample, for_tree: bool) -> bool:
    """Whether its whole numbers all differ, under a name such as Id or, for a tree, as 1, 2, 3."""
    values = [*sample.values]
    is_named = bool(_IDENTIFIER.fullmatch(sample.name)) and all(map(str.isdigit, values))
    suspect = is_named or (for_tree and is_count(values))
    return suspect and not sample.declared and len(values) == sample.count >= _LEAST_ROW_NUMBERS


def _reader(sample: Sample, reading: Reading, file_mark: Mark | None) -> Notation | Labels:
    values = sample.values
    if UNCALCULATED in values:
        raise sample.about(UNCALCULATED, NO_SAVED_VALUE, *sample.leaving_out)
    if sample.stated == "nested":
        problem = f"column {quoted(sample.name)} holds lists, records or bytes, not plain values"
        raise Doubt(problem, *sample.leaving_out)
    booleans = bool(values) and all(boolean(value) is not None for value in values)
    if sample.has_levels or (not sample.declared and (booleans or _is_text(sample))):
        if len(sample.counts) > (limit := _limit(sample)):
            problem = f"column {quoted(sample.name)} is past the limit of {limit:,} levels"
            raise Doubt(problem, *sample.ways_out)
        for value in () if sample.stated == "text" else filter(MARKER.fullmatch, values):
            if not {value, unquoted(value)} & {*reading.not_missing, *sample.levels}:
                choices = ({option: [unquoted(value)]} for option in ("missing", "not_missing"))
                raise sample.about(value, "may mean a missing value", *choices)
        return labels_of(sample, file_mark or evident_mark(values))
    number = next(filter(readings, values), "")
    for word in () if number or booleans else filterfalse(MARKER.fullmatch, values):
        raise sample.about(word, "is not a number, but this column must hold numbers")
    mark = reading.decimal or evident_mark(values) or file_mark
    # A cell such as 1,234.5 leaves no doubt that the other mark groups digits.
    grouped = any(mark and GROUPS_WITH[mark] in v and [*readings(v)] == [mark] for v in values)
    return Notation(
        mark, grouped or bool(reading.decimal), unit(number), sample.missing_words, booleans
    )


def _is_text(sample: Sample) -> bool:
    """Whether a column that nobody declared holds levels. If there is doubt, the user decides."""
    is_stated, choices = sample.stated == "text", sample.ways_out
    values = [value for value in sample.values if is_stated or not MARKER.fullmatch(value)]
    if not (words := values if is_stated else [*filterfalse(readings, values)]):
        return False
    few, n_numbers = sample.has_few_values, len(values) - len(words)
    # Bands such as 3+ or <=20K repeat. A slip such as 1O does not, and a word may mean no value.
    bands = few and all(re.search(r"\d", word) and sample.counts[word] > 1 for word in words)
    near = [] if few else _near_numbers([*filterfalse(readings, words)])
    # A third is enough, since a column of 0 and 1 has few different numbers to set against words.
    if 3 * n_numbers >= len(values) and not bands:
        return False  # Reading it as numbers names the first word.
    if near and 3 * (n_numbers + len(near)) >= len(values):
        example, problem = near[0], "is a date, a time or a number with a unit, not a plain number"
    elif len(values) == sample.count > 2 or len(values) > max(FEW_VALUES, sample.count // 2):
        example, problem = words[0], "is one of many text values that differ, as names do"
    elif pair := twins(values):
        example, problem = pair[1], f"is nearly {quoted(pair[0])}; spell them alike if they are one"
        choices = [{"nominal": [sample.name]}, *sample.leaving_out]
    else:
        return True
    raise sample.about(example, problem, *choices)


def _near_numbers(words: list[str]) -> list[str]:
    """Dates, times and numbers with units. A unit recurs, as the letters of 7590-VHVEG do not."""
    found = [*filter(None, map(_NEAR_NUMBER.fullmatch, words))]
    units = Counter(match["unit"] for match in found)
    return [m[0] for m in found if not m["unit"] or units[m["unit"]] > 1 or len(units) <= 2]
