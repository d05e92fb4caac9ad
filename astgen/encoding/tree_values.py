"""The numbers and strings among the primitive values of a tree, in any language."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.flat import Flat

_NUMBER = re.compile(r"[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
_RADIX_NUMBER = re.compile(r"0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_TYPED_NAME = re.compile(r"([^\s:]+):[\w<>,]+")  # as `600:_ti` in a logical form
_NEGATION = re.compile(r"usub|u?minus|neg(?:ate|ated|ative|ation)?", re.IGNORECASE)
_FREE_TEXT = "two words"  # a primitive type that admits this holds strings, not names


class TreeValues(NamedTuple):
    texts: set[str]  # every value, and the name of each `name:type`
    strings: set[str]  # the values of types that admit free text
    numbers: set[Decimal]  # with the sign of an enclosing negation


class _GrammarRoles(NamedTuple):
    string_fields: dict[str, tuple[bool, ...]]  # for each constructor, whether each field holds strings
    negations: frozenset[str]


@lru_cache(maxsize=16)
def _find_roles(language: Language) -> _GrammarRoles:
    string_types = {
        slot.field.type for slot in language.system.slots if slot.primitive and slot.primitive.admits(_FREE_TEXT)
    }
    if isinstance(language, Flat):  # its one type holds every token of the code
        string_types.clear()
    constructors = language.grammar.constructors
    return _GrammarRoles(
        {name: tuple(field.type in string_types for field in rule.fields) for name, rule in constructors.items()},
        frozenset(name for name, rule in constructors.items() if len(rule.fields) == 1 and _NEGATION.fullmatch(name)),
    )


def has_negation(language: Language) -> bool:
    """Whether the grammar of `language` has a constructor for a unary minus."""
    return bool(_find_roles(language).negations)


@lru_cache(maxsize=4096)
def parse_number(text: str) -> Decimal | None:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    return Decimal(int(text, 0)) if _RADIX_NUMBER.fullmatch(text) else None


def collect_values(tree: Tree, language: Language) -> TreeValues:
    string_fields, negations = _find_roles(language)
    texts: set[str] = set()
    strings: set[str] = set()
    numbers: set[Decimal] = set()
    pending = [(tree, False)]
    while pending:
        node, is_negated = pending.pop()
        # A negation reaches a number through nodes of one field only: `-(x + 5)` holds 5.
        is_negated = (is_negated and len(node.children) == 1) != (node.constructor in negations)
        for child, is_string in zip(node.children, string_fields[node.constructor], strict=True):
            for item in child if isinstance(child, tuple) else (child,):
                if isinstance(item, Tree):
                    pending.append((item, is_negated))
                elif item is not None:
                    texts.add(item)
                    if is_string:
                        strings.add(item)
                    elif ":" in item and (typed_name := _TYPED_NAME.fullmatch(item)):
                        item = typed_name[1]
                        texts.add(item)
                    if (number := parse_number(item)) is not None:
                        numbers.add(number.copy_negate() if is_negated else number)
    return TreeValues(texts, strings, numbers)
