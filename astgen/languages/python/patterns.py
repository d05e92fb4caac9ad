"""Constraints on `match` patterns."""

import sys
from typing import Any, NamedTuple
lazy from ast import literal_eval

from rpds import HashTrieSet

from astgen.errors import IllegalActionError
from astgen.grammar import Tree
from astgen.languages.python.expression_printer import format_node
from astgen.languages.python.scopes import NO_NAMES, PythonSite, clear_siblings, has_sibling, record_sibling
from astgen.transition import Constraints

CAPTURE_FIELDS = ("Capture.name", "MatchAs.name", "MatchStar.name", "MatchMapping.rest")


class _OrCaptures(NamedTuple):
    """The captured names before an or-pattern and after its first alternative."""

    before: HashTrieSet[str]
    expected: HashTrieSet[str]


def add_hooks(constraints: Constraints) -> None:
    _add_capture_hooks(constraints)
    _add_duplicate_hooks(constraints)
    _add_reachability_hooks(constraints)

    @constraints.on("fill", "Member.path")
    def check_value_pattern(site: PythonSite) -> None:
        if "." not in site.value:
            raise IllegalActionError(f"Member.path {site.value!r} has no dot, so it would be a capture")

    @constraints.on("fill", "Member.path", "MatchClass.cls", "attribute_pattern.name", *CAPTURE_FIELDS)
    def check_wildcard(site: PythonSite) -> None:
        site.require(site.value.partition(".")[0] != "_", "in a pattern, `_` is the wildcard and not a name")

    @constraints.on("fill", "Complex.left")
    def check_real_part(site: PythonSite) -> None:
        real = literal_eval(format_node(site.value))
        if isinstance(real, int) and abs(real) > sys.float_info.max:
            raise IllegalActionError(f"Complex.left {format_node(site.value)} is too large for a float")


def _add_duplicate_hooks(constraints: Constraints) -> None:
    constraints.on("begin", "MatchMapping.entries", "MatchClass.attributes")(clear_siblings)

    @constraints.on("fill", "key_pattern.key")
    def check_key(site: PythonSite) -> None:
        if has_sibling(site, _evaluate_key(site.value)):
            raise IllegalActionError(f"the key {format_node(site.value)} is repeated in the pattern")

    @constraints.on("fill", "MatchMapping.entries")
    def record_key(site: PythonSite) -> None:
        key, _pattern = site.value.children
        record_sibling(site, _evaluate_key(key))

    @constraints.on("fill", "attribute_pattern.name")
    def check_attribute(site: PythonSite) -> None:
        if has_sibling(site, site.value):
            raise IllegalActionError(f"the attribute {site.value!r} is repeated in the pattern")

    @constraints.on("fill", "MatchClass.attributes")
    def record_attribute(site: PythonSite) -> None:
        name, _pattern = site.value.children
        record_sibling(site, name)


def _evaluate_key(key: Tree) -> object:
    # `1`, `1.0` and `True` are equal keys. The compiler does not compare dotted names.
    # The value is wrapped in a tuple, because rpds cannot compare values of different types.
    return (object() if key.constructor == "Member" else literal_eval(format_node(key)),)


def _add_reachability_hooks(constraints: Constraints) -> None:
    @constraints.on("add", "Match.cases")
    def check_case(site: PythonSite) -> None:
        if site.previous:
            pattern, guard, _body = site.previous.children
            site.require(guard or not _is_irrefutable(pattern), "an earlier case matches everything")

    @constraints.on("add", "MatchOr.rest")
    def check_alternative(site: PythonSite) -> None:
        site.require(not _is_irrefutable(site.previous), "an earlier alternative matches everything")

    @constraints.on("add", "MatchOr.first")
    def check_first_constructor(site: PythonSite) -> None:
        site.require(site.value not in ("Wildcard", "Capture"), "the first alternative matches everything")

    @constraints.on("fill", "MatchOr.first")
    def check_first_alternative(site: PythonSite) -> None:
        site.require(not _is_irrefutable(site.value), "the first alternative matches everything")


def _is_irrefutable(pattern: Any) -> bool:
    match pattern:
        case Tree("MatchAs", (inner, _)) | Tree("MatchOr", (_, (*_, inner))):
            return _is_irrefutable(inner)
        case Tree("Wildcard" | "Capture"):
            return True
    return False


def _add_capture_hooks(constraints: Constraints) -> None:
    @constraints.on("open", "match_case")
    def clear_captures(site: PythonSite) -> None:
        site.facts = site.facts._replace(captured_names=NO_NAMES)

    @constraints.on("fill", *CAPTURE_FIELDS)
    def record_capture(site: PythonSite) -> None:
        if site.value in site.facts.captured_names:
            raise IllegalActionError(f"the name {site.value!r} is captured twice in the pattern")
        site.facts = site.facts._replace(captured_names=site.facts.captured_names.insert(site.value))

    @constraints.on("open", "MatchOr")
    def save_earlier_captures(site: PythonSite) -> None:
        site.scope = site.scope._replace(siblings=site.facts.captured_names)

    @constraints.on("begin", "MatchOr.rest")
    def save_expected_captures(site: PythonSite) -> None:
        site.scope = site.scope._replace(siblings=_OrCaptures(site.scope.siblings, site.facts.captured_names))

    @constraints.on("add", "MatchOr.rest")
    def restore_earlier_captures(site: PythonSite) -> None:
        site.facts = site.facts._replace(captured_names=site.scope.siblings.before)

    @constraints.on("fill", "MatchOr.rest")
    def check_captures(site: PythonSite) -> None:
        actual, expected = site.facts.captured_names, site.scope.siblings.expected
        if actual != expected:
            names = sorted(actual.symmetric_difference(expected))
            raise IllegalActionError(f"alternatives must capture the same names, but they differ in {names}")
