import pytest

from reference import fit_regression_tree
from reference.display.text import name, wrapped
from reference.tree import Condition
from reference.tree.outline import outline
from tests.display.samples import long_named_tree


@pytest.mark.parametrize("max_leaves", [1, 2, 7, 30, 99])
def test_every_leaf_and_row_is_shown_or_counted(max_leaves):
    ends = [e for e in outline(long_named_tree(), max_leaves, 99) if not e.children]
    assert len(ends) == min(max_leaves, 30)
    assert sum(end.hidden or 1 for end in ends) == sum(end.node.n_rows for end in ends) == 30


def test_the_node_with_the_most_error_is_opened_first():
    tree = fit_regression_tree([[x] for x in range(6)], [0, 0, 0, 1, 1000, 1100])
    ends = [entry for entry in outline(tree, 3, 9) if not entry.children]
    assert [end.prediction for end in ends] == ["0.25", "1000", "1100"]


def test_a_long_list_of_levels_counts_the_rest():
    listed, rest = Condition("x", levels=tuple(range(500))).text(brief=True).split(" and ")
    assert rest == f"{500 - len(listed.split(', '))} more}}"


def test_names_that_could_be_misread_are_quoted_and_long_ones_keep_both_ends():
    assert [name(text) for text in ("", " a", "a, b", "a b")] == ["''", "' a'", "'a, b'", "a b"]
    assert name("A" + "x" * 500 + "Z") == f"A{'x' * 38}…{'x' * 38}Z"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("one two three", ["one", "two", "three"]),
        ("snake_case_x", ["snake_", "case_x"]),
        ("abcdefgh", ["abcdef", "gh"]),
        ("日本語の名前", ["日本語", "の名前"]),
        ("e\u0301" * 7, ["e\u0301" * 6, "e\u0301"]),
    ],
)
def test_wrapping(text, lines):
    assert list(wrapped(text, 6)) == lines
