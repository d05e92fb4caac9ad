"""Converts between the tokens of a terminal and the values of a primitive type."""

import json
import re
from collections.abc import Iterator

from astgen.errors import CodeError
from astgen.languages.lark_grammar.pattern import Pattern
from astgen.languages.lark_grammar.syntax import PrimitiveSpec

QUOTES = "\"'`"
# Represents, in a value, the backslash of an escape that only the user's language defines, such as `\d`.
RAW_BACKSLASH = "\ue05c"

_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_ESCAPE = re.compile(
    r"(?P<code>\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u(?![dD][89a-fA-F]|00[0-7])\w{4})|\\(.?)", re.S
)


class ValueCodec:
    def __init__(self, spec: PrimitiveSpec, pattern: Pattern) -> None:
        self._pattern, self._quote, self._escape = pattern, spec.quote, spec.escape
        self._terminal = spec.terminal

    def decode_token(self, token: str) -> str | None:
        """Return the value of `token`, or None if it lacks this type's quotes."""
        quote = self._quote
        if len(token) < 2 * len(quote) or not token.startswith(quote) or not token.endswith(quote):
            return None
        content = token[len(quote) : len(token) - len(quote)]
        if self._escape == "\\":
            return _ESCAPE.sub(self._decode_escape, content)
        return content.replace(2 * quote, quote) if self._escape else content

    def encode_value(self, value: str) -> str:
        token = self._find_token(value)
        if token is None:
            raise CodeError(f"{value!r} does not match the terminal {self._terminal}")
        return token

    def admits(self, value: str) -> bool:
        return self._find_token(value) is not None

    def admits_piece(self, text: str) -> bool:
        return any(
            self._pattern.can_contain(escaped, bool(self._quote)) for escaped in self._generate_escaped_forms(text)
        )

    def admits_prefix(self, text: str) -> bool:
        prefixes = (self._quote + escaped for escaped in self._generate_escaped_forms(text))
        # A prefix that closes the string is viable only if the terminal can read on to a later quote.
        return any(
            self._pattern.can_begin(prefix + self._quote if self._quote and self._pattern.matches(prefix) else prefix)
            for prefix in prefixes
        )

    def _find_token(self, value: str) -> str | None:
        tokens = (f"{self._quote}{escaped}{self._quote}" for escaped in self._generate_escaped_forms(value))
        return next(
            (token for token in tokens if self._pattern.matches(token) and self.decode_token(token) == value), None
        )

    def _generate_escaped_forms(self, value: str) -> Iterator[str]:
        """Yield the escaped forms of `value`, the conventional one first: a terminal may allow fewer or need more."""
        quote = self._quote
        if self._escape == "\\":
            minimal = value.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace(RAW_BACKSLASH, "\\")
            conventional = minimal.translate({ord(control): f"\\{letter}" for letter, control in _CONTROLS.items()})
            yield from (
                conventional,
                minimal,
                re.sub(r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], conventional),
            )
        elif self._escape:
            yield value.replace(quote, 2 * quote)
        else:
            yield value

    def _decode_escape(self, escape: re.Match[str]) -> str:
        if escape["code"] and re.fullmatch(r"(\\u[0-9a-fA-F]{4})+", escape[0]):
            return str(json.loads(f'"{escape[0]}"'))
        letter = escape[0][1:]
        return letter if letter in ("\\", self._quote) else _CONTROLS.get(letter, RAW_BACKSLASH + letter)
