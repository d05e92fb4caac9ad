"""Derives the primitive types of a terminal, and the example values that sampling and early closing use."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain, islice

from astgen.languages.lark_grammar.matching import compile_regex
from astgen.languages.lark_grammar.pattern import Pattern
from astgen.languages.lark_grammar.syntax import FixedToken, PrimitiveSpec, Syntax, list_fixed_tokens
from astgen.languages.lark_grammar.values import QUOTES, ValueCodec

_COMMON_VALUES = ("a", "b", "x", "name", "1", "2", "42", "0.5", "3.25", "two words", "A", "B", "Name")
_MAX_EXAMPLES = 5
_MIN_CANDIDATES = 40  # samples that are always considered as examples


def derive_primitive_specs(terminal: str, pattern: Pattern, conflicting: Collection[Pattern]) -> list[PrimitiveSpec]:
    """Return a spec for each kind of quote if `terminal` is a quoted string, else one; none if nothing matches."""
    specs = [PrimitiveSpec(terminal, ())]
    if pattern.find_boundary_characters() <= set(QUOTES):
        samples = list(pattern.generate_samples())
        quotes = [quote for quote in QUOTES if any(sample.startswith(quote) for sample in samples)]
        quoted_specs = [_derive_quoted_spec(terminal, pattern, quote, samples) for quote in quotes]
        codecs = [ValueCodec(spec, pattern) for spec in quoted_specs]
        if all(any(codec.decode_token(sample) is not None for codec in codecs) for sample in samples):
            specs = quoted_specs
    specs = [replace(spec, examples=_select_examples(spec, pattern, conflicting)) for spec in specs]
    return [spec for spec in specs if spec.examples]


def add_separable_examples(syntax: Syntax, patterns: Mapping[str, Pattern]) -> dict[str, PrimitiveSpec]:
    """Return the primitives with more examples, for a grammar in which nothing separates tokens.

    If every example of one terminal absorbs every example of the next, as in `1` `2`, one that does not is added: `-2`.
    """
    specs = dict(syntax.primitives)
    codecs = {name: ValueCodec(spec, patterns[spec.terminal]) for name, spec in specs.items()}
    fixed_tokens = {token: None for template in syntax.templates.values() for token in list_fixed_tokens(template)}

    def encode_values(name: str, values: Collection[str]) -> list[FixedToken]:
        return [FixedToken(specs[name].terminal, codecs[name].encode_value(value)) for value in values]

    def can_separate(left_tokens: list[FixedToken], right_tokens: list[FixedToken]) -> bool:
        return any(
            compile_regex(syntax.terminals[left.terminal].regexp).measure_match(left.text + right.text)
            <= len(left.text)
            for left in left_tokens
            for right in right_tokens
        )

    for name in [name for name, spec in specs.items() if not spec.quote]:
        samples = set(patterns[specs[name].terminal].generate_samples())
        # One sample for each first and last character, the shortest first.
        by_boundary = {(text[0], text[-1]): text for text in sorted(samples, key=lambda text: (-len(text), text))}
        candidates = sorted(by_boundary.values(), key=len)
        neighbours = [encode_values(other, spec.examples) for other, spec in specs.items()]
        for neighbour in [*neighbours, *([token] for token in fixed_tokens)]:
            for is_right in (True, False):
                for values in chain([specs[name].examples], ((candidate,) for candidate in candidates)):
                    tokens = encode_values(name, values)
                    if can_separate(neighbour, tokens) if is_right else can_separate(tokens, neighbour):
                        specs[name] = replace(specs[name], examples=tuple(dict.fromkeys(specs[name].examples + values)))
                        break
    return specs


def _derive_quoted_spec(terminal: str, pattern: Pattern, quote: str, samples: list[str]) -> PrimitiveSpec:
    if all(sample.startswith(3 * quote) for sample in samples if sample.startswith(quote)):
        return PrimitiveSpec(terminal, (), 3 * quote)

    def allows_content(content: str) -> bool:
        return pattern.matches(f"{quote}{content}{quote}")

    if allows_content(f"a{quote}a"):
        return PrimitiveSpec(terminal, (), quote)
    if (allows_content(f"\\{quote}") or allows_content("\\\\")) and not allows_content("\\"):
        return PrimitiveSpec(terminal, (), quote, "\\")
    return PrimitiveSpec(terminal, (), quote, quote if allows_content(f"a{2 * quote}a") else "")


def _select_examples(spec: PrimitiveSpec, pattern: Pattern, conflicting: Collection[Pattern]) -> tuple[str, ...]:
    """Prefer values that round-trip: no lexer trims them, and no conflicting terminal matches them."""
    codec = ValueCodec(spec, pattern)
    samples = pattern.generate_samples()

    def is_distinct(value: str) -> bool:
        return not any(other.matches(codec.encode_value(value)) for other in conflicting)

    def is_trimmed(value: str) -> bool:
        return value == value.strip()

    candidates = chain(_COMMON_VALUES, " \n", map(codec.decode_token, islice(samples, _MIN_CANDIDATES)))
    admitted = [value for value in dict.fromkeys(candidates) if value is not None and codec.admits(value)]
    trimmed = list(filter(is_trimmed, admitted)) or admitted[:1]
    distinct = list(filter(is_distinct, trimmed))
    if not distinct:
        other_values = dict.fromkeys(filter(None, map(codec.decode_token, samples)))
        distinct = [value for value in other_values if is_trimmed(value) and codec.admits(value) and is_distinct(value)]
    return tuple((distinct or trimmed)[:_MAX_EXAMPLES])
