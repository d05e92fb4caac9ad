"""Normal forms of terms: beta-reduced, with de Bruijn indices, and with flattened, sorted conjunctions.

Terms that differ only in those respects have equal normal forms, so a chart can merge them.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from astgen.semantics.notation import parse_constant, parse_term
from astgen.semantics.terms import (
    COMMUTATIVE_OPERATORS,
    Apply,
    Constant,
    Lambda,
    Term,
    Variable,
    beta_reduce,
    require_closed,
)
from astgen.semantics.types import Function, Type, parse_type

CONSTANT, BINDER = -1, -2
# Normalization drops the types of these constants, so that the same rules apply to typed and untyped lexicons.
LOGICAL_TYPES = {"and": "<t*,t>", "or": "<t*,t>", "not": "<t,t>", "exists": "<<e,t>,t>", "true": "t"}
_CONNECTIVES = ("and", "or", "not", "implies")


class NormalForm(NamedTuple):
    """A lambda, or a constant or variable with the arguments that it is applied to."""

    label: str  # a constant as `name:type`, or the type of a lambda's variable
    head: int  # CONSTANT, BINDER, or a variable's de Bruijn index
    parts: tuple[NormalForm, ...]  # the arguments, or a lambda's body
    free_depth: int  # how many enclosing lambdas it depends on

    def walk(self) -> Iterator[NormalForm]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def is_variable(self) -> bool:
        return self.head >= 0

    @property
    def is_name(self) -> bool:
        return self.head == CONSTANT and not self.parts


TRUE = NormalForm("true", CONSTANT, (), 0)
_INNERMOST_VARIABLE = NormalForm("", 0, (), 1)


def _create_lambda(type_name: str, body: NormalForm) -> NormalForm:
    return NormalForm(type_name, BINDER, (body,), body.free_depth and body.free_depth - 1)


def _create_node(label: str, head: int, parts: Sequence[NormalForm]) -> NormalForm:
    if label in COMMUTATIVE_OPERATORS and len(parts) > 1:
        operands: set[NormalForm] = set()
        for part in parts:
            operands.update(part.parts if part.label == label else (part,))
        if label == "and":
            operands.discard(TRUE)
        if len(operands) < 2:
            return operands.pop() if operands else TRUE
        parts = sorted(operands)
    free_depth = head + 1
    for part in parts:
        if part.free_depth > free_depth:
            free_depth = part.free_depth
    return NormalForm(label, head, tuple(parts), free_depth)


def _shift_indices(form: NormalForm, offset: int, depth: int = 0) -> NormalForm:
    label, head, parts, free_depth = form
    if free_depth <= depth or not offset:
        return form
    if head == BINDER:
        return _create_lambda(label, _shift_indices(parts[0], offset, depth + 1))
    shifted_parts = tuple([_shift_indices(part, offset, depth) for part in parts])
    return NormalForm(label, head + offset if head >= depth else head, shifted_parts, free_depth + offset)


def _substitute_index(form: NormalForm, depth: int, value: NormalForm) -> NormalForm:
    label, head, parts, _ = form
    if head == BINDER:
        return _create_lambda(label, _substitute_index(parts[0], depth + 1, value)) if form.free_depth > depth else form
    arguments = [_substitute_index(part, depth, value) if part.free_depth > depth else part for part in parts]
    if head != depth:
        return _create_node(label, head - (head > depth), arguments)
    result = _shift_indices(value, depth)
    for argument in arguments:
        result = apply(result, argument)
    return result


def apply(function: NormalForm, argument: NormalForm) -> NormalForm:
    """Return the normal form of `function(argument)`. Raises RecursionError if an ill-typed term has none."""
    if function.head != BINDER:
        return _create_node(function.label, function.head, (*function.parts, argument))
    if argument == _INNERMOST_VARIABLE and not function.free_depth:
        return function.parts[0]
    return _substitute_index(function.parts[0], 0, argument)


def compose(outer: NormalForm, inner: NormalForm) -> NormalForm:
    """Return `λx. outer(inner(x))`. Both forms must be closed."""
    return _create_lambda(inner.label if inner.head == BINDER else "e", apply(outer, apply(inner, _INNERMOST_VARIABLE)))


def eta_expand(form: NormalForm, arity: int) -> NormalForm:
    """Return an equivalent form that starts with at least `arity` lambdas."""
    if not arity:
        return form
    body = apply(_shift_indices(form, 1), _INNERMOST_VARIABLE)
    return _create_lambda(form.label if form.head == BINDER else "e", eta_expand(body, arity - 1))


def lift_connectives(form: NormalForm) -> NormalForm:
    """Apply each connective that has a lambda operand pointwise: `and(f, λx. g(x))` becomes `λx. and(f(x), g(x))`."""
    if form.head == BINDER:
        return _create_lambda(form.label, lift_connectives(form.parts[0]))
    parts = [lift_connectives(part) for part in form.parts]
    function = next((part for part in parts if part.head == BINDER), None)
    if function is None or form.label.partition(":")[0] not in _CONNECTIVES:
        return _create_node(form.label, form.head, parts)
    bodies = [apply(_shift_indices(part, 1), _INNERMOST_VARIABLE) for part in parts]
    return _create_lambda(function.label, lift_connectives(_create_node(form.label, form.head, bodies)))


def normalize_term(term: Term | str) -> NormalForm:
    """Return the normal form of the closed `term`. Typed functions are eta-expanded: `state:<s,t>` becomes `λx.
    state(x)`.
    """
    term = parse_term(term) if isinstance(term, str) else term
    return _convert_term(beta_reduce(require_closed(term)), ())


def _convert_term(term: Term, bound_names: tuple[str, ...]) -> NormalForm:
    if isinstance(term, Lambda):
        return _create_lambda(term.type, _convert_term(term.body, (term.variable, *bound_names)))
    function, arguments = (term.function, term.arguments) if isinstance(term, Apply) else (term, ())
    if isinstance(function, Variable):
        return _create_node(
            "", bound_names.index(function.name), [_convert_term(argument, bound_names) for argument in arguments]
        )
    assert isinstance(function, Constant)
    if function.name in COMMUTATIVE_OPERATORS and len(arguments) == 1:
        return _convert_term(arguments[0], bound_names)
    parameter_types, _ = split_function_type(function.type or "")
    if len(arguments) < len(parameter_types) and function.name not in COMMUTATIVE_OPERATORS:
        fresh_name, parameter_type = f"{len(bound_names)}", parameter_types[len(arguments)]
        type_name = str(parameter_type) if isinstance(parameter_type, Function) or parameter_type == "t" else "e"
        return _convert_term(
            Lambda(fresh_name, type_name, Apply(function, (*arguments, Variable(fresh_name)))), bound_names
        )
    is_untyped = function.type is None or function.name in LOGICAL_TYPES
    label = function.name if is_untyped else f"{function.name}:{function.type}"
    return _create_node(label, CONSTANT, [_convert_term(argument, bound_names) for argument in arguments])


def split_function_type(type_name: str) -> tuple[list[Type], str]:
    """Return the parameter types and the result type of the type written `type_name`."""
    result_type = parse_type(type_name) if type_name.startswith("<") else type_name
    arguments = []
    while isinstance(result_type, Function):
        arguments.append(result_type.argument)
        result_type = result_type.result
    return arguments, result_type


def convert_to_term(form: NormalForm, typed: bool = False, order: Mapping[str, int] | None = None) -> Term:
    """Return `form` as a term with named variables.

    `typed` restores the types of the connectives. Unary conjuncts come first; ties follow the rank that `order`
    gives their constants.
    """
    counter, ranks = count(), order or {}

    def get_sort_key(part: NormalForm) -> list[int]:
        constant_ranks = [ranks[node.label] for node in part.walk() if node.head == CONSTANT and node.label in ranks]
        is_noun = len(part.parts) == 1 and part.parts[0].is_variable
        return [0] if part.is_variable else [1 if is_noun else 2, *constant_ranks]

    def build_term(form: NormalForm, bound_names: tuple[str, ...]) -> Term:
        label, head, parts, _ = form
        if head == BINDER:
            variable = f"${next(counter)}"
            return Lambda(variable, label, build_term(parts[0], (variable, *bound_names)))
        function: Term = Variable(bound_names[head]) if head >= 0 else parse_constant(label)
        if typed and label in LOGICAL_TYPES:
            function = Constant(label, LOGICAL_TYPES[label])
        ordered = sorted(parts, key=get_sort_key) if label in COMMUTATIVE_OPERATORS else parts
        return Apply(function, tuple(build_term(part, bound_names) for part in ordered)) if parts else function

    return build_term(form, ())
