"""Typed lambda terms: types, reduction, equivalence, and denotation in a world."""

from astgen.semantics.denotation import World
from astgen.semantics.knowledge import KnowledgeBase
from astgen.semantics.notation import parse_term, show
from astgen.semantics.terms import Apply, Constant, Lambda, Term, Variable, alpha_equivalent, beta_reduce, substitute
from astgen.semantics.types import Function, Subtypes, Type, parse_type, type_of

__all__ = [
    "Apply",
    "Constant",
    "Function",
    "KnowledgeBase",
    "Lambda",
    "Subtypes",
    "Term",
    "Type",
    "Variable",
    "World",
    "alpha_equivalent",
    "beta_reduce",
    "parse_term",
    "parse_type",
    "show",
    "substitute",
    "type_of",
]
