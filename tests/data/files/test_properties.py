"""Seeded tables and seeded damage: the right values or a clear error, however the file is cut."""

import csv
import datetime
import io
import random
import re
import zipfile
from fractions import Fraction

import pytest

from reference import InputError
from reference.data.files import Reading, open_table, read_table
from reference.data.files.decimals import scan
from reference.data.files.text import text_source
from tests.data.files.samples import cells, contents, written
from tests.data.files.test_forms import FORMS
from tests.data.files.test_workbook import NUMBERS, workbook

WORDS = [
    "red",
    "Köln",
    "a, b",
    "x;y",
    'say "hi"',
    "two\nlines",
    "it's",
    "None",
    "東京",
    "a|b",
    '5" nail x y z',
]
DATED = [["price", "day"], [1, datetime.date(2024, 1, 31)], [2, datetime.timedelta(1)]]


def decimal(rng):
    def digits():
        return "".join(rng.choices("0123456789", k=rng.choice([1, 1, 2, 4, 9, 17, 19, 20, 45])))

    body = rng.choice([digits(), f"{digits()}.{digits()}", f".{digits()}", f"{digits()}."])
    exponent = rng.choice(["", "", "", f"e{rng.randint(-320, 320)}", f"E{rng.randint(-9, 9):+03}"])
    return rng.choice(["", "", "-", "+"]) + body + exponent


def test_the_scan_accepts_just_the_grammar(effort):
    rng = random.Random(0)
    grammar = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
    for _ in range(200 * effort):
        texts = [
            "".join(rng.choices("01239.,-+eE é", k=rng.randrange(8)))
            for _ in range(rng.choice([1, 3, 200]))
        ]
        found = scan("".join(text + "\r" for text in texts).encode())
        for text, missing, negative, digits, power, _ in zip(
            texts, *(p.tolist() for p in found), strict=True
        ):
            is_plain = grammar.fullmatch(text) and not re.search(r"[eE][-+]?0*[1-9]...", text)
            assert missing != bool(is_plain) or re.search(r"[eE][-+]?10..", text), text
            if not missing:
                value = (-1) ** negative * digits * Fraction(10) ** power
                assert value == Fraction(text.replace(",", ".")), text


def test_random_tables_come_back_exactly_in_any_chunks(saved, effort):
    rng = random.Random(1)
    for _ in range(60 * effort):
        n_rows, mark = rng.choice([6, 8, 30, 130]), rng.choice(".,")
        columns, expected = [], {}
        for name in "abcde"[: rng.randint(2, 5)]:
            is_text, words = name != "a" and rng.random() < 0.3, rng.sample(WORDS, 2)
            values = [rng.choice(words) if is_text else decimal(rng) for _ in range(n_rows)]
            values = [
                rng.choice(["", "NA"]) if name != "a" and rng.random() < 0.1 else v for v in values
            ]
            expected[name] = [
                None if v in ("", "NA") else v if is_text else Fraction(v) for v in values
            ]
            columns.append([name, *(v.replace(".", mark) for v in values)])
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        text = written(
            zip(*columns, strict=True),
            rng.choice(["\n", "\r\n"]),
            delimiter=rng.choice(",;\t"),
            quoting=quoting,
        )
        with open_table(saved(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))) as file:
            whole, chunks = file.read(), [*file.chunks(rng.choice([1, 2, 7]))]
        assert contents(whole) == expected, text
        assert {chunk.X.schema for chunk in chunks} == {whole.X.schema}
        for index, name in enumerate(expected):
            assert [x for chunk in chunks for x in cells(chunk.X.columns[index])] == expected[name]


def test_rows_are_those_of_the_csv_module_wherever_a_batch_ends(effort):
    rng, compared = random.Random(3), 0
    for _ in range(2_000 * effort):
        size = rng.choice([1, 5, 100])
        text = "".join(rng.choices(['"a"', '""', '"', "b", ",", ",", "\n"], k=rng.randrange(14)))
        lines = io.StringIO(text + "\n")
        try:
            expected = [*map("\r".join, csv.reader(lines, strict=True))]
        except csv.Error:
            continue
        source = text_source(io.BytesIO(lines.getvalue().encode()), Reading("utf-8", ","), (), size)
        assert [record for _, record in source.rows()] == expected, text
        compared += 1
    assert compared > 500 * effort


def damaged(content, rng):
    content = bytearray(content)
    pieces = [
        *(bytes([c]) for c in b',;\t"\n\r\0 .-e9%$\xff\xc3'),
        b"",
        b"NA",
        b"Total",
        b"1e9999",
        b"\xff\xfe",
    ]
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(content) + 1)
        piece = rng.choice(
            [rng.choice(pieces), rng.randbytes(1), content[rng.randrange(start + 1) :][:40]]
        )
        content[start : start + rng.choice([0, 0, 1, 3, 40])] = piece
    return bytes(content)


def damaged_inside(book, rng):
    """Damage to the archive itself fails its checksum, and so never reaches the cells."""
    pieces = [
        b"-1",
        b"0",
        b"9" * 12,
        b"1e999",
        b"NaN",
        b"b",
        b"d",
        b"e",
        b"s",
        b"A0",
        b"ZZZZ1",
        b"",
    ]
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        victim = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 20])
        for name in old.namelist():
            content = old.read(name)
            for _ in range(rng.randint(1, 3) * (name == victim)):
                value = rng.choice([*re.finditer(rb'(?<==")[^"]*|(?<=>)[^<]*', content)])
                content = content[: value.start()] + rng.choice(pieces) + content[value.end() :]
            new.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("kind", "damage", "count"),
    [("text", damaged, 400), ("workbook", damaged, 100), ("workbook", damaged_inside, 150)],
)
def test_damage_gives_a_table_or_a_clear_error(saved, effort, kind, damage, count):
    rng = random.Random(2)
    texts = [form if isinstance(form, bytes) else form.encode() for form in FORMS.values()]
    originals = texts if kind == "text" else [workbook(a=NUMBERS), workbook(a=DATED)]
    options = [{}] * 4 + [
        *({"nominal": ["rooms"]}, {"decimal": "comma"}, {"names": ["a", "", "price", "d"]}),
        *({"skip": ["ragged", "totals", "2"]}, {"pad_rows": True}, {"encoding": "utf-16"}),
        *({"delimiter": "space"}, {"ordinal": {"rooms": ["2", "3", "4", "5"]}}),
    ]
    outcomes = set()
    for _ in range(count * effort):
        path = saved(damage(rng.choice(originals), rng))
        try:
            data = read_table(
                path, Reading(**rng.choice(options)), target=rng.choice([None, "price"])
            )
        except InputError as error:
            outcomes.add(str(error).startswith(f"{path}: ") and "error")
        else:
            outcomes.add(all(len(c) == len(data.lines) for c in data.X.columns) and "table")
    assert {"error"} <= outcomes <= {"error", "table"}
