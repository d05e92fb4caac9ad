import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import Tree

NAMES = st.sampled_from("AB")
TREES = st.recursive(
    st.builds(Tree, NAMES),
    lambda trees: st.builds(Tree, NAMES, st.lists(trees | NAMES | st.none() | st.tuples(trees, NAMES)).map(tuple)),
    max_leaves=8,
)


def test_walk_order_and_repr():
    tree = Tree("Call", ("f", (Tree("One"), Tree("Name", ("x",))), None))
    assert [getattr(node, "constructor", node) for node in tree.walk()] == ["Call", "f", "One", "Name", "x"]
    assert repr(tree) == "Call('f', [One, Name('x')], None)"


@given(TREES)
def test_nodes_follow_walk_order(tree):
    assert tree.nodes() == [item for item in tree.walk() if isinstance(item, Tree)]


@given(TREES, TREES)
def test_equality_and_hash_are_structural(tree, other):
    assert len({tree, copy.deepcopy(tree)}) == 1
    assert (tree == other) == (repr(tree) == repr(other))


def test_tree_is_immutable():
    tree = Tree(constructor="A", children=("x",))
    with pytest.raises(AttributeError):
        tree.children = ()
    assert copy.replace(tree, constructor="B") == Tree("B", ("x",))
