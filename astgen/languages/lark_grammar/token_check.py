"""Rejects a generated token as soon as a parser would misread it, so that the search does not finish a dead end."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from astgen.errors import IllegalActionError
from astgen.grammar import Grammar
from astgen.languages.lark_grammar.matching import compile_regex
from astgen.languages.lark_grammar.parsers import Parser, StateStack
from astgen.languages.lark_grammar.syntax import FixedToken, Placeholder, Syntax, Template
from astgen.languages.lark_grammar.values import ValueCodec
from astgen.transition import Constraints, Site

# Syntax with which a pattern can depend on the text around its token. Ordinary sets and escapes are not matched.
_CONTEXT_ASSERTION = re.compile(r"\(\?(?:[=!]|<=)|\\B")


class _Prefix(NamedTuple):
    """The tokens that a partial derivation prints."""

    stack: StateStack  # of the LALR parser; empty unless that parser is required
    last_token: FixedToken | None


type _Site = Site[bool, _Prefix | None]


class TokenChecker:
    """Its hooks run in the order in which tokens are printed, and thread a `_Prefix` through `Site.facts`."""

    def __init__(self, syntax: Syntax, codecs: Mapping[str, ValueCodec], parser: Parser, has_separator: bool) -> None:
        self._syntax, self._codecs, self._parser, self._has_separator = syntax, codecs, parser, has_separator
        self._regexps = {name: terminal.regexp for name, terminal in syntax.terminals.items()}
        self._is_shadowed = lru_cache(maxsize=4096)(self._compute_is_shadowed)

    def register_hooks(self, grammar: Grammar, constraints: Constraints) -> None:
        for name, constructor in grammar.constructors.items():
            template = self._syntax.templates[name]
            if tokens := _take_leading_tokens(template):
                constraints.on("open", name)(partial(self._append_tokens, tokens))
            placeholders = [(index, part) for index, part in enumerate(template) if isinstance(part, Placeholder)]
            for field, (index, placeholder) in zip(constructor.fields, placeholders, strict=True):
                field_name, tokens = f"{name}.{field.name}", _take_leading_tokens(template[index + 1 :])
                if field.type in self._codecs:
                    constraints.on("fill", field_name)(partial(self._append_value, placeholder))
                elif placeholder.opening or placeholder.separator:
                    constraints.on("add", field_name)(partial(self._start_item, placeholder))
                if placeholder.closing or tokens:
                    constraints.on("end", field_name)(partial(self._end_field, placeholder, tokens))

    def _start_item(self, placeholder: Placeholder, site: _Site) -> None:
        self._append_tokens(placeholder.separator if site.count else placeholder.opening, site)

    def _append_value(self, placeholder: Placeholder, site: _Site) -> None:
        if site.scope:
            self._start_item(placeholder, site)
            text = self._codecs[placeholder.type].encode_value(site.value)
            self._append_tokens([FixedToken(self._syntax.primitives[placeholder.type].terminal, text)], site)

    def _end_field(self, placeholder: Placeholder, next_tokens: tuple[FixedToken, ...], site: _Site) -> None:
        self._append_tokens(next_tokens if site.value in (None, ()) else placeholder.closing + next_tokens, site)

    def _append_tokens(self, tokens: Iterable[FixedToken], site: _Site) -> None:
        if not site.scope:
            return
        stack, last_token = site.facts or _Prefix(self._get_start_stack(), None)
        for token in tokens:
            if last_token and not self._has_separator and self._absorbs(last_token, token):
                raise IllegalActionError(f"{last_token.text!r} and {token.text!r} would be read as one token")
            if self._syntax.requires_lalr:
                next_stack = self._parser.feed_terminal(stack, token.terminal)
                if next_stack is None or self._is_shadowed(stack[-1], token):
                    raise IllegalActionError(f"lark's LALR parser would not read {token.text!r} as {token.terminal}")
                stack = next_stack
            last_token = token
        site.facts = _Prefix(stack, last_token)

    def _get_start_stack(self) -> StateStack:
        return self._parser.get_start_stack() if self._syntax.requires_lalr else ()

    def _absorbs(self, left: FixedToken, right: FixedToken) -> bool:
        return compile_regex(self._regexps[left.terminal]).measure_match(left.text + right.text) > len(left.text)

    def _compute_is_shadowed(self, state: int, token: FixedToken) -> bool:
        """Return whether the lexer prefers another terminal to that of `token`, whatever text surrounds it."""
        terminal = self._parser.lex_token(state, token.text)
        if terminal is None or terminal == token.terminal:
            return False
        return not any(_CONTEXT_ASSERTION.search(self._regexps[name]) for name in (terminal, token.terminal))


def _take_leading_tokens(template: Template) -> tuple[FixedToken, ...]:
    parts = takewhile(lambda part: isinstance(part, FixedToken), template)
    return tuple(part for part in parts if isinstance(part, FixedToken))
