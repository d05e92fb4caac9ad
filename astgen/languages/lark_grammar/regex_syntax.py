"""Parses a pattern of Python's `re` into a tree, and writes the tree as an equivalent pattern for `regex`.

Neither library has a public parser. The translation is needed because the two read some patterns differently: `regex`
counts combining marks as `\\w`, and gives a meaning to `[[:alpha:]]` and `x{e}`.
"""

import re
from dataclasses import dataclass, replace

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "u": re.UNICODE, "x": re.VERBOSE}
_ESCAPE = r"\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|0[0-7]{0,2}|[0-7]{3}|.)"
_CHARACTER = re.compile(rf"\[\^?\]?(?:\\.|[^\]\\])*\]|{_ESCAPE}|.", re.DOTALL)
_SET_ITEM = rf"\\[0-7]{{1,3}}|{_ESCAPE}|."
_SET_MEMBER = re.compile(rf"\\(?P<category>[dswDSW])|(?P<first>{_SET_ITEM})(?:-(?P<last>{_SET_ITEM}))?", re.DOTALL)
_QUANTIFIER = re.compile(r"(?:(?P<symbol>[?*+])|\{(?!\})(?P<min>[0-9]*)(?P<comma>,?)(?P<max>[0-9]*)\})(?P<mode>[?+]?)")
_ANCHOR = re.compile(r"[\^$]|\\[AbBzZ]")
_BACKREFERENCE = re.compile(r"\\(?![0-7]{3})([1-9][0-9]?)|\(\?P=([^)]*)\)")
_GLOBAL_FLAGS = re.compile(r"\(\?([a-z]+)\)")
_GROUP_OPENING = re.compile(
    r"\((?:\?(?:P<(?P<name>[^>]*)>|\((?P<condition>[^)]*)\)|(?P<look><?[=!])|>"
    r"|(?P<added>[a-z]*)-?(?P<removed>[a-z]*):))?"
)
_COMMENT = re.compile(r"(?:\(\?#(?:\\.|[^)\\])*\))*", re.DOTALL)
_VERBOSE_COMMENT = re.compile(r"(?:\(\?#(?:\\.|[^)\\])*\)|[ \t\n\r\v\f]|#[^\n]*)*", re.DOTALL)
_UNICODE_CATEGORIES = {"d": r"\d", "s": r"\s\x1c-\x1f", "w": r"\p{L}\p{N}_"}
_ASCII_CATEGORIES = {"d": "0-9", "s": r" \t-\r", "w": "a-zA-Z0-9_"}
_CONTROL_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

type Node = Character | Anchor | Backreference | Group | Repeat
type Branch = tuple[Node, ...]


@dataclass(frozen=True)
class Character:
    """A node that consumes one character."""

    source: str  # in the syntax of `re`
    flags: int
    translation: str  # in the syntax of `regex`
    literals: str = ""  # the characters that match, if `source` lists them all without ranges


@dataclass(frozen=True)
class Anchor:
    translation: str


@dataclass(frozen=True)
class Backreference:
    group_index: int


@dataclass(frozen=True)
class Group:
    """Alternatives in parentheses: capturing, atomic, conditional, a lookaround or plain."""

    opening: str  # in the syntax of `regex`, such as "(?:" or "(?<="
    branches: tuple[Branch, ...]
    index: int | None = None  # of a capturing group

    @property
    def is_lookaround(self) -> bool:
        return self.opening in ("(?=", "(?!", "(?<=", "(?<!")

    @property
    def is_conditional(self) -> bool:
        return self.opening.startswith("(?(")


@dataclass(frozen=True)
class Repeat:
    body: Node
    min_count: int
    max_count: int | None
    mode: str  # "" is greedy, "?" is lazy and "+" is possessive


def parse_regex(pattern: str) -> Group:
    """Return the tree of `pattern`. Raises `re.error` if `re` cannot compile it."""
    return _Parser(pattern).parse_pattern()


def write_regex(node: Node, for_prefix: bool = False) -> str:
    """Return `node` in the syntax of `regex`.

    With `for_prefix`, the result is for partial matching: anchors and lookarounds always succeed.
    """
    match node:
        case Character():
            return node.translation
        case Anchor():
            return "" if for_prefix else node.translation
        case Backreference():
            return rf"\g<{node.group_index}>"
        case Repeat():
            max_count = "" if node.max_count is None else node.max_count
            body = write_regex(node.body, for_prefix)
            if for_prefix and node.mode == "?":
                body += "|(*FAIL)"  # disables a shortcut for lazy repeats of one character, which over-reports partials
            return f"(?:{body}){{{node.min_count},{max_count}}}{node.mode}"
        case Group():
            body = "|".join("".join(write_regex(item, for_prefix) for item in branch) for branch in node.branches)
            # The groups inside a skipped lookaround must keep their numbers.
            return f"(?:{body}){{0}}" if for_prefix and node.is_lookaround else f"{node.opening}{body})"


def strip_context(group: Group, leading: bool = True, trailing: bool = True) -> Group:
    """Remove a leading lookbehind and a trailing lookahead, which a token cannot satisfy without its neighbours."""
    branches = []
    for branch in group.branches:
        items = list(branch)
        for enabled, index, opening in ((leading, 0, "(?<="), (trailing, -1, "(?=")):
            while enabled and items and isinstance(edge := items[index], Group):
                if edge.opening == opening:
                    del items[index]
                    continue
                if not edge.is_lookaround:
                    items[index] = strip_context(edge, leading=index == 0, trailing=index == -1)
                break
        branches.append(tuple(items))
    return replace(group, branches=tuple(branches))


class _Parser:
    """Recursive descent over a pattern that `re` has validated."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._position = pattern, 0
        self._compiled = re.compile(pattern)
        self._group_count = 0

    def parse_pattern(self) -> Group:
        flags = self._compiled.flags
        return Group(_write_flags(flags), self._parse_branches(flags))

    def _accept(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self._pattern, self._position):
            self._position = match.end()
        return match

    def _parse_branches(self, flags: int) -> tuple[Branch, ...]:
        """Parse up to and including the closing parenthesis, or to the end of the pattern."""
        branches: list[list[Node]] = [[]]
        while True:
            self._accept(_VERBOSE_COMMENT if flags & re.VERBOSE else _COMMENT)
            character = self._pattern[self._position : self._position + 1]
            if character in ("", ")"):
                self._position += 1
                return tuple(map(tuple, branches))
            if character == "|":
                self._position += 1
                branches.append([])
            elif quantifier := self._accept(_QUANTIFIER):
                branches[-1].append(_create_repeat(branches[-1].pop(), quantifier))
            elif not self._accept(_GLOBAL_FLAGS):
                branches[-1].append(self._parse_atom(flags))

    def _parse_atom(self, flags: int) -> Node:
        if anchor := self._accept(_ANCHOR):
            return Anchor(_translate_anchor(anchor[0], flags))
        if reference := self._accept(_BACKREFERENCE):
            return Backreference(self._get_group_index(reference[1] or reference[2]))
        if opening := self._accept(_GROUP_OPENING):
            return self._parse_group(opening, flags)
        character = self._accept(_CHARACTER)
        assert character is not None
        return _create_character(character[0], flags & ~re.VERBOSE.value)

    def _parse_group(self, opening: re.Match[str], flags: int) -> Group:
        if opening[0] == "(" or opening["name"]:
            self._group_count = index = self._group_count + 1
            return Group(opening[0], self._parse_branches(flags), index)
        if opening["condition"]:
            return Group(f"(?({self._get_group_index(opening['condition'])})", self._parse_branches(flags))
        if opening["added"] or opening["removed"]:
            if {"a", "u"} & set(opening["added"]):
                flags &= ~(re.ASCII | re.UNICODE).value
            flags |= sum({_FLAGS[letter].value for letter in opening["added"]})
            flags &= ~sum({_FLAGS[letter].value for letter in opening["removed"]})
            return Group(_write_flags(flags), self._parse_branches(flags))
        return Group(opening[0], self._parse_branches(flags))

    def _get_group_index(self, reference: str) -> int:
        return self._compiled.groupindex.get(reference) or int(reference)


def _write_flags(flags: int) -> str:
    """Return the opening of a group with `flags`. The ASCII and verbose flags are applied by the translation."""
    added = "".join(letter for letter in "ims" if flags & _FLAGS[letter])
    removed = "".join(letter for letter in "ims" if letter not in added)
    return f"(?{added}-{removed}:" if removed else f"(?{added}:"


def _create_repeat(body: Node, quantifier: re.Match[str]) -> Repeat:
    if symbol := quantifier["symbol"]:
        return Repeat(body, int(symbol == "+"), 1 if symbol == "?" else None, quantifier["mode"])
    max_count = quantifier["max"] if quantifier["comma"] else quantifier["min"]
    return Repeat(body, int(quantifier["min"] or 0), int(max_count) if max_count else None, quantifier["mode"])


def _get_categories(flags: int) -> dict[str, str]:
    return _ASCII_CATEGORIES if flags & re.ASCII else _UNICODE_CATEGORIES


def _translate_anchor(source: str, flags: int) -> str:
    word = f"[{_get_categories(flags)['w']}]"
    return {
        r"\b": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        r"\B": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
        r"\z": r"\Z",
    }.get(source, source)


def _create_character(source: str, flags: int) -> Character:
    if source == ".":
        return Character(source, flags, source)
    negated = source.startswith("[^")
    members = source[2 if negated else 1 : -1] if source.startswith("[") else source
    literals, included, complemented = [], "", []
    is_literal = not negated
    for member in _SET_MEMBER.finditer(members):
        is_literal &= not member["category"] and not member["last"]
        if category := member["category"]:
            if category.islower():
                included += _get_categories(flags)[category]
            else:
                complemented.append(_get_categories(flags)[category.lower()])
        else:
            bounds = [_decode_escape(bound) for bound in member.group("first", "last") if bound]
            included += "-".join(bound if bound.isalnum() else rf"\U{ord(bound):08x}" for bound in bounds)
            literals += bounds
    if is_literal and len(literals) == 1:
        translation = included
    elif not complemented:
        translation = f"[^{included}]" if negated else f"[{included}]"
    elif negated:
        translation = "".join(f"(?=[{category}])" for category in complemented)
        translation += f"[^{included}]" if included else "(?s:.)"
    else:
        sets = [f"[^{category}]" for category in complemented]
        translation = f"(?>{'|'.join([*sets, f'[{included}]'] if included else sets)})"
    return Character(source, flags, translation, "".join(dict.fromkeys(literals)) if is_literal else "")


def _decode_escape(source: str) -> str:
    if len(source) == 1:
        return source
    if source[1] in "01234567xuUN":
        return source.encode("ascii").decode("unicode_escape")
    return _CONTROL_ESCAPES.get(source[1], source[1])
