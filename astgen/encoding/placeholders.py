"""Delexicalization: a request with plain placeholders for its unusual literals, and the way back for its answers.

A network that rarely saw a negative decimal writes `total / -1` for `divide total by -1.5`. It does write `total / 37`
for `divide total by 37`, which shows where the literal belongs.
"""

import re
from itertools import count
from typing import NamedTuple

from astgen.encoding.literals import Literal, LiteralKind
from astgen.encoding.spans import Tokenized
from astgen.encoding.tree_values import has_negation
from astgen.grammar import Tree
from astgen.languages import Language

_FIRST_NUMBER, _NUMBER_STEP = 37, 6  # unlike the constants that code holds for other reasons
_TEXT_FORMATS = {LiteralKind.STRING: "'{}'", LiteralKind.URL: "'{}'", LiteralKind.PATH: "{}"}
# A string, which is skipped, or an integer.
_STRING_OR_INTEGER = re.compile(r"""(['"])(?:\\.|(?!\1)[^\\])*\1|(?<![\w.$])\d+(?![\w.])""")


class DelexicalizedRequest(NamedTuple):
    text: str
    numbers: dict[str, str]  # the value that each placeholder stands for
    strings: dict[str, str]

    def restore_literals(self, tree: Tree, language: Language) -> Tree:
        """`tree` with the value of each placeholder. Raises ValueError if `language` has no such tree."""
        if self.numbers:
            # Through the text, since a sign or a decimal point may need other constructors.
            template = "({})" if has_negation(language) else "{}"
            values = {
                placeholder: template.format(value) if value.startswith("-") else value
                for placeholder, value in self.numbers.items()
            }
            code = _STRING_OR_INTEGER.sub(lambda match: values.get(match[0], match[0]), language.render(tree))
            tree = language.parse(code)
        return self._restore_strings(tree)

    def _restore_strings(self, tree: Tree) -> Tree:
        return tree.map_items(
            lambda item: self.strings.get(item, item) if isinstance(item, str) else self._restore_strings(item)
        )

    def is_restored(self, tree: Tree) -> bool:
        """Whether no placeholder remains in `tree`, as it does inside a longer value."""
        placeholders = [*self.numbers, *self.strings]
        restored = {*self.strings.values(), *(value.removeprefix("-") for value in self.numbers.values())}
        values = [value for value in tree.values() if value.removeprefix("-") not in restored and value not in restored]
        return not any(placeholder in value for value in values for placeholder in placeholders)


def delexicalize_request(request: Tokenized) -> DelexicalizedRequest | None:
    """`request` with placeholders, or None if all its literals are plain already."""
    text, index = request.text, 0
    parts: list[str] = []
    numbers: dict[str, str] = {}
    strings: dict[str, str] = {}
    unused_numbers = (str(number) for number in count(_FIRST_NUMBER, _NUMBER_STEP) if str(number) not in text)
    unused_suffixes = (suffix for suffix in count(1) if f"item{suffix}" not in text)
    for literal in request.literals:
        typed, end = text[literal.start : literal.end], literal.end
        if literal.kind in (LiteralKind.NUMBER, LiteralKind.RANGE_BOUND) and not typed.isdigit():
            replacement, end = next(unused_numbers), _find_number_end(literal)
            numbers[replacement] = literal.value
        elif literal.kind in _TEXT_FORMATS and not literal.value.isalpha():
            placeholder = f"item{next(unused_suffixes)}{'.txt' if literal.kind == LiteralKind.PATH else ''}"
            strings[placeholder] = literal.value
            replacement = _TEXT_FORMATS[literal.kind].format(placeholder)
        else:
            continue
        parts += text[index : literal.start], replacement
        index = end
    return DelexicalizedRequest("".join(parts) + text[index:], numbers, strings) if parts else None


def _find_number_end(literal: Literal) -> int:
    """The offset before the unit, or the dash of a range, that `literal` ends with."""
    return next((token.end for token in literal.substitutes if token.text != "-"), literal.end)
