"""Structured requests: named components, their types, and the text forms in which they can be written."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from numbers import Number
from string import Template
from typing import Literal

lazy import regex

from astgen.context.records import ContextualRequest
from astgen.encoding.literals import LiteralKind, read_literals
from astgen.encoding.spans import Output
from astgen.errors import RequestError

_REWRITE_TIMEOUT_SECONDS = 1
type Request = str | Mapping[str, object] | ContextualRequest

_NUMBER_KINDS = (LiteralKind.NUMBER, LiteralKind.COUNT)
_MAX_INTEGER_DIGITS = 18


@dataclass(frozen=True)
class Component:
    """A named part of a structured request. It is *set* when it is given and differs from `default`."""

    name: str
    default: str = ""
    aliases: Sequence[str] = ()
    marker: str = ""  # the word that follows the value in the one-line form
    values: Sequence[str] = ()  # known values, which are recognised in any letter case
    rewrites: Sequence[Sequence[str]] = ()  # patterns and replacements, for this component alone
    implied: Mapping[str, str] = field(default_factory=dict)  # other defaults, by the first component that is set
    type: Literal["text", "name", "integer"] = "text"  # literals are read only in text
    required_for: Mapping[str, Sequence[str]] = field(default_factory=dict)  # values of other components that need it
    allowed_for: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the only values with which it may be set
    output: str = ""  # code that the answer must contain, with `$name` for a component's value
    # What the answer must not contain if the component is not given: constructors, or values as `Constructor=value`.
    excluded_if_omitted: Sequence[str] = ()

    @property
    def is_free_text(self) -> bool:
        return self.type == "text"

    def is_negative(self, text: str) -> bool:
        """Whether the value `text` is a negative integer other than the default."""
        return self.type == "integer" and text.startswith("-") and text != self.default


def read_components(request: Request, components: Sequence[Component]) -> list[str]:
    """The text of each component, in order. A model without components has one text.

    Raises:
        RequestError: If `request` is empty, or a component is unknown, repeated, missing or of the wrong type.
    """
    if isinstance(request, ContextualRequest):
        request = request.text
    if not isinstance(request, str | Mapping):
        raise RequestError(f"a request is text or a mapping, not {type(request).__name__}")
    if not components:
        if not isinstance(request, str):
            raise RequestError("this model reads plain text, not named components")
        if not request.strip():
            raise RequestError("the request is empty")
        return [request.strip()]
    given = _read_given_values(request, components)
    if not any(given.values()):
        raise RequestError("the request is empty")
    set_names = {component.name for component in components if given[component.name] not in ("", component.default)}
    texts = {component.name: given[component.name] or _get_default(component, set_names) for component in components}
    for component in components:
        _check_presence(component, component.name in set_names, texts)
    return list(texts.values())


def list_excluded_symbols(request: Request, components: Sequence[Component]) -> frozenset[str]:
    """The `excluded_if_omitted` of each component that the valid `request` omits or leaves empty."""
    if not any(component.excluded_if_omitted for component in components):
        return frozenset()
    given = _read_given_values(request, components)
    return frozenset(*item.excluded_if_omitted for item in components if not given[item.name])


def _read_given_values(request: Request, components: Sequence[Component]) -> dict[str, str]:
    fields = request.items() if isinstance(request, Mapping) else _split_fields(str(request), components)
    values = _index_by_name(fields, components)
    return {component.name: _convert_value(values.get(component.name), component) for component in components}


def list_outputs(texts: Sequence[str], components: Sequence[Component]) -> list[Output]:
    """The `output` of each component with the values `texts`, unless it has `required_for` and is not set."""
    pairs = list(zip(components, texts, strict=False))
    templates = [
        Template(component.output)
        for component, text in pairs
        if component.output and (text != component.default or not component.required_for)
    ]
    if not templates:
        return []
    values = {component.name: _format_value(text, component) for component, text in pairs}
    other_values = {component.name: _format_value("2" if text == "1" else "1", component) for component, text in pairs}
    return [Output(template.safe_substitute(values), template.safe_substitute(other_values)) for template in templates]


def _format_value(text: str, component: Component) -> str:
    return text if component.type == "integer" else json.dumps(text, ensure_ascii=False)


def _convert_value(value: object, component: Component) -> str:
    if isinstance(value, float) and (math.isnan(value) or value.is_integer()):  # a table column with gaps holds floats
        value = None if math.isnan(value) else int(value)
    if not isinstance(value, str | Number | None):
        raise RequestError(f"the component '{component.name}' must be text or a number, not {type(value).__name__}")
    text = apply_rewrites("" if value is None else str(value).strip(), component.rewrites)
    known_values = {known.casefold(): known for known in (*component.values, component.default)}
    if text.casefold() in known_values:
        return known_values[text.casefold()]
    return _convert_integer(text, component) if text and component.type == "integer" else text


def _convert_integer(text: str, component: Component) -> str:
    # With a cue before it, `minus three` is signed and `10,000` is not a list.
    phrase = f"by {text.removeprefix('+')}"
    match read_literals(phrase):
        case [literal] if literal.kind in _NUMBER_KINDS and (literal.start, literal.end) == (len("by "), len(phrase)):
            value = Decimal(literal.value)
            has_unit = len(literal.substitutes) > (2 if value.is_signed() else 1)
            if value == value.to_integral_value() and value.adjusted() < _MAX_INTEGER_DIGITS and not has_unit:
                return str(int(value))
    expected = f"an integer of at most {_MAX_INTEGER_DIGITS} digits"
    raise RequestError(f"the component '{component.name}' must be {expected}, not {text[:40]!r}")


def _check_presence(component: Component, is_set: bool, texts: Mapping[str, str]) -> None:
    for name, values in component.required_for.items():
        if not is_set and texts.get(name) in values:
            raise RequestError(f"the component '{component.name}' is required when {name} is {texts[name]!r}")
    for name, values in component.allowed_for.items():
        if is_set and texts.get(name) not in values:
            raise RequestError(
                f"the component '{component.name}' is {texts[component.name]!r}, but applies only when {name} is "
                f"{' or '.join(values)}, not {texts.get(name)!r}"
            )


def apply_rewrites(text: str, rewrites: Sequence[Sequence[str]]) -> str:
    for pattern, replacement in rewrites:
        try:
            text = _compile_rewrite(pattern).sub(replacement, text, timeout=_REWRITE_TIMEOUT_SECONDS)
        except TimeoutError:
            raise RequestError(
                f"the rewrite {pattern!r} took over {_REWRITE_TIMEOUT_SECONDS} s on this request"
            ) from None
    return text


@cache
def _compile_rewrite(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def _get_default(component: Component, set_names: set[str]) -> str:
    return next((value for name, value in component.implied.items() if name in set_names), component.default)


def _index_by_name(fields: Iterable[tuple[str, object]], components: Sequence[Component]) -> dict[str, object]:
    names = {
        alias.lower(): component.name for component in components for alias in (component.name, *component.aliases)
    }
    values: dict[str, object] = {}
    for key, value in fields:
        name = names.get(str(key).strip().lower())
        if name is None:
            raise RequestError(f"unknown component '{key}'; the components are: {_join_names(components)}")
        if name in values:
            raise RequestError(f"the component '{name}' is given twice")
        values[name] = value
    return values


def _join_names(components: Sequence[Component]) -> str:
    return ", ".join(component.name for component in components)


def _split_fields(text: str, components: Sequence[Component]) -> Iterable[tuple[str, object]]:
    text = text.strip()
    if not text:
        return []
    if text.startswith("{"):
        try:
            return list(json.loads(text, object_pairs_hook=list))
        except (ValueError, RecursionError) as error:
            raise RequestError(f"the request starts like a JSON object but is not one: {error}") from None
    if text.startswith("<"):
        return _split_tagged(text, components)
    return _split_marked(text, components)


def _split_tagged(text: str, components: Sequence[Component]) -> Iterator[tuple[str, object]]:
    """A value runs to its closing tag or to the next component's tag, so markup such as `<b>` stays in it."""
    names = "|".join(re.escape(alias) for component in components for alias in (component.name, *component.aliases))
    closed = rf"((?:(?!<(?:{names})>).)*?)</\1>"
    tagged = re.compile(rf"\s*<(\w+)>(?:{closed}|(.*?)(?=<(?:{names}|\w{{3,}})>|$))", re.DOTALL | re.IGNORECASE)
    index = 0
    while index < len(text):
        match = tagged.match(text, index)
        if match is None:
            raise RequestError(f"text outside any tag: {text[index:].strip()[:40]!r}")
        yield match[1], match[2] or match[3]
        index = match.end()


def _split_marked(text: str, components: Sequence[Component]) -> list[tuple[str, object]]:
    """Each value is followed by its marker. The text after the last marker is the last component."""
    names = {component.marker: component.name for component in components if component.marker}
    *marked, rest = re.split(r"\b([A-Z][A-Z_]*_END)\b", text) if names else [text]
    if not marked:
        raise RequestError(f"give a JSON object or <name> tags with the components: {_join_names(components)}")
    fields: list[tuple[str, object]] = [
        (names.get(marker, marker), value) for value, marker in zip(marked[::2], marked[1::2], strict=True)
    ]
    return [*fields, (components[-1].name, rest)] if rest.strip() else fields
