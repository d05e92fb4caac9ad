"""Predicates and sort keys of a collection's items, and conditions that join predicates with and, or and not."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from random import Random
from typing import Any, NamedTuple

from astgen.augmentation.idiom_noise import inflect_verb
from astgen.augmentation.idiom_tables import sample_phrase
from astgen.augmentation.idiom_templates import SlotRenamer, WeightedSampler, list_slots, rename_given, replace_slots
from astgen.augmentation.idioms import Idiom, get_slot_kind
from astgen.resources import get_resource_directory, read_text

_ITEM_TYPES = {"text": "text", "number": "number", "list": "list", "numbers": "list"}  # by the slot kind of an idiom
_LITERAL_KINDS = frozenset(["int", "float", "str", "char", "sep", "pattern"])
_BASE_VERBS = {"is": "be", "has": "have", "contains": "contain", "starts": "start", "ends": "end", "begins": "begin"}
_DERIVED_WEIGHT = 0.08  # of a predicate or a key that is derived from an idiom
# By item type: the probability that a predicate tests a key of the item.
_KEY_PREDICATE_PROBABILITIES = {"record": 0.65, "tuple": 0.8, "list": 0.5, "text": 0.08, "number": 0.04}


@dataclass(frozen=True, slots=True)
class Predicate:
    """One `[[predicate]]` table of composition/items.toml."""

    on: Sequence[str]
    code: str
    say: str
    negated: str = ""
    adjectives: str = ""
    negated_adjectives: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    weight: float = 1


@dataclass(frozen=True, slots=True)
class Key:
    """One `[[key]]` table of composition/items.toml."""

    on: Sequence[str]
    code: str
    gives: str
    nouns: str
    function: str = ""
    given: Mapping[str, str] = field(default_factory=dict)
    weight: float = 1


class Condition(NamedTuple):
    """A test of the item `$x`, with its wording in each grammatical form."""

    code: str
    negation: str
    singular: str  # "is even"
    plural: str  # "are even"
    modifier: str  # follows a noun: "greater than 3", "whose length is 3"; or empty
    adjective: str  # precedes a noun: "even"; or empty
    given: Mapping[str, str]
    adjective_modifier: str = ""  # the rest of the condition, if `adjective` states only a part of it


@cache
def read_composition_file(stem: str) -> dict[str, Any]:
    """Returns the contents of datasets/idioms/composition/`stem`.toml."""
    return tomllib.loads(read_text(get_resource_directory("datasets") / "idioms" / "composition" / f"{stem}.toml"))


def get_given_values(code: str, overrides: Mapping[str, str]) -> dict[str, str]:
    """Returns a sample value for each slot of `code`, except for the placeholders of composition."""
    values = {**read_composition_file("items")["given"], **overrides}
    return {slot: values[slot] for slot in list_slots(code) if slot in values}


def find_item_slot(idiom: Idiom) -> str:
    """Returns the only variable slot of `idiom` if a collection's item can fill it, or else the empty string."""
    slots = [slot for slot in idiom.given if get_slot_kind(slot) not in _LITERAL_KINDS]
    return slots[0] if len(slots) == 1 and slots[0] in _ITEM_TYPES and not idiom.setup else ""


def _derive_entries(idioms: Sequence[Idiom]) -> Iterator[Predicate | Key]:
    """Yields a predicate for nouns like "whether $text is a palindrome", and a key for "the length of $text"."""
    for idiom in idioms:
        slot = find_item_slot(idiom)
        if not slot or re.search(r"\b[xkvi]\b", idiom.code):  # the item's variable would be captured
            continue
        item_types, code = [_ITEM_TYPES[slot]], replace_slots(idiom.code, {slot: "$x"})
        for noun in idiom.noun:
            predicate_match = re.fullmatch(rf"whether \${slot} (\w+) (?!an? |no |not )(.+)", noun)
            if predicate_match and predicate_match[1] in _BASE_VERBS and idiom.gives == "flag":
                say = f"{_BASE_VERBS[predicate_match[1]]} {predicate_match[2]}"
                yield Predicate(item_types, code, say, given=idiom.given, weight=_DERIVED_WEIGHT)
            key_match = re.fullmatch(rf"the (.{{3,30}}) (?:of|in) \${slot}", noun)
            if key_match and idiom.gives in ("number", "text"):
                yield Key(item_types, code, idiom.gives, key_match[1], given=idiom.given, weight=_DERIVED_WEIGHT / 2)


def _conjugate_phrase(phrase: str, is_negated: bool) -> tuple[str, str, str]:
    """Returns the singular, the plural and the modifier form of a verb phrase in the infinitive."""
    verb, _, rest = phrase.partition(" ")
    if verb == "be":
        rest = f"not {rest}" if is_negated else rest
        return f"is {rest}", f"are {rest}", rest if " " in rest.removeprefix("not ") else ""
    participle = {"begin": f"beginning {rest}", "lie": f"lying {rest}", "occur": f"occurring {rest}"}.get(verb)
    participle = participle or inflect_verb(phrase, "ing")
    if is_negated:
        return f"does not {phrase}", f"do not {phrase}", f"without {rest}" if verb == "have" else f"not {participle}"
    if verb == "have":
        return f"has {rest}", phrase, f"with {rest}"
    return inflect_verb(phrase, "s"), phrase, participle


def _group_by_item_type[T: (Predicate, Key)](entries: list[T]) -> dict[str, WeightedSampler[T]]:
    groups = defaultdict(list)
    for entry in entries:
        for item_type in entry.on:
            groups[item_type].append((entry, entry.weight))
    return {item_type: WeightedSampler(group) for item_type, group in groups.items()}


class ConditionSampler:
    """Samples conditions and keys for the item types of composition/items.toml."""

    def __init__(self, idioms: Sequence[Idiom], renamer: SlotRenamer, rng: Random) -> None:
        self._renamer, self._rng = renamer, rng
        tables, derived_entries = read_composition_file("items"), list(_derive_entries(idioms))
        predicates = [Predicate(**entry) for entry in tables["predicate"]]
        keys = [Key(**entry) for entry in tables["key"]]
        predicates += [entry for entry in derived_entries if isinstance(entry, Predicate)]
        keys += [entry for entry in derived_entries if isinstance(entry, Key)]
        self._predicates, self._keys = _group_by_item_type(predicates), _group_by_item_type(keys)

    def sample_key(self, item_type: str) -> Key:
        """Returns a key with new slots and a single noun."""
        key = self._keys[item_type].sample_item(self._rng)
        given = get_given_values(key.code, key.given)
        slots = self._renamer.allocate_slots(given)
        noun = replace_slots(sample_phrase(key.nouns, self._rng), slots)
        return replace(key, code=replace_slots(key.code, slots), nouns=noun, given=rename_given(given, slots))

    def sample_condition(self, item_type: str) -> Condition:
        """Returns one to three predicates, joined by one operator. An array's `element` gets bitwise operators."""
        rng = self._rng
        predicate_count = rng.choices([1, 2, 3], [72, 25, 3])[0]
        parts = [self._sample_predicate(item_type) for _ in range(predicate_count)]
        # A predicate without slots would be redundant or contradictory if it were repeated.
        parts = list({frozenset([part.code, part.negation]): part for part in parts}.values())
        if len(parts) == 1:
            return parts[0]
        has_equality = any(part.code.startswith("$x == ") for part in parts)  # `and` would add nothing to it
        conjunction = "or" if has_equality else rng.choice(["and", "and", "or"])
        if item_type == "element":
            code = (" & " if conjunction == "and" else " | ").join(f"({part.code})" for part in parts)
        else:
            code = f" {conjunction} ".join(f"({part.code})" for part in parts)
        first, *others = parts
        has_adjective = conjunction == "and" and len(others) == 1
        return Condition(
            code,
            f"~({code})" if item_type == "element" else f"not ({code})",
            self._join_phrases([part.singular for part in parts], conjunction),
            self._join_phrases([part.plural for part in parts], conjunction),
            f" {conjunction} ".join(part.modifier for part in parts) if all(part.modifier for part in parts) else "",
            first.adjective if has_adjective and others[0].modifier else "",
            {slot: value for part in parts for slot, value in part.given.items()},
            others[0].modifier,
        )

    def _join_phrases(self, phrases: list[str], conjunction: str) -> str:
        text, copula = phrases[0], re.match(r"(?:is|are) (?!not)", phrases[0])
        if copula and all(phrase.startswith(copula[0]) for phrase in phrases) and self._rng.random() < 0.8:
            phrases = [phrase.removeprefix(copula[0]) for phrase in phrases]
        for phrase in phrases[1:]:
            is_contrast = conjunction == "and" and "not" in phrase.split()[:2] and self._rng.random() < 0.5
            text += f" {'but' if is_contrast else conjunction} {phrase}"
        return text

    def _sample_predicate(self, item_type: str, can_use_key: bool = True) -> Condition:
        rng = self._rng
        if can_use_key and rng.random() < _KEY_PREDICATE_PROBABILITIES.get(item_type, 0):
            return self._sample_key_predicate(item_type)
        predicate = self._predicates[item_type].sample_item(rng)
        given = get_given_values(predicate.code, predicate.given)
        slots = self._renamer.allocate_slots(given)
        default_negation = f"{'~' if item_type == 'element' else 'not '}({predicate.code})"
        code, negation = (
            replace_slots(code, slots) for code in (predicate.code, predicate.negated or default_negation)
        )
        is_negated = rng.random() < (0.35 if predicate.negated_adjectives else 0.14)
        if is_negated:
            code, negation = negation, code
        forms = _conjugate_phrase(replace_slots(sample_phrase(predicate.say, rng), slots), is_negated)
        adjective = sample_phrase(predicate.negated_adjectives if is_negated else predicate.adjectives, rng)
        return Condition(code, negation, *forms, adjective, rename_given(given, slots))

    def _sample_key_predicate(self, item_type: str) -> Condition:
        key = self.sample_key(item_type)
        test = self._sample_predicate(key.gives, can_use_key=False)
        code, negation = (replace_slots(code, {"x": f"({key.code})"}) for code in (test.code, test.negation))
        article = "an" if key.nouns[0] in "aeio" else "a"
        description = f"{article} {key.nouns} {test.modifier or f'that {test.singular}'}"
        modifier = self._rng.choice(
            [
                *[f"whose {key.nouns} {test.singular}"] * 2,
                f"where the {key.nouns} {test.singular}",
                f"with {description}",
            ]
        )
        return Condition(
            code, negation, f"has {description}", f"have {description}", modifier, "", {**key.given, **test.given}
        )
