"""Syntactic categories: atoms such as `NP[sg]`, variables such as `X`, and functors such as `(S\\NP)/NP`."""

import re
from dataclasses import dataclass
from functools import cache

from astgen.errors import CodeError

FORWARD, BACKWARD = "/", "\\"
_ATOM = re.compile(r"([A-Za-z]\w*)(?:\[([^\[\]]*)\])?")
_FEATURE = re.compile(r"\w+(=(?![XYZ]\d*$)\w+)?")
_VARIABLE = re.compile(r"[XYZ]\d*|var")
_MAX_CHARACTERS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Category:
    """Categories are interned, so they compare by identity. Create one with `parse_category`."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class CategoryVariable(Category):
    """A variable over categories, `X`, or over feature sets, `[X]`."""


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSet(Category):
    """The bracketed part of an atom. It is a category so that variables bind to it in the same way."""

    values: frozenset[str]


@dataclass(frozen=True, eq=False, repr=False)
class Atom(Category):
    name: str
    features: Category  # a FeatureSet or a variable


@dataclass(frozen=True, eq=False, repr=False)
class Functor(Category):
    result: Category
    slash: str
    argument: Category


@cache
def create_variable(text: str) -> CategoryVariable:
    return CategoryVariable(text)


@cache
def create_feature_set(values: frozenset[str]) -> FeatureSet:
    return FeatureSet(f"[{','.join(sorted(values))}]" if values else "", values)


NO_FEATURES = create_feature_set(frozenset())


@cache
def create_atom(name: str, features: Category) -> Atom:
    return Atom(name + features.text, name, features)


@cache
def create_functor(result: Category, slash: str, argument: Category) -> Functor:
    left, right = (f"({part})" if isinstance(part, Functor) else part.text for part in (result, argument))
    return Functor(f"{left}{slash}{right}", result, slash, argument)


def parse_category(text: str) -> Category:
    """Parse a category. Slashes associate to the left: `S\\NP/NP` is `(S\\NP)/NP`.

    Inside a functor, `X`, `Y` and `Z` (with optional digits), `var`, and a repeated `T` are variables.

    Raises:
        CodeError: `text` is not a category, or is longer than 200 characters.
    """
    text = text.strip()
    if len(text) > _MAX_CHARACTERS:
        raise CodeError(f"the category '{text[:40]}…' has {len(text):,} characters; the limit is {_MAX_CHARACTERS}")
    tokens = [match[0] for match in re.finditer(rf"{_ATOM.pattern}|\S", text)][::-1]
    has_slash = FORWARD in tokens or BACKWARD in tokens
    variables = {token for token in tokens if _VARIABLE.fullmatch(token) or (token == "T" and tokens.count("T") > 1)}
    error = CodeError(f"'{text}' is not a category; write one such as (S\\NP[sg])/NP")

    def parse_operand() -> Category:
        token = tokens.pop() if tokens else ""
        if has_slash and token in variables:
            return create_variable(token)
        if match := _ATOM.fullmatch(token):
            name, features = match.groups()
            return create_atom(name, NO_FEATURES if features is None else _parse_features(features))
        if token == "(":
            inner = parse_functor()
            if tokens and tokens.pop() == ")":
                return inner
        raise error

    def parse_functor() -> Category:
        result = parse_operand()
        while tokens and tokens[-1] in (FORWARD, BACKWARD):
            result = create_functor(result, tokens.pop(), parse_operand())
        return result

    category = parse_functor()
    if tokens:
        raise error
    return category


def _parse_features(text: str) -> Category:
    values = [value.strip() for value in text.split(",")]
    if len(values) == 1 and _VARIABLE.fullmatch(values[0]):
        return create_variable(f"[{values[0]}]")
    if not all(_FEATURE.fullmatch(value) and not _VARIABLE.fullmatch(value) for value in values):
        raise CodeError(f"'[{text}]' is not a feature list; write [sg], [sg,3], [num=sg], or the variable [X]")
    return create_feature_set(frozenset(values))


@cache
def strip_features(category: Category) -> Category:
    """Return `category` without the features of its atoms."""
    if isinstance(category, Functor):
        return create_functor(strip_features(category.result), category.slash, strip_features(category.argument))
    return create_atom(category.name, NO_FEATURES) if isinstance(category, Atom) else category


def get_arity(category: Category) -> int:
    """Return the number of arguments that `category` takes."""
    return 1 + get_arity(category.result) if isinstance(category, Functor) else 0


def is_modifier(category: Category) -> bool:
    return isinstance(category, Functor) and category.result is category.argument


def takes_any_category(category: Category) -> bool:
    """Return whether the next argument of `category` is a bare variable, as in `(X\\X)/X`."""
    return isinstance(category, Functor) and isinstance(category.argument, CategoryVariable)


S, N, NP, PP = map(parse_category, ("S", "N", "NP", "PP"))
# The category of semantically vacuous words, which a lexicon writes as `X/X` with the identity function. It is not
# the functor `X/X`: the chart attaches these words directly, on either side and without any rule.
FILLER = Category("X/X")
