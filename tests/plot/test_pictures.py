from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex

from reference import (
    InputError,
    cross_validate,
    fit_classification_tree,
    fit_regression_tree,
    plot,
)
from reference.linear import Epoch
from reference.plot.colours import PALETTE
from tests.display.samples import AWKWARD, chain, long_named_tree, printed, tree_of


def texts(figure, folder):
    plot.save(figure, folder / "picture.svg")
    return [text.text for text in ElementTree.parse(folder / "picture.svg").iterfind(".//{*}text")]


def multiway_tree():
    X = [[level, x] for level in AWKWARD[:6] for x in range(3)]
    return fit_classification_tree(X, np.arange(18) * 7 % 13, nominal=[0], branches=4, max_depth=2)


@pytest.mark.parametrize("make", [long_named_tree, multiway_tree])
def test_boxes_are_apart_and_on_the_page_and_hold_their_text(make):
    figure = plot.draw_tree(tree := make())
    figure.set_dpi(150)
    (axes,), renderer = figure.axes, FigureCanvasAgg(figure).get_renderer()
    boxes = [a.get_window_extent(renderer) for a in axes.patches if not a.get_fill()]
    assert len(boxes) == len(tree.nodes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    for text in axes.texts:
        corners, in_heading = text.get_window_extent(renderer).corners(), text.get_position()[1] < 0
        holders = [figure.bbox] if in_heading else boxes
        assert any(box.count_contains(corners) == 4 for box in holders), text


def test_users_text_stays_text_whatever_matplotlibs_settings(tmp_path):
    X = np.arange(len(AWKWARD))[:, None]
    with matplotlib.rc_context({"text.usetex": True}):
        figure = plot.draw_tree(fit_classification_tree(X, AWKWARD, names=["$x$"]), "$y$")
    lines = texts(figure, tmp_path)
    assert {f"{text}  (1\xa0row)" for text in map(printed, AWKWARD)} <= {*lines}
    assert {"$x$ ≤\xa00.5", "$y$: 14 leaves, depth 13", "4 more"} <= {*lines}
    assert r"fitted $\frac$" in texts(plot.draw_residuals([1], [1], r"$\frac$"), tmp_path)


def test_a_character_that_no_font_has_gets_one_warning_with_the_remedy(tmp_path):
    with pytest.warns(UserWarning, match=r"no installed font has \U0010fffd.*\.svg") as caught:
        plot.save(plot.draw_tree(tree_of("\U0010fffd")), tmp_path / "tree.png")
    assert sum("font" in str(warning.message) for warning in caught) == 1


def test_the_bar_shows_each_class_in_its_colour_and_share():
    axes = plot.draw_tree(fit_classification_tree([[0]] * 4, list("abbb"))).axes[0]
    bar = {to_hex(a.get_facecolor()): a.get_width() for a in axes.patches if a.get_height() < 0}
    assert bar[PALETTE[1]] == pytest.approx(3 * bar[PALETTE[0]])


def test_a_huge_tree_is_cut_and_says_so():
    lines = [text.get_text() for text in plot.draw_tree(chain(300)).axes[0].texts]
    assert "300 leaves, depth 299" in lines
    assert any("284 of its 300 leaves" in line for line in lines)


def test_pruning_draws_the_path_and_marks_the_chosen_tree():
    tree = fit_regression_tree([[0], [1], [2], [3]], [0, 2, 10, 10])
    path, chosen, ring = plot.draw_pruning(tree, tree.prune(alpha=1)).axes[0].lines
    assert path.get_xydata().tolist() == [[3, 0], [2, 0.5], [1, 20.75]]
    assert (chosen.get_label(), ring.get_xydata().tolist()) == ("chosen: 2 leaves", [[2, 0.5]])


def test_cross_validation_is_marked_on_its_held_out_risk():
    X, y = np.arange(40)[:, None], np.arange(40) // 20 * 100 + np.arange(40) % 2
    found = cross_validate(fit_regression_tree(X, y), X, y, folds=4)
    *_, ring = plot.draw_pruning(found).axes[0].lines
    assert ring.get_xydata().tolist() == [[2, found.table[found.chosen].cv_risk]]


def test_residuals_are_points_or_else_a_density_of_all_rows():
    axes = plot.draw_residuals([1, 2, np.inf], [3, 4, 5]).axes[0]
    assert axes.collections[0].get_offsets().tolist() == [[1, 3], [2, 4]]
    assert "1 more left out" in axes.get_title()
    many = plot.draw_residuals(*np.random.default_rng(0).normal(size=(2, 6000)))
    assert many.axes[0].collections[0].get_array().sum() == 6000
    with pytest.raises(InputError, match="one number for each row"):
        plot.draw_residuals([1, 2], [1])


@pytest.mark.parametrize(("size", "unit"), [(1.7e308, "1e308"), (5e-324, "1e-300")])
def test_the_ends_of_the_float_range_are_drawn_in_a_stated_unit(size, unit, tmp_path):
    figure = plot.draw_residuals([-size, size], [size, -size])
    assert f"residual, in units of {unit}" in texts(figure, tmp_path)


def test_a_descent_is_drawn_above_the_least_error_and_marks_what_is_off_the_scale(tmp_path):
    trace = [Epoch(k, loss, 1.0, 0.5) for k, loss in enumerate([1002, 3, 2, np.inf, np.nan])]
    figure = plot.draw_descent(trace, least=2)
    line, low, high = figure.axes[0].lines
    assert line.get_ydata()[:2].tolist() == [1000, 1]
    assert (low.get_xdata().tolist(), high.get_xdata().tolist()) == ([2], [3, 4])
    assert any("Triangles" in line for line in texts(figure, tmp_path) if line)


@pytest.mark.parametrize(("ending", "mark"), [("PNG", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_a_picture_has_the_same_bytes_every_time(ending, mark, tmp_path):
    paths = [tmp_path / f"{stem}.{ending}" for stem in "ab"]
    for path in paths:
        plot.save(plot.draw_tree(chain(2)), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert mark in paths[0].read_bytes()[:300]


def test_an_unknown_ending_is_refused_and_the_file_is_kept(tmp_path):
    (path := tmp_path / "data.csv").write_text("kept")
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        plot.save(plot.draw_tree(chain(2)), path)
    assert path.read_text() == "kept"


def test_a_notebook_gets_a_png():
    assert plot.draw_tree(chain(2))._repr_png_().startswith(b"\x89PNG")
