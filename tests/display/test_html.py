"""What a notebook shows, read back with an XML parser."""

from xml.etree import ElementTree

import numpy as np
import pytest

from reference import cross_validate, fit_linear, fit_regression_tree, fit_sgd
from reference.display import html
from tests.display.samples import AWKWARD, chain, printed, tree_of


def parsed(result):
    root = ElementTree.fromstring(result if isinstance(result, str) else result._repr_html_())
    assert {e.tag for e in root.iter()} <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert {"tex2jax_ignore", "mathjax_ignore"} <= {*root.get("class").split()}
    return root


def rows(result, bold=False):
    found = parsed(result).iterfind(".//tbody/tr")
    return [
        [cell.text for cell in row] for row in found if not bold or "bold" in row.get("style", "")
    ]


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(text):
    own = printed(text)
    assert [f"{own} = {own}", own, "2 rows"] in rows(tree_of(text))
    X, y = [[0], [1], [2]], [1, 3, 5]
    fit = fit_linear(X, y, names=[text])
    assert rows(fit) == [["(Intercept)", "1.0"], [text, "2.0"]]
    assert rows(fit.summary())[1][:2] == [text, "2"]
    assert rows(fit_sgd(X, y, names=[text], steps=1, step=1)) == [
        ["(Intercept)", "1.0"],
        [text, "0.0"],
    ]


def test_controls_are_spelt_out():
    assert ["a\\x00\\n\\u202e", "1.0"] in rows(
        fit_linear([[0], [1]], [0, 1], names=["a\0\n\u202e"])
    )


def test_a_fit_shows_its_notes():
    assert "not estimable" in "".join(parsed(fit_linear([[0, 0], [1, 1]], [0, 1])).itertext())


def test_a_tree_lists_each_node_under_its_parent_with_the_leaves_in_bold():
    tree = fit_regression_tree([[0], [1], [2]], [0, 3, 9], branches=3)
    leaves = [
        ["x0 ≤\xa00.5", "0", "1 row"],
        ["0.5 <\xa0x0 ≤\xa01.5", "3", "1 row"],
        ["x0 >\xa01.5", "9", "1 row"],
    ]
    assert rows(tree) == [["all rows", "4", "3 rows"], *leaves]
    assert rows(tree, bold=True) == leaves


def test_a_deep_tree_is_cut_and_says_so():
    tree = chain(100)
    assert len(rows(tree)) == 33
    assert "84 of its 100 leaves are folded into 1 node" in tree._repr_html_()


def test_cross_validation_marks_the_chosen_tree():
    X, y = np.arange(40)[:, None], np.arange(40) // 20 * 100 + np.arange(40) % 2
    assert rows(cross_validate(fit_regression_tree(X, y), X, y, folds=4), bold=True)[0][0] == "2"


def test_a_long_table_keeps_its_ends_and_its_mark_and_counts_the_rest():
    table = html.table([["n"], *([str(n)] for n in range(1000))], marked=500)
    cells = [cell for (cell,) in rows(html.page(table))]
    assert {"0", "500", "999"} <= {*cells}
    assert len(cells) <= html.MAX_ROWS + 2
    assert sum(1 if cell.isdigit() else int(cell.split()[1]) for cell in cells) == 1000
