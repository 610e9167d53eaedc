"""Text that some renderer would take for its own, and trees to show."""

import numpy as np

from reference import fit_classification_tree, fit_regression_tree

AWKWARD = [
    *("=1+1", "[bold]", "<b>", "$x$", r"$\frac$", '"', "&amp;", "\\N\\", "_hidden", "{a|b}"),
    *("größe", "страна", "日本語", "</table><script>"),
]


def printed(text):
    """Braces could be taken for a set of levels, so such a name is quoted."""
    return f"'{text}'" if "{" in text else text


def tree_of(text):
    """A stump with the text as its column's name, as a level and as a class."""
    X = [[text], [text], ["other"]]
    return fit_classification_tree(X, [text, text, "else"], nominal=[0], names=[text])


def long_named_tree():
    """30 leaves."""
    X = np.random.default_rng(0).normal(size=(30, 3))
    names = [f"{x} as measured at the patient's first visit to the clinic" for x in "abc"]
    return fit_regression_tree(X, X.sum(axis=1), names=names)


def chain(n_leaves):
    return fit_classification_tree(np.arange(n_leaves)[:, None], np.arange(n_leaves) % 2)
