"""DOT as Graphviz itself reads it."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from reference import InputError
from reference.plot import to_dot
from tests.display.samples import AWKWARD, chain, long_named_tree, printed, tree_of


def drawn(source):
    """The lines of text in each node and edge, and in the graph, by title."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    run = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True)
    groups = ElementTree.fromstring(run.stdout).iterfind(".//{*}g")
    return {g.findtext("{*}title"): [t.text for t in g.iterfind("{*}text")] for g in groups}


@pytest.mark.parametrize("text", AWKWARD)
def test_users_text_stays_text(text):
    lines = drawn(to_dot(tree_of(text), target=text))
    text = printed(text)
    assert lines["tree"] == [text]
    assert f"{text} = {text} →\xa0{text} (100.0%) 2 rows" in map(" ".join, lines.values())


def test_every_node_and_edge_is_drawn():
    nodes = (tree := long_named_tree()).nodes
    edges = {f"{node.parent}:e->{node.index}:w" for node in nodes[1:]}
    assert drawn(to_dot(tree)).keys() == {"tree", *map(str, range(59)), *edges}


def test_a_cut_tree_says_so():
    assert "97 of its 100 leaves" in drawn(to_dot(chain(100), max_leaves=4))["tree"][0]
    with pytest.raises(InputError, match="max_leaves"):
        to_dot(chain(2), max_leaves=0)
