"""Parsing and printing of terms, in typed notation and in mathematical notation."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, count

from astgen.errors import CodeError
from astgen.semantics.sexpression import Expression, format_expression, parse_expressions
from astgen.semantics.terms import Apply, Constant, Lambda, Term, Variable, get_operator

_INFIX_SYMBOLS = {"and": "∧", "or": "∨", "implies": "→", "=": "=", "<": "<", ">": ">"}  # noqa: RUF001
_CONNECTIVES = ("and", "or", "implies")
_QUANTIFIER_SYMBOLS = {"exists": "∃", "forall": "∀"}


def parse_term(text: str) -> Term:
    """Parse `text`, such as `(lambda $0:e (flight:<e,t> $0))`. Variables start with `$`, and types are optional.

    Returns:
        The term.

    Raises:
        CodeError: `text` is not exactly one term.
    """
    expressions = parse_expressions(text)
    if len(expressions) != 1:
        raise CodeError(f"expected one term, got {len(expressions)}")
    return _build_term(expressions[0])


@lru_cache(maxsize=4096)
def parse_constant(symbol: str) -> Constant:
    """Parse `name` or `name:type`."""
    name, _, type_name = symbol.rpartition(":")
    return Constant(name, type_name) if name and type_name else Constant(symbol)


def _build_term(expression: Expression) -> Term:
    match expression:
        case str(symbol):
            return Variable(symbol) if symbol.startswith("$") else parse_constant(symbol)
        case ["lambda", str(binder), body] if binder.startswith("$"):
            variable, _, type_name = binder.partition(":")
            return Lambda(variable, type_name or "e", _build_term(body))
        case [function, *arguments] if arguments and function != "lambda":
            return Apply(_build_term(function), tuple(map(_build_term, arguments)))
    raise CodeError(
        f"expected (lambda $variable:type body) or (function argument ...), got {format_expression(expression)}"
    )


def write_term(term: Term) -> str:
    """Return `term` in the notation that `parse_term` reads."""
    match term:
        case Variable(name):
            return name
        case Constant(name, type_name):
            return f"{name}:{type_name}" if type_name else name
        case Lambda(variable, type_name, body):
            return f"(lambda {variable}:{type_name} {write_term(body)})"
    return f"({' '.join(map(write_term, (term.function, *term.arguments)))})"


def show(term: Term, names: Mapping[str, str] | None = None) -> str:
    """Format a term in mathematical notation, without types.

    Args:
        term: The term to format.
        names: The display name of each free variable.

    Returns:
        Text such as `λx. flight(x) ∧ to(x, PRG)`.
    """
    names = names or {}
    match term:
        case Variable(name):
            return names.get(name, name)
        case Constant(name):
            return name
        case Lambda():
            return _format_binder("λ", term, names)
        case Apply(Constant(name), (Lambda() as abstraction,)) if name in _QUANTIFIER_SYMBOLS:
            return _format_binder(_QUANTIFIER_SYMBOLS[name], abstraction, names)
        case Apply(Constant("not"), (operand,)):
            return f"¬{_format_operand(operand, names)}"
        case Apply(Constant(name), arguments) if name in _INFIX_SYMBOLS and len(arguments) > 1:
            return f" {_INFIX_SYMBOLS[name]} ".join(
                _format_operand(argument, names, name in _CONNECTIVES) for argument in arguments
            )
    return f"{_format_operand(term.function, names)}({', '.join(show(argument, names) for argument in term.arguments)})"


def _format_binder(symbol: str, abstraction: Lambda, names: Mapping[str, str]) -> str:
    letters = chain("fghxyzuvw" if abstraction.type.startswith("<") else "xyzuvw", (f"x{index}" for index in count(1)))
    letter = next(letter for letter in letters if letter not in names.values())
    return f"{symbol}{letter}. {show(abstraction.body, {**names, abstraction.variable: letter})}"


def _format_operand(term: Term, names: Mapping[str, str], comparisons_bind_tighter: bool = False) -> str:
    low_precedence = (*_CONNECTIVES, *_QUANTIFIER_SYMBOLS, *(() if comparisons_bind_tighter else _INFIX_SYMBOLS))
    return (
        f"({show(term, names)})"
        if isinstance(term, Lambda) or get_operator(term) in low_precedence
        else show(term, names)
    )
