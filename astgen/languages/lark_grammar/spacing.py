"""Joins tokens: with conventional spaces, and with a separator wherever two tokens would be read as one."""

import re
from dataclasses import dataclass
from itertools import pairwise

from astgen.languages.lark_grammar.matching import compile_regex
from astgen.languages.lark_grammar.pattern import Pattern
from astgen.languages.lark_grammar.syntax import Syntax

_NO_SPACE_AFTER = {"(", "[", "$", "@", "#", "\\", "::", "..", "${"}
_NO_SPACE_BEFORE = {")", "]", ",", ";", ":", ".", "::", ".."}
_SIGNS = {"-", "+", "!", "~", "&", "++", "--"}
_POSTFIXES = {"!", "?", "%", "*", "+", "++", "--", "'"}
# Any other word before a bracket is treated as the name of a function.
_NON_FUNCTION_KEYWORDS = re.compile(
    "all|and|any|as|between|by|case|catch|elif|else|except|exists|for|foreach|from|having|if|in|intersect|is|join|let"
    "|match|not|of|on|or|over|return|select|switch|then|to|union|unless|until|using|values|when|where|while|with",
    re.IGNORECASE,
)
_LOOKAHEAD = 200  # characters after a token that may change how it is read


@dataclass(slots=True)
class Token:
    terminal: str
    text: str
    is_value: bool = False
    opens: bool = False  # a bracket, a quote or a prefixed form
    closes: bool = False
    starts_item: bool = False
    ends_node: bool = False
    is_postfix: bool = False  # the fixed last word of a longer node

    @property
    def symbol(self) -> str:
        return "" if self.is_value else self.text

    @property
    def ends_operand(self) -> bool:
        return self.is_value or self.closes or self.text in (")", "]") or (self.ends_node and self.text[-1].isalnum())


class Spacing:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._regexps = {name: terminal.regexp for name, terminal in syntax.terminals.items()}
        self.separator, separator_terminal = find_separator(syntax)
        # The terminals that lark's lexer tries before it skips the separator.
        definitions = sorted(
            (terminal.to_definition(name) for name, terminal in syntax.terminals.items()),
            key=lambda item: (-item.priority, -item.pattern.max_width, -len(item.pattern.value), item.name),
        )
        names = [definition.name for definition in definitions]
        self._precedes_separator = set(names[: names.index(separator_terminal)]) if self.separator else set()

    def join_tokens(self, tokens: list[Token]) -> str:
        if not self.separator or not tokens:
            return "".join(token.text for token in tokens)
        # From right to left, because how a token is read depends on what follows it.
        pieces, rest = [tokens[-1].text], tokens[-1].text
        for index, (right, left) in zip(range(len(tokens) - 2, -1, -1), pairwise(reversed(tokens)), strict=True):
            prefers_space = self.separator == " " and _prefers_space(tokens[index - 1] if index else None, left, right)
            is_separated = self._needs_separator(left, right, rest, prefers_space)
            pieces.append(left.text + self.separator if is_separated else left.text)
            rest = (pieces[-1] + rest)[:_LOOKAHEAD]
        return "".join(reversed(pieces))

    def _needs_separator(self, left: Token, right: Token, rest: str, prefers_space: bool) -> bool:
        length = len(left.text)
        adjacent, separated = left.text + rest, left.text + self.separator + rest
        is_intact_separated = self._measure_match(left.terminal, separated) == length
        if is_intact_separated != (self._measure_match(left.terminal, adjacent) == length):
            return is_intact_separated
        if right.terminal in self._precedes_separator and self._measure_match(right.terminal, self.separator + rest):
            return left.text[-1].isalnum() and rest[0].isalnum()  # the separator would become part of the next token
        return prefers_space or any(
            self._measure_match(terminal, adjacent) > length >= self._measure_match(terminal, separated)
            for terminal in (*self._syntax.terminals[left.terminal].conflicting_terminals, *self._syntax.ignored)
        )

    def _measure_match(self, terminal: str, text: str) -> int:
        definition = self._syntax.terminals[terminal]
        if definition.literal and not definition.flags:
            return len(definition.pattern) if text.startswith(definition.pattern) else 0
        return compile_regex(self._regexps[terminal]).measure_match(text)


def find_separator(syntax: Syntax) -> tuple[str, str]:
    """Return the ignored text that separates tokens and its terminal, or two empty strings if there is none."""
    candidates = []
    for name in syntax.ignored:
        regexp = syntax.terminals[name].regexp
        text = Pattern(regexp).find_simplest_match() or ""
        # A line comment absorbs whatever follows it.
        if any(compile_regex(regexp).measure_match(text + suffix) <= len(text) for suffix in "a1("):
            candidates.append((text, name))
    return min(candidates, key=lambda pair: (pair[0] != " ", not pair[0].isspace()), default=("", ""))


def _prefers_space(previous: Token | None, left: Token, right: Token) -> bool:
    if left.text[-1].isspace() or right.text[0].isspace():
        return False
    if left.opens or right.closes or left.symbol in _NO_SPACE_AFTER or (left.symbol, right.symbol) == ("{", "}"):
        return False
    if right.symbol in _NO_SPACE_BEFORE and not (
        right.starts_item and right.symbol in (":", ".") and not left.is_value
    ):
        return False
    if right.symbol in _POSTFIXES and right.is_postfix and left.ends_operand:
        return right.symbol in ("*", "+") and right.starts_item  # SELECT DISTINCT *
    if left.symbol == ".":
        return left.is_postfix
    if left.symbol == ":":
        return not (previous and previous.text.isdigit() and right.text.isdigit())
    if left.symbol in _SIGNS and not left.is_postfix:
        return previous is not None and previous.ends_operand and not (left.starts_item and left.symbol in ("!", "~"))
    if right.symbol in ("(", "[") and not right.starts_item:
        follows_name = left.text[-1].isalnum() or left.text[-1] in "_)]"
        follows_keyword = left.symbol[:1].isalpha() and (
            right.symbol == "[" or _NON_FUNCTION_KEYWORDS.fullmatch(left.symbol)
        )
        return not follows_name or bool(follows_keyword)
    return True
