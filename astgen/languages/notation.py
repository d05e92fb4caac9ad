"""The language of any ASDL grammar: constructor notation, such as `Loop(3, [Step(1)])`."""

import ast
import json
import re
from functools import cache
from typing import Any

lazy import lark

from astgen.errors import CodeError
from astgen.grammar import DEPTH_LIMIT_MESSAGE, MAX_DEPTH, Field, Grammar, Tree, Value
from astgen.languages.base import Language, guard_recursion
from astgen.transition import Constraints, Primitive

_WORD = r"[^\W\d]\w*"
_NUMBER = r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?"
# An escape sequence. The group matches one that Python does not define, whose backslash stands for itself.
_ESCAPE = re.compile(r"""\\(?:[\\'"abfnrtvxNuU0-7]|(.))""")
_BARE = re.compile(f"{_WORD}|{_NUMBER}")

SYNTAX = rf"""
    ?start: word | node | list | STRING | NUMBER
    word: WORD
    node: WORD "(" [start ("," start)* ","?] ")"
    list: "[" [start ("," start)* ","?] "]"
    STRING: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/
    NUMBER: /{_NUMBER}/
    WORD: /{_WORD}/
    %ignore /\s+/
"""


def _create_primitive(value_pattern: str, piece_pattern: str, *examples: str) -> Primitive:
    return Primitive(examples, re.compile(value_pattern).fullmatch, re.compile(piece_pattern).fullmatch)


PRIMITIVES = {
    "identifier": _create_primitive(_WORD, r"\w+", "a", "b", "c", "x", "y"),
    "int": _create_primitive(r"0|-?[1-9][0-9]*", r"[-0-9]+", "1", "0", "2", "42", "-7"),
    "float": _create_primitive(_NUMBER, r"[-+0-9.eE]+", "1.0", "0.5", "-2.25"),
    "string": Primitive(("a", "", "two words", 'a "quote"')),
}


@cache
def _build_parser() -> lark.Lark:
    return lark.Lark(SYNTAX, parser="lalr", maybe_placeholders=False)


class Notation(Language):
    """An absent field is `None`. Strings are quoted; other primitives only if not a word or a number."""

    name = "asdl"

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar, Constraints(PRIMITIVES))

    def parse(self, code: str) -> Tree:
        try:
            syntax = _build_parser().parse(code)
        except lark.UnexpectedInput as error:
            raise CodeError(f"not constructor notation at line {error.line}, column {error.column}") from None
        tree = self._read_item(syntax, self.grammar.root, 1)
        assert isinstance(tree, Tree)
        return tree

    def _read_value(self, syntax: Any, field: Field, depth: int) -> Value:
        if not field.repeated:
            is_absent = not field.required and _get_kind(syntax) == "word" and syntax.children == ["None"]
            return None if is_absent else self._read_item(syntax, field.type, depth)
        if _get_kind(syntax) != "list":
            raise CodeError(f"'{field}' needs a list in square brackets, found a {_get_kind(syntax).lower()}")
        return tuple(self._read_item(item, field.type, depth) for item in syntax.children)

    def _read_item(self, syntax: Any, type_name: str, depth: int) -> Tree | str:
        members = self.grammar.types.get(type_name)
        if members is None:
            return _read_primitive(syntax, type_name)
        if depth > MAX_DEPTH:
            raise CodeError(DEPTH_LIMIT_MESSAGE)
        name, *arguments = syntax.children if _get_kind(syntax) in ("word", "node") else [None]
        constructor = self.grammar.constructors.get(str(name or ""))
        if constructor is None or constructor not in members:
            actual = name or (syntax if isinstance(syntax, str) else "a list")
            raise CodeError(f"expected {type_name} ({', '.join(member.name for member in members)}), found {actual}")
        if len(arguments) != len(constructor.fields):
            raise CodeError(f"{constructor} is given {len(arguments)} values")
        pairs = zip(arguments, constructor.fields, strict=True)
        return Tree(
            constructor.name, tuple([self._read_value(argument, field, depth + 1) for argument, field in pairs])
        )

    @guard_recursion
    def render(self, tree: Tree) -> str:
        fields = self.grammar.constructors[tree.constructor].fields
        arguments = [self._render_value(value, field) for value, field in zip(tree.children, fields, strict=True)]
        # The parentheses distinguish a constructor named None from an absent field.
        return (
            f"{tree.constructor}({', '.join(arguments)})"
            if arguments or tree.constructor == "None"
            else tree.constructor
        )

    def _render_value(self, value: Value, field: Field) -> str:
        if isinstance(value, Tree):
            return self.render(value)
        if isinstance(value, tuple):
            return f"[{', '.join([self._render_value(item, field) for item in value])}]"
        if value is None:
            return "None"
        is_bare = field.type != "string" and value != "None" and _BARE.fullmatch(value)
        return value if is_bare else json.dumps(value, ensure_ascii=False)


def _get_kind(syntax: Any) -> str:
    return str(syntax.data if isinstance(syntax, lark.Tree) else syntax.type)


def _read_primitive(syntax: Any, type_name: str) -> str:
    match _get_kind(syntax):
        case "word":
            return str(syntax.children[0])
        case "NUMBER":
            return str(syntax)
        case "STRING":
            return _decode_string(str(syntax))
        case kind:
            raise CodeError(f"expected {type_name}, found a {kind}")


def _decode_string(literal: str) -> str:
    """Read a string literal with Python's escapes. As in JSON, a surrogate pair is one character."""
    try:
        text: str = ast.literal_eval(_ESCAPE.sub(lambda escape: f"\\{escape[0]}" if escape[1] else escape[0], literal))
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise CodeError(f"the string {literal!a} has an unpaired surrogate") from None
    except SyntaxError, ValueError:
        raise CodeError(f"cannot read the string {literal}") from None
