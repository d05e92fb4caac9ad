"""Parses ASDL text into definitions, which `check.py` validates.

The syntax is that of CPython and of tranX, with two additions: `+` for a non-empty list, and an alternative that names
a type to include all constructors of that type. The parser is recursive descent because every saved model's grammar is
parsed at start-up, where importing a parser generator would take longer than the parse.

    start       = [NAME {"," NAME}] (module | definition+)
    module      = "module" NAME ["version" STRING] "{" definition+ "}"
    definition  = NAME "=" (fields | alternative {"|" alternative}) ["attributes" fields]
    alternative = NAME [fields]
    fields      = "(" [field {"," field}] ")"
    field       = NAME ["?*" | "?" | "*" | "+"] [NAME]
"""

import re
from typing import NamedTuple

from astgen.errors import GrammarError

_TOKEN = re.compile(
    r"(?P<newline>\n)|(?:--|#).*|(?P<name>[^\W\d]\w*)|(?P<string>\"[^\"\n]*\")"
    r"|(?P<quantifier>\?\*|[?*+])|(?P<symbol>[=|(){},])|(?P<invalid>\S)"
)
_DESCRIPTIONS = {"name": "a name", "string": "a string", "quantifier": "'?', '*', '+'", "end": "the end"}
# Syntax of other ASDL dialects, which is searched for on the line of a syntax error: pattern, dialect, replacement.
_OTHER_DIALECTS = (
    (r"\b(?:use|extern)\b[^=(]*[{\[]", "Oils", "define every type in this file"),
    (r"\bgenerate\s*\[[^\]]*\]", "Oils", "remove it"),
    (r"\w+\[[^\]]+\]+", "Oils", "write t* for List[t], t? for Optional[t], and a list of pairs for Dict[k, v]"),
    (r"\w+\s*%\s*\w+", "Oils", "give the constructor a field of that type"),
    (r"\w+(?:<[^>]+>+|\[\])", "generic-type", "write t* for a list of t, and t? for an optional t"),
    (r"\(\s*imports?\b[^)]*\)|^\s*(?:view|include|primitive)\s+[^\s=,]+", "Zephyr", "define every type in this file"),
    (r"\w+\.\w+", "Zephyr", "define the type in this file, and refer to it without a module name"),
)


class Name(NamedTuple):
    text: str
    line: int


class FieldSyntax(NamedTuple):
    type: Name
    quantifier: str
    name: str | None


class Alternative(NamedTuple):
    name: Name
    fields: list[FieldSyntax] | None


class Definition(NamedTuple):
    name: Name
    alternatives: list[Alternative]


class Syntax(NamedTuple):
    primitives: list[Name]
    definitions: list[Definition]


class _Token(NamedTuple):
    kind: str  # a group name of _TOKEN, or "end"; for a symbol, its text
    text: str
    line: int


def parse_asdl(text: str) -> Syntax:
    """Parse `text`, or raise GrammarError with the line of the first syntax error."""
    return _Parser(text).parse_start()


def find_unordered_lines(text: str, comment_prefix: str = "--|#") -> set[int]:
    """Return the numbers of the lines that end in the comment `unordered`, or follow a line with only that comment."""
    comment = re.compile(rf"(?:{comment_prefix})[ \t]*unordered\s*$", re.IGNORECASE)
    return {
        line_number if line[: match.start()].strip() else line_number + 1
        for line_number, line in enumerate(text.split("\n"), 1)
        if (match := comment.search(line))
    }


def _tokenize(text: str) -> list[_Token]:
    tokens, line = [], 1
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind == "newline":
            line += 1
        elif kind:
            tokens.append(_Token(match[0] if kind == "symbol" else kind, match[0], line))
    return [*tokens, _Token("end", "", tokens[-1].line if tokens else 1)]


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = iter(_tokenize(text))
        self._token = next(self._tokens)
        self._expected: list[str] = []  # the token kinds that were tried at the current token

    def parse_start(self) -> Syntax:
        primitives: list[Name] = []
        definitions: list[Definition] = []
        is_module = self._accept_keyword("module")
        if not is_module:
            name = self._expect_name()
            if self._accept("="):
                definitions.append(self._parse_definition_body(name))
            else:
                primitives.append(name)
                while self._accept(","):
                    primitives.append(self._expect_name())
                is_module = self._accept_keyword("module")
        if is_module:
            self._expect_name()
            if self._accept_keyword("version"):
                self._expect("string")
            self._expect("{")
        while not (definitions and self._accept("}" if is_module else "end")):
            name = self._expect_name()
            self._expect("=")
            definitions.append(self._parse_definition_body(name))
        self._expect("end")
        return Syntax(primitives, definitions)

    def _parse_definition_body(self, name: Name) -> Definition:
        if self._accept("("):
            # A product type has one constructor, which takes the type's name.
            alternatives = [Alternative(name, self._parse_fields())]
        else:
            alternatives = [self._parse_alternative()]
            while self._accept("|"):
                alternatives.append(self._parse_alternative())
        if self._accept_keyword("attributes"):
            self._expect("(")
            self._parse_fields()
        return Definition(name, alternatives)

    def _parse_alternative(self) -> Alternative:
        return Alternative(self._expect_name(), self._parse_fields() if self._accept("(") else None)

    def _parse_fields(self) -> list[FieldSyntax]:
        """Parse a field list whose opening parenthesis has been consumed."""
        fields: list[FieldSyntax] = []
        while not self._accept(")"):
            if fields:
                self._expect(",")
            type_name, quantifier, name = self._expect_name(), self._accept("quantifier"), self._accept("name")
            fields.append(FieldSyntax(type_name, quantifier.text if quantifier else "", name.text if name else None))
        return fields

    def _accept(self, kind: str) -> _Token | None:
        token = self._token
        if token.kind != kind:
            self._expected.append(kind)
            return None
        self._token = next(self._tokens, token)
        self._expected.clear()
        return token

    def _accept_keyword(self, keyword: str) -> bool:
        return self._token.text == keyword and self._accept("name") is not None

    def _expect(self, kind: str) -> _Token:
        token = self._accept(kind)
        if token is None:
            raise GrammarError(self._describe_error(), self._token.line)
        return token

    def _expect_name(self) -> Name:
        token = self._expect("name")
        return Name(token.text, token.line)

    def _describe_error(self) -> str:
        token = self._token
        line = re.split("--|#", self._text.split("\n")[token.line - 1])[0][:1000]
        for pattern, dialect, replacement in _OTHER_DIALECTS:
            if match := re.search(pattern, line):
                return (
                    f"{match[0].strip()!r} belongs to the {dialect} dialect of ASDL, which is not supported: "
                    f"{replacement} (astgen reads the dialects of CPython and tranX)"
                )
        if token.kind == "invalid":
            return f"unexpected character {token.text!r}"
        expected = " or ".join(sorted({_DESCRIPTIONS.get(kind, repr(kind)) for kind in self._expected}))
        return f"expected {expected}, found {repr(token.text) if token.text else 'the end'}"
