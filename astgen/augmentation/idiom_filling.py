"""Turns a template into a pair: samples names and literals, words their mentions, and builds the context."""

import re
from collections import defaultdict
from random import Random
from string import Template, digits

from astgen.augmentation.idiom_names import (
    build_context,
    format_typed_mention,
    format_unnamed_mention,
    sample_name,
    sample_numbered_name,
    sample_quote,
)
from astgen.augmentation.idiom_noise import add_wording_noise, is_imperative
from astgen.augmentation.idiom_slots import (
    DISPLAY_KINDS,
    DISPLAY_TYPES,
    Literal,
    sample_display,
    sample_literal,
    select_extensions,
)
from astgen.augmentation.idiom_symbols import can_have_context, describe_source, find_containers, sample_slot_symbol
from astgen.augmentation.idiom_tables import read_slot_tables, sample_phrase, sample_wording
from astgen.augmentation.idiom_templates import FUNCTION_WORDS, Mention, PairTemplate, list_slots, split_at_slot
from astgen.augmentation.idioms import get_slot_kind
from astgen.context.records import ContextualRequest, DtypeKind

_CONTEXT_PROBABILITY = 0.53
# By whether a pair has a context: the probability that every name is a placeholder such as `lst0`, and the probability
# that a display replaces a variable.
_NUMBERED_PROBABILITIES = {True: 0.45, False: 0.07}
_DISPLAY_PROBABILITIES = {True: 0.015, False: 0.07}
_LIBRARY_KINDS = ("array", "frame", "series")
_LIBRARY_NAME = re.compile(r"df|arr|mat|ser|frame", re.IGNORECASE)
# By slot kind: the probability that a variable replaces the literal. It is higher among numbered placeholders.
_VARIABLE_PROBABILITIES = {"value": 0.35, "path": 0.35, "folder": 0.3, "pattern": 0.3, "column": 0.08}
_LOOP_VARIABLES = frozenset(["x", "y", "i", "k", "v", "a", "b", "row", "line", "f", "item"])
_IDENTIFIER = re.compile(r"(?<![\w.$'\"%\\])[A-Za-z_]\w*")
_COMPARED_SLOT = re.compile(r"[<>=] \$(\w+)")
_PLURAL_NOUNS = {
    "list": "lists",
    "dict": "dictionaries",
    "str": "strings",
    "set": "sets",
    "numpy.ndarray": "numpy arrays",
    "pandas.DataFrame": "dataframes",
}


def _get_type_name(slot: str) -> str:
    """Returns the `Symbol.type` that is typical of the kind of `slot`."""
    entry: str = read_slot_tables()["types"].get(get_slot_kind(slot), "")
    return entry.partition(" ")[0].partition(":")[0]


def list_hints(code: str) -> list[str]:
    """Returns phrases that are true of the template `code`, such as "using a list comprehension"."""
    hints = [
        hint for marker, entry in read_slot_tables()["hints"].items() if marker in code for hint in entry.split("|")
    ]
    if code.startswith(("[", "{")) and " for " in code and code.endswith(("]", "}")):
        container = "list" if code.startswith("[") else "dict" if re.match(r"\{[^{]*: ", code) else "set"
        hints += [f"using a {container} comprehension", f"with {container} comprehension"]
    if call := re.match(r"(?:\$\w+\.)?([a-z][\w.]{2,})\(", code):
        hints.append(f"using {call[1]}")
    return hints


class PairBuilder:
    """Builds one pair from `template`. The request keeps its slots until its wording is final."""

    def __init__(self, template: PairTemplate, rng: Random) -> None:
        self._template, self._rng, self._tables = template, rng, read_slot_tables()
        self._text, self._preamble = template.say, ""
        self._slots = list(dict.fromkeys(list_slots(template.say)))
        self._has_context = rng.random() < _CONTEXT_PROBABILITY and can_have_context(template)
        self._is_numbered = rng.random() < _NUMBERED_PROBABILITIES[self._has_context]
        self._first_index = int(rng.random() < 0.2)
        self._quote = "" if self._is_numbered and rng.random() < 0.8 else sample_quote(rng, self._has_context)
        self._type_noun_probability = rng.choice(
            [0.4, 0.9, 0.9] if self._is_numbered or self._quote else [0, 0, 0.1, 0.3, 0.8]
        )
        self._code_names = set(_IDENTIFIER.findall(template.code))
        self._used_names = self._code_names - _LOOP_VARIABLES
        self._text_values: dict[str, str] = {}
        self._code_values: dict[str, str] = {}
        self._variables: dict[str, str] = {}  # the name in each slot that the context describes
        self._labels: dict[str, dict[str, DtypeKind]] = defaultdict(dict)  # by the slot of a frame or a dict
        self._stems: dict[str, str] = {}  # of the numbered placeholders, by kind
        self._unnamed_types: set[str] = set()

    def build_pair(self) -> tuple[str | ContextualRequest, str] | None:
        """Returns the request and its code, or None if two slots got the same value."""
        rng = self._rng
        for slot in self._slots:
            self._fill_slot(slot)
        if len(set(self._code_values.values())) < len(self._slots):
            return None
        self._introduce_variables()
        hints = [hint for hint in list_hints(self._template.code) if hint.split()[-1].lower() not in self._text.lower()]
        text = add_wording_noise(self._text, rng, hints, preamble=self._preamble)
        text, code = Template(text).substitute(self._text_values), self._format_code()
        if not self._has_context:
            return text, code
        symbols = {
            name: sample_slot_symbol(self._template, slot, self._labels[slot], rng)
            for slot, name in self._variables.items()
            if not code.startswith("def ") or not re.match(rf"def .*[( ]{name}[,)]", code)
        }
        excluded_names = {*re.findall(r"\w+", text), *re.findall(r"\w+", code)}
        max_distractors = 0 if self._is_numbered and rng.random() < 0.7 else 12
        unnamed_types = self._unnamed_types | ({"int", "float"} if "int" in self._unnamed_types else set())
        context = build_context(symbols, rng, unnamed_types, excluded_names, max_distractors)
        return ContextualRequest(text, context), code

    def _format_code(self) -> str:
        code, values = self._template.code, {}
        for slot, value in self._code_values.items():
            if value in self._code_names and value in _LOOP_VARIABLES:
                new_name = next(
                    name for name in ("item", "element", f"{value}_") if name not in self._used_names | self._code_names
                )
                self._used_names.add(new_name)
                code = re.sub(rf"(?<![\w.$'\"%\\]){value}(?![\w'\"=])", new_name, code)
            if (
                value.isdigit() and f"{{${slot}}}" in code
            ):  # in a format specification, the digits replace the nested field
                code = re.sub(rf"(?<=[.:0<>^])\{{\${slot}\}}", value, code)
            values[slot] = value if value.isidentifier() else f"({value})"
        return Template(code).substitute(values)

    def _fill_slot(self, slot: str) -> None:
        rng, kind = self._rng, get_slot_kind(slot)
        mention = split_at_slot(self._text, slot)
        if kind == "name":
            name = sample_name(rng.choice(["number", "object", "function", "text", "list"]), rng, self._used_names)
            self._set_name(slot, name, self._quote)
        elif kind in self._tables["variables"]:
            self._fill_variable(slot, mention)
        elif rng.random() < (0.85 if self._is_numbered else _VARIABLE_PROBABILITIES.get(kind, 0.15)):
            # In quotes, the name would read as a string.
            self._set_name(slot, self._sample_name(kind), self._quote if self._quote == "`" else "")
            self._variables[slot] = self._code_values[slot]
            self._add_literal_noun(slot, mention, self._type_noun_probability)
        else:
            containers = find_containers(self._template, slot) if self._has_context else {}
            is_quantity = kind == "int" and slot in _COMPARED_SLOT.findall(self._template.code)
            extensions = select_extensions(self._template.code, slot)
            literal = sample_literal("quantity" if is_quantity else kind, rng, bool(containers), extensions)
            self._text_values[slot], self._code_values[slot] = self._quote_literal(literal), literal.code
            self._used_names.add(literal.text)
            for container, dtype in containers.items():
                self._labels[container][literal.string] = dtype
            self._add_literal_noun(slot, mention, {"column": 0.3, "int": 0, "float": 0}.get(kind, 0.1))

    def _quote_literal(self, literal: Literal) -> str:
        """Returns the text of `literal`, sometimes in backticks if names have them and it cannot be read as a name."""
        content = literal.string or literal.text
        if self._quote != "`" or content.isidentifier() or content != content.strip() or self._rng.random() > 0.4:
            return literal.text
        return f"`{content}`"

    def _sample_name(self, kind: str) -> str:
        if self._is_numbered:
            # Variables of one kind usually share a stem: `arr0` and `arr1`.
            stem = self._stems.get(kind, "") if self._rng.random() < 0.9 else ""
            name = sample_numbered_name(kind, self._rng, self._used_names, self._first_index, stem)
            self._stems[kind] = name.rstrip(digits)
            return name
        return sample_name(kind, self._rng, self._used_names | set(self._text_values.values()))

    def _set_name(self, slot: str, name: str, quote: str) -> None:
        self._used_names.add(name)
        self._text_values[slot], self._code_values[slot] = f"{quote}{name}{quote}", name

    def _add_literal_noun(self, slot: str, mention: Mention | None, probability: float) -> None:
        """Sometimes turns "by $column" into "by the column $column"."""
        rng, nouns = self._rng, self._tables["called"][get_slot_kind(slot)]
        if mention and mention.is_replaceable and not mention.type_phrase and rng.random() < probability:
            next_word = (mention.suffix.split() or [","])[0]
            if (next_word == "," or next_word in FUNCTION_WORDS) and not re.search(
                r"\$\w+ (?:and|or|to) $", mention.prefix
            ):
                determiner = rng.choice(["", "", "the ", "the ", "the ", "a given ", "the specified ", "a specific "])
                self._text = f"{mention.prefix}{determiner}{sample_phrase(nouns, rng)} ${slot}{mention.suffix}"

    def _fill_variable(self, slot: str, mention: Mention | None) -> None:
        rng, kind, code = self._rng, get_slot_kind(slot), self._template.code
        if mention and mention.is_replaceable and self._omit_name(slot, mention):
            return
        is_read_once = code.count(f"${slot}") == 1 and self._template.gives and not code.startswith("def ")
        can_be_display = kind in DISPLAY_KINDS and describe_source(self._template.given[slot]).type in DISPLAY_TYPES
        if can_be_display and is_read_once and rng.random() < _DISPLAY_PROBABILITIES[self._has_context]:
            literal = sample_display(kind, rng)
            self._text_values[slot], self._code_values[slot] = self._quote_literal(literal), literal.code
            if mention and mention.is_replaceable and not mention.type_phrase and rng.random() < 0.5:
                noun = self._tables["unnamed"][kind].partition("|")[0]
                self._text = f"{mention.prefix}{rng.choice(['', '', 'the ', 'a '])}{noun} ${slot}{mention.suffix}"
            return
        # Without a context, a name in quotes would read as a string.
        is_quote_ambiguous = kind in ("text", "object") and self._quote != "`" and not self._has_context
        self._set_name(slot, self._sample_name(kind), "" if is_quote_ambiguous else self._quote)
        self._variables[slot] = self._code_values[slot]
        if not (mention and mention.is_replaceable):
            return
        # Without a context, a name that shows no type stands for a builtin collection.
        needs_noun = kind in _LIBRARY_KINDS and not (self._has_context or _LIBRARY_NAME.search(self._variables[slot]))
        if needs_noun or (rng.random() < self._type_noun_probability and kind not in ("object", "flag")):
            if not mention.type_phrase or (kind in _LIBRARY_KINDS and "matrix" not in mention.type_phrase):
                self._add_type_noun(slot, mention)
        elif self._has_context and kind != "object" and rng.random() < 0.5:  # the context gives the type
            self._text = f"{mention.prefix}${slot}{mention.suffix}"

    def _add_type_noun(self, slot: str, mention: Mention) -> None:
        rng, type_name = self._rng, _get_type_name(slot)
        phrase = format_typed_mention(f"${slot}", get_slot_kind(slot), rng)
        previous, following = re.search(r"\$(\w+) and $", mention.prefix), re.match(r" and \$(\w+)", mention.suffix)
        if previous and _get_type_name(previous[1]) == type_name and rng.random() < 0.85:
            return
        if following and _get_type_name(following[1]) == type_name and type_name in _PLURAL_NOUNS:
            phrase = f"{rng.choice(['two ', 'two ', 'the ', 'the two ', ''])}{_PLURAL_NOUNS[type_name]} ${slot}"
        self._text = mention.prefix + phrase + mention.suffix

    def _omit_name(self, slot: str, mention: Mention) -> bool:
        """Sometimes removes the name from the request, if no other variable has its type. Returns whether it did."""
        rng, kind, type_name = self._rng, get_slot_kind(slot), _get_type_name(slot)
        probability = (0.07 if self._is_numbered else 0.27) if self._has_context else 0.08
        if kind not in self._tables["unnamed"] or rng.random() > probability:
            return False
        if any(
            other != slot and _get_type_name(other) == type_name and get_slot_kind(other) in self._tables["variables"]
            for other in self._slots
        ):
            return False
        name = self._sample_name(kind) if self._has_context else self._tables["conventional_names"][kind]
        if name in self._used_names:
            return False
        self._set_name(slot, name, "")
        self._variables[slot] = name
        self._unnamed_types.add(type_name)
        preposition = re.search(r" (?:of|in|from) $", mention.prefix)
        if self._has_context and preposition and mention.prefix.count(" ") > 3 and rng.random() < 0.3:
            self._text = mention.prefix[: preposition.start()] + mention.suffix
        else:
            phrase = format_unnamed_mention(kind, rng)
            if phrase.isidentifier() and not self._has_context:  # `string` alone would read as a name
                phrase = f"the {phrase}"
            self._text = mention.prefix + phrase + mention.suffix
        return True

    def _introduce_variables(self) -> None:
        """Sometimes starts the request with a clause such as "given a list xs, "."""
        rng = self._rng
        if rng.random() > 0.07 or not is_imperative(self._text):
            return
        slots = [slot for slot in self._variables if get_slot_kind(slot) in self._tables["unnamed"]]
        mentions = {slot: split_at_slot(self._text, slot) for slot in slots}
        if not 0 < len(slots) <= 2 or not all(mention and mention.is_replaceable for mention in mentions.values()):
            return
        phrases = [format_typed_mention(f"${slot}", get_slot_kind(slot), rng) for slot in slots]
        self._preamble = sample_wording("preambles", rng).format(" and ".join(phrases))
        if len(slots) == 1 and (mention := mentions[slots[0]]):
            noun = self._tables["unnamed"][get_slot_kind(slots[0])].partition("|")[0]
            self._text = mention.prefix + rng.choice(["it", "it", f"the {noun}", f"${slots[0]}"]) + mention.suffix
            if rng.random() < 0.5 and (preposition := re.search(r" (?:of|in|from) $", mention.prefix)):
                self._text = mention.prefix[: preposition.start()] + mention.suffix
