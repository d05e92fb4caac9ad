"""Conversion between the trees of a lambda language and the normal forms of a CCG."""

from astgen.ccg.meanings import Meanings
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages.logic import PlainLambda, TypedLambda
from astgen.languages.logic.lambdas import AGGREGATORS, QUANTIFIERS
from astgen.semantics import Apply, Constant, Lambda, Subtypes, Term, Variable, beta_reduce
from astgen.semantics.normal import NormalForm, normalize_term
from astgen.semantics.notation import write_term


def convert_to_form(language: PlainLambda, tree: Tree) -> NormalForm:
    return normalize_term(language.term(tree))


def convert_to_tree(language: PlainLambda, term: Term) -> Tree:
    """Return the tree of `term`, or raise CodeError if `language` cannot express it."""
    if isinstance(language, TypedLambda):
        return language.parse(write_term(term))
    return language.sort_operands(language.parse(_write_untyped(term, language.prefix)))


def build_meanings(language: PlainLambda) -> Meanings:
    """Return an analyzer that lets the chart prune meanings which the signature of `language` would reject."""
    signature, remove_prefix = language.signature, language.remove_prefix
    if isinstance(language, TypedLambda):
        return Meanings(Subtypes(signature.parents))

    return Meanings(
        sorts={remove_prefix(slot): list(map(remove_prefix, sorts)) for slot, sorts in signature.fillers.items()}
    )


def _write_untyped(term: Term, prefix: str) -> str:
    """Write `term` in an untyped notation, where a quantifier binds its variable without a lambda."""
    match term:
        case Variable() | Constant():
            return write_term(term).replace(":", f":{prefix}")
        case Lambda(variable, type_name, body):
            return f"({prefix}lambda {variable} {type_name} {_write_untyped(body, prefix)})"
        case Apply(Constant() as operator, arguments):
            first, tokens = arguments[0], [prefix + _write_untyped(operator, prefix)]
            if isinstance(first, Lambda) and operator.name in (*QUANTIFIERS, *AGGREGATORS):
                bound = Variable(first.variable)
                arguments = (bound, *(beta_reduce(Apply(argument, (bound,))) for argument in arguments))
            return f"({' '.join(tokens + [_write_untyped(argument, prefix) for argument in arguments])})"
    raise CodeError(f"an untyped language cannot apply a variable to arguments: {write_term(term)}")
