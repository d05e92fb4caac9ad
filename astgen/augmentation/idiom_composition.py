"""Typed composition of idioms: chains of steps, element-wise lifts, and statements around an expression."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from astgen.augmentation.idiom_conditions import ConditionSampler, find_item_slot
from astgen.augmentation.idiom_noise import is_imperative
from astgen.augmentation.idiom_rules import RuleSampler
from astgen.augmentation.idiom_symbols import describe_source
from astgen.augmentation.idiom_tables import read_slot_tables, sample_phrase, sample_wording
from astgen.augmentation.idiom_templates import (
    PairTemplate,
    SlotRenamer,
    Step,
    WeightedSampler,
    list_slots,
    replace_slots,
    split_at_slot,
    strip_suffixes,
)
from astgen.augmentation.idioms import Idiom, get_slot_kind

MAX_STEPS = 4
_MAX_OPERAND_LENGTH = 64  # characters of an idiom's code
_MAX_REQUEST_LENGTH = 220
_MIN_WEIGHTED_PHRASINGS = 8  # an idiom with fewer phrasings is sampled as if it had this many
_MAX_OPERAND_PHRASINGS = 20  # limits the fraction of compositions that the commonest idioms take
_LIST_KINDS = ("numbers", "words", "nested", "pairs", "records")
# By the kind of a value: the slot kinds that accept it, besides its own.
_SUPERTYPES = {**dict.fromkeys(_LIST_KINDS, "list"), "counts": "dict"}
# The kinds that one step can pass to the next. Frames and series have their own generator.
_OPERAND_KINDS = frozenset([*_LIST_KINDS, "list", "dict", "counts", "set", "text", "number", "array", "date"])
# Matches side effects, and attributes that a computed value does not have.
_UNCOMPOSABLE = re.compile(
    r"\.\$name|\b(?:subprocess|urllib\.request|socket|shutil|input|os\.system|pop\w*|setdefault|next)\b"
)
# Matches code that needs items that are hashable or ordered, which dicts and lists are not.
_SCALAR_ITEMS = re.compile(r"\b(?:set|sorted|Counter|fromkeys|min|max|sum|join|multimode|mode)\b|^\{")
# Matches an operand that a comprehension or a lambda evaluates for each item, where its names could be captured.
_REPEATED_OPERAND = re.compile(r"\$operand.* for | if .*\$operand|lambda.*\$operand(?!\)+$)")
_COLLECTED_KINDS = {
    "text": "words",
    "number": "numbers",
    "tuple": "pairs",
    **dict.fromkeys(["list", "numbers", "words"], "nested"),
    **dict.fromkeys(["flag", "date", "set"], "list"),
}


class _Lift(NamedTuple):
    """A way to apply `$body` to each item of the collection `$source`."""

    kind: str  # of the collection
    given: str  # the collection, with `{}` for an item
    code: str
    nouns: str
    variable: str = ""  # the item's name, if `code` fixes it
    gives: str = ""  # empty for a list of the results


_LIST_CODE = "[$body for $x in $source]"
_VALUES_CODE = "{k: $body for k, v in $source.items()}"
_LIFTS = {
    "text": [
        *[_Lift("words", "[{}]", _LIST_CODE, "string|string|string|element|element|item|word")] * 8,
        _Lift("dict", "{{'a': {}}}", _VALUES_CODE, "value", "v", "dict"),
        _Lift("dict", "{{{}: 1}}", "{$body: v for k, v in $source.items()}", "key", "k", "dict"),
        _Lift(
            "nested", "[[{}]]", "[[$body for $x in row] for row in $source]", "string in each sublist", gives="nested"
        ),
    ],
    "number": [
        *[_Lift("numbers", "[{}]", _LIST_CODE, "number|number|element|element|item|value")] * 6,
        *[_Lift("counts", "{{'a': {}}}", _VALUES_CODE, "value", "v", "dict")] * 2,
        _Lift(
            "nested", "[[{}]]", "[[$body for $x in row] for row in $source]", "number in each sublist", gives="nested"
        ),
    ],
    "list": [
        *[_Lift("nested", "[{}]", _LIST_CODE, "sublist|sublist|inner list|list|row")] * 3,
        _Lift("dict", "{{'a': {}}}", _VALUES_CODE, "list|value list", "v", "dict"),
    ],
}


def _is_composable(idiom: Idiom) -> bool:
    if not idiom.gives or len(idiom.code) > _MAX_OPERAND_LENGTH or _UNCOMPOSABLE.search(idiom.code):
        return False
    # A slot can hold a more specific value than its kind states, such as bytes or a list of frames.
    samples = [describe_source(source) for slot, source in idiom.given.items() if get_slot_kind(slot) != "name"]
    return not any(sample.type == "bytes" or "." in sample.item_type for sample in samples)


def _list_operand_slots(code: str) -> list[str]:
    """Returns the slots that an expression can fill without being evaluated twice."""
    slots = list_slots(code)
    return [slot for slot in slots if get_slot_kind(slot) in _OPERAND_KINDS and slots.count(slot) == 1]


def _compute_weight(idiom: Idiom) -> float:
    """Common tasks have more phrasings. Arrays and frames have few idioms for how often they are requested."""
    kinds = set(map(get_slot_kind, idiom.given))
    return float(max(len(idiom.say), _MIN_WEIGHTED_PHRASINGS) ** 1.5) * (
        1.5 if "array" in kinds else 1.15 if "frame" in kinds else 1
    )


def _compute_operand_weight(idiom: Idiom) -> float:
    """Compositions favor common and short idioms."""
    phrasing_count = min(max(len(idiom.say), _MIN_WEIGHTED_PHRASINGS), _MAX_OPERAND_PHRASINGS)
    return float(phrasing_count**3 / max(len(idiom.code), 20) ** 1.5)


class Composer:
    """Samples templates from `idioms` and from the rules of datasets/idioms/composition."""

    def __init__(self, idioms: Sequence[Idiom], rng: Random) -> None:
        self._rng, self._renamer = rng, SlotRenamer()
        operands = list(filter(_is_composable, idioms))
        self._conditions = ConditionSampler(operands, self._renamer, rng)
        self._rules = RuleSampler(self._conditions, self._renamer, rng)
        self._idioms = WeightedSampler((idiom, _compute_weight(idiom)) for idiom in idioms)
        self._first_steps = WeightedSampler(
            (idiom, _compute_operand_weight(idiom) * (0.25 if idiom.gives == "number" else 1))
            for idiom in operands
            if idiom.gives in _OPERAND_KINDS
        )
        self._liftable_idioms = WeightedSampler(
            (idiom, _compute_operand_weight(idiom))
            for idiom in operands
            if find_item_slot(idiom) and idiom.gives in _COLLECTED_KINDS
        )
        consumers = defaultdict(list)
        for idiom in operands:
            for kind in dict.fromkeys(map(get_slot_kind, _list_operand_slots(idiom.code))):
                consumers[kind].append((idiom, _compute_operand_weight(idiom)))
        self._consumers = {
            kind: WeightedSampler(consumers[kind] + consumers[_SUPERTYPES.get(kind, "")])
            for kind in _OPERAND_KINDS
            if consumers[kind]
        }

    def sample_template(self) -> PairTemplate | None:
        """Returns a template of any form, or None if the sample is rejected."""
        samplers = [self.sample_idiom, self.sample_rule, self.sample_lift, self.sample_chain]
        template = self._rng.choices(samplers, [67, 12, 5, 16])[0]()
        return template and self._add_statement(template)

    def sample_idiom(self) -> PairTemplate:
        return self._renamer.instantiate_idiom(self._idioms.sample_item(self._rng), self._rng)

    def sample_rule(self) -> PairTemplate | None:
        return self._rules.sample_template()

    def sample_lift(self) -> PairTemplate | None:
        """Returns an idiom on a string, a number or a list, applied to each item of a collection."""
        rng = self._rng
        body = self._renamer.instantiate_idiom(idiom := self._liftable_idioms.sample_item(rng), rng)
        item_kind = find_item_slot(idiom)
        [slot] = [slot for slot in body.given if get_slot_kind(slot) == item_kind]
        lift = rng.choice(_LIFTS.get(item_kind, _LIFTS["list"]))
        identifiers = set(re.findall(r"\w+", body.code))
        variable = lift.variable or ("item" if "x" in identifiers else "x")
        mention = split_at_slot(body.say, slot)
        if identifiers & {variable, "row"} or not (mention and mention.is_replaceable and is_imperative(body.say)):
            return None
        if (lift.variable == "k" and body.gives != "text") or (body.gives == "flag" and not lift.gives):
            return None  # keys must stay hashable, and "check each item" reads as `all`
        source = self._renamer.allocate_slots([lift.kind])[lift.kind]
        given = {name: value for name, value in body.given.items() if name != slot}
        given[source.removeprefix("$")] = lift.given.format(body.given[slot])
        item_code, code = f"({replace_slots(body.code, {slot: variable})})", lift.code
        quantifier, preposition = rng.choice(["each", "each", "every"]), rng.choice(["in", "of"])
        each_item = f"{quantifier} {sample_phrase(lift.nouns, rng)} {preposition} {source}"
        if rng.random() < 0.15:
            say = f"for {each_item}, {mention.prefix}it{mention.suffix}"
        else:
            say = mention.prefix + each_item + mention.suffix
        noun = _replace_mention(body.noun, slot, each_item) if body.noun.startswith("the ") else ""
        if lift.code == _LIST_CODE and item_kind in ("text", "number") and rng.random() < 0.2:
            condition = self._conditions.sample_condition(item_kind)
            given, noun = given | dict(condition.given), ""
            say, code = rng.choice(
                [
                    (f"{say}, skipping those that {condition.plural}", "[$body for $x in $source if $negation]"),
                    (f"{say} if it {condition.singular}, and drop the rest", "[$body for $x in $source if $condition]"),
                    (
                        f"{say} if it {condition.singular}, otherwise leave it unchanged",
                        "[$body if $condition else $x for $x in $source]",
                    ),
                ]
            )
            code = replace_slots(code, {"condition": f"({condition.code})", "negation": f"({condition.negation})"})
        code = replace_slots(code, {"body": item_code, "x": variable, "source": source})
        return PairTemplate(code, say, noun, lift.gives or _COLLECTED_KINDS[body.gives], given)

    def sample_chain(self) -> PairTemplate | None:
        """Returns two to MAX_STEPS steps, each of which takes the value of the one before it."""
        rng, uniform = self._rng, self._rng.random()
        if uniform < 0.72:
            chain: PairTemplate | None = self._renamer.instantiate_idiom(self._first_steps.sample_item(rng), rng)
        else:
            chain = self.sample_rule() if uniform < 0.9 else self.sample_lift()
        for _ in range(rng.choices(range(1, MAX_STEPS), [84, 13, 3])[0]):
            if chain is None or chain.gives not in self._consumers:
                break
            chain = next(filter(None, (self._append_step(chain) for _ in range(6))), chain)
        return chain if chain and chain.steps and len(chain.say) <= _MAX_REQUEST_LENGTH else None

    def _sample_consumer(self, kind: str) -> PairTemplate | None:
        uniform = self._rng.random()
        if kind in _LIST_KINDS and uniform < 0.45:
            return self.sample_rule() if uniform < 0.25 else self.sample_lift()
        return self._renamer.instantiate_idiom(self._consumers[kind].sample_item(self._rng), self._rng)

    def _append_step(self, inner: PairTemplate) -> PairTemplate | None:
        """Returns `inner` as the operand of a random step, or None if the sample is rejected."""
        rng, outer = self._rng, self._sample_consumer(inner.gives)
        if (
            outer is None
            or not outer.gives
            or strip_suffixes(outer.code) == strip_suffixes(inner.last_step or inner.code)
        ):
            return None
        accepted_kinds = (inner.gives, _SUPERTYPES.get(inner.gives))
        slots = [slot for slot in _list_operand_slots(outer.code) if get_slot_kind(slot) in accepted_kinds]
        if not slots or (inner.gives == "number" and rng.random() < 0.5):
            return None
        slot = slots[0]
        if inner.gives in ("nested", "records") and get_slot_kind(slot) == "list" and _SCALAR_ITEMS.search(outer.code):
            return None
        if _REPEATED_OPERAND.search(replace_slots(outer.code, {slot: "$operand"})):
            return None
        # A noun phrase with a trailing clause is ambiguous inside another phrase.
        is_simple_noun = len(inner.noun) < 55 and inner.noun.startswith(("the ", "all ", "a "))
        if inner.noun and len(inner.steps) < 2 and rng.random() < (0.55 if is_simple_noun else 0.08):
            # "The first 5 items of xs without duplicates" does not show which step is first.
            texts = ["" if text.startswith(f"${slot}") else text for text in (outer.say, outer.noun)]
            say, noun = (_replace_mention(text, slot, inner.noun) for text in texts)
        else:
            say, noun = self._format_sequence(inner, outer, slot), ""
        if not say:
            return None
        preserves_items = outer.gives == get_slot_kind(slot) and len(_list_operand_slots(outer.code)) == 1
        return PairTemplate(
            replace_slots(outer.code, {slot: f"({inner.code})"}),
            say,
            noun,
            inner.gives if preserves_items and " for " not in outer.code else outer.gives,
            {**inner.given, **{name: value for name, value in outer.given.items() if name != slot}},
            (*inner.steps, Step(slot, inner.last_step or inner.code)),
            outer.code,
        )

    def _format_sequence(self, inner: PairTemplate, outer: PairTemplate, slot: str) -> str:
        """Returns a request of the form "..., then ...", or the empty string if the phrasings do not allow one."""
        rng = self._rng
        first, second = (
            _request_noun(part.noun, "taking", rng)
            if part.noun and (not is_imperative(part.say) or rng.random() < 0.15)
            else part.say
            for part in (inner, outer)
        )
        mention = split_at_slot(second, slot)
        if not (mention and mention.is_replaceable and is_imperative(first) and is_imperative(second)):
            return ""
        prefix, _, suffix, _ = mention
        result_noun = read_slot_tables()["unnamed"][inner.gives].partition("|")[0]
        pronouns = ["it", "it", "the result", "the result", f"the resulting {result_noun}"]
        if inner.gives in _LIST_KINDS and not re.search(r"\b(?:if|whether|that) $", prefix):
            pronouns += ["them", "them", "them"]
        second = prefix + rng.choice(pronouns) + suffix
        if rng.random() < 0.5 and (preposition := re.search(r" (?:of|in|from) $", prefix)) and prefix.count(" ") > 2:
            second = prefix[: preposition.start()] + suffix  # omits the object: "and take the first three"
        return first + sample_wording("then", rng) + second

    def _add_statement(self, template: PairTemplate) -> PairTemplate:
        """Sometimes requests the value by its noun phrase, or prints it, assigns it or returns it from a function."""
        rng, uniform = self._rng, self._rng.random()
        code, say, noun = template.code, template.say, template.noun
        if uniform > 0.3 or not (noun or template.gives):
            return template
        if uniform > 0.09:
            say = _request_noun(noun, "fetching", rng) if rng.random() < 0.75 else noun
            return replace(template, say=say) if noun else template
        name = self._renamer.allocate_slots(["name"])["name"]
        given = {**template.given, name.removeprefix("$"): "output"}
        parameters = [f"${slot}" for slot in template.given if get_slot_kind(slot) in read_slot_tables()["variables"]]
        if uniform < 0.02:
            wording, code = "printing", f"print({code})"
        elif uniform < 0.07:
            wording, code = "storing", f"{name} = {code}"
        elif uniform < 0.08 and template.gives == "flag":
            values = self._renamer.allocate_slots(["value", "value2"])
            given |= {slot.removeprefix("$"): str(index) for index, slot in enumerate(values.values())}
            if not noun.startswith("whether "):
                return template
            say = replace_slots(sample_wording("choosing", rng), values).format(test=noun.removeprefix("whether "))
            return PairTemplate(f"{values['value']} if ({code}) else {values['value2']}", say, "", "", given)
        elif 0 < len(parameters) <= 2:
            wording, code = "defining", f"def {name}({', '.join(parameters)}):\n    return {code}"
        else:
            return template
        phrasing = sample_wording(wording, rng)
        if ("{noun}" in phrasing and not noun) or ("{say}" in phrasing and not is_imperative(say)):
            return template
        type_noun = read_slot_tables()["unnamed"].get(template.gives, "variable").partition("|")[0]
        return PairTemplate(code, phrasing.format(name=name, noun=noun, say=say, type=type_noun), "", "", given)


def _request_noun(noun: str, wording: str, rng: Random) -> str:
    """Returns `noun` after a verb from the entry `wording` of slots.toml."""
    if noun.startswith("whether "):
        return sample_wording("checking", rng).format(test=noun.removeprefix("whether "))
    return f"{sample_wording(wording, rng)} {noun}"


def _replace_mention(text: str, slot: str, noun: str) -> str:
    """Returns `text` with `noun` in place of `slot` and its type noun, or the empty string if that is ungrammatical."""
    mention = split_at_slot(text, slot)
    return mention.prefix + noun + mention.suffix if mention and mention.is_replaceable else ""
