"""Operations on a collection that take a condition or a key: filter, count, any, all, sort, min, max and others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from astgen.augmentation.idiom_conditions import Condition, ConditionSampler, get_given_values, read_composition_file
from astgen.augmentation.idiom_tables import sample_phrase
from astgen.augmentation.idiom_templates import PairTemplate, SlotRenamer, WeightedSampler, rename_given, replace_slots

_LIST_KINDS = {"number": "numbers", "text": "words"}  # by the kind of the items
_ITEM_KINDS = {"number": "number", "text": "text", "list": "numbers", "tuple": "tuple", "record": "dict"}


@dataclass(frozen=True, slots=True)
class Source:
    """One entry of the `source` table of composition/items.toml."""

    slot: str
    on: str
    gives: str
    nouns: str
    weight: float
    code: str = ""
    variable: str = "x"


@dataclass(frozen=True, slots=True)
class Rule:
    """One `[[rule]]` table of composition/rules.toml."""

    sources: Sequence[str]
    code: str
    say: Sequence[str]
    noun: Sequence[str] = ()
    gives: str = ""
    weight: float = 1


def _pluralize_noun(noun: str) -> str:
    return re.sub(r"(?<=r)y$", "ie", noun) + "s"


def _describe_matches(noun: str, clause: str, condition: Condition, rng: Random) -> tuple[str, str]:
    """Returns a noun phrase for the items that satisfy `condition`, without and with their collection `$source`."""
    location = rng.choice(["in", "in", "of", "from"]) + " $source"
    if condition.adjective and rng.random() < 0.75:
        phrase = f"{condition.adjective} {noun} {condition.adjective_modifier}".rstrip()
        return phrase, f"{phrase} {location}"
    modifier = condition.modifier if condition.modifier and rng.random() < 0.55 else f"that {clause}"
    if rng.random() < 0.35 and not re.search(r"\$(?:list|words|numbers|text)", modifier):
        return f"{noun} {modifier}", f"{noun} {modifier} in $source"
    return f"{noun} {modifier}", f"{noun} {location} {modifier}"


class RuleSampler:
    """Instantiates the rules of composition/rules.toml."""

    def __init__(self, conditions: ConditionSampler, renamer: SlotRenamer, rng: Random) -> None:
        self._conditions, self._renamer, self._rng = conditions, renamer, rng
        sources = {name: Source(**entry) for name, entry in read_composition_file("items")["source"].items()}
        rules = [Rule(**entry) for entry in read_composition_file("rules")["rule"]]
        self._sampler = WeightedSampler(
            ((rule, sources[name]), rule.weight * sources[name].weight) for rule in rules for name in rule.sources
        )

    def sample_template(self) -> PairTemplate | None:
        """Returns a rule with random conditions and keys, or None if the sampled keys do not fit it."""
        rng = self._rng
        rule, source = self._sampler.sample_item(rng)
        source_given, rule_given = get_given_values(f"${source.slot}", {}), get_given_values(rule.code, {})
        source_slots, rule_slots = map(self._renamer.allocate_slots, (source_given, rule_given))
        given = rename_given(source_given, source_slots) | rename_given(rule_given, rule_slots)
        source_slot = source_slots[source.slot]
        code_parts = {
            **rule_slots,
            "source": source_slot,
            "items": replace_slots(source.code, source_slots) or source_slot,
        }
        item = sample_phrase(source.nouns, rng)
        text_parts = {"item": item, "items": _pluralize_noun(item)}
        result_kinds = {"same": source.gives, "item": _ITEM_KINDS.get(source.on, "")}

        if "$condition" in rule.code or "$negation" in rule.code:
            condition = self._conditions.sample_condition(source.on)
            given |= condition.given
            code_parts |= {"condition": f"({condition.code})", "negation": f"({condition.negation})"}
            text_parts |= {"singular": condition.singular, "plural": condition.plural}
            text_parts["match"], text_parts["match_in"] = _describe_matches(item, condition.singular, condition, rng)
            text_parts["matches"], text_parts["matches_in"] = _describe_matches(
                text_parts["items"], condition.plural, condition, rng
            )
        if re.search(r"\$(?:key|number)_", rule.code):
            key = self._conditions.sample_key(source.on)
            if "$number_value" in rule.code and key.gives != "number":
                return None
            given |= key.given
            code_parts |= dict.fromkeys(["key_value", "number_value"], f"({key.code})")
            code_parts["key_function"] = key.function or f"lambda $x: {key.code}"
            text_parts["key"] = key.nouns
            result_kinds |= {"key": key.gives, "keys": _LIST_KINDS[key.gives]}
            if "$second_key_value" in rule.code:
                second_key = self._conditions.sample_key(source.on)
                if second_key.code == key.code:
                    return None
                given |= second_key.given
                code_parts["second_key_value"], text_parts["second_key"] = f"({second_key.code})", second_key.nouns

        variable = source_slot if source.on == "element" else source.variable
        code = replace_slots(replace_slots(rule.code, code_parts), {"x": variable})
        say, noun = (
            replace_slots(rng.choice(phrasings).format_map(text_parts), {**rule_slots, "source": source_slot})
            for phrasings in (rule.say, rule.noun or [""])
        )
        return PairTemplate(code, say, noun, result_kinds.get(rule.gives, rule.gives), given)
