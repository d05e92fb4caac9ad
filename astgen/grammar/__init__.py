"""ASDL grammars and the trees that they describe."""

from astgen.grammar.check import read_grammar
from astgen.grammar.schema import Constructor, Field, Grammar
from astgen.grammar.tree import DEPTH_LIMIT_MESSAGE, MAX_DEPTH, Tree, Value, get_items

__all__ = [
    "DEPTH_LIMIT_MESSAGE",
    "MAX_DEPTH",
    "Constructor",
    "Field",
    "Grammar",
    "Tree",
    "Value",
    "get_items",
    "read_grammar",
]
