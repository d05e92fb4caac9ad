"""Templates of a request and its code, and the operations on their slots."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle
from random import Random
from string import Template
from typing import NamedTuple

from astgen.augmentation.idiom_noise import get_verbs
from astgen.augmentation.idioms import Idiom

SUFFIX_LENGTH = 3
_TYPE_NOUN = (
    r"(?:list|array|string|text|dict|dictionary|set|tuple|number|integer|matrix|data ?frame|DataFrame|frame|"
    r"series|Series|file|function|variable|date|datetime|word|sentence|object|table|vector|mapping|ndarray|value|float)"
)
_TRAILING_TYPE_NOUN = re.compile(
    rf"(?:(?<!\S)(?:the|an?|my) |(?<=[a-z,] ))(?:(?:pandas|numpy|NumPy|np) )?(?<![\w$])(?P<noun>{_TYPE_NOUN}) $"
)
# Words after which a noun phrase can start, and at which one can end.
FUNCTION_WORDS = frozenset(
    """of in from to with by on into for at as and or than is are if whether that does do between against over through
    across within inside per using where when then but contains contain has have onto unless except after before
    without plus minus times equals among""".split()  # noqa: SIM905
)


class Step(NamedTuple):
    """An intermediate value of a composition. Later steps read it as the slot `slot`."""

    slot: str
    code: str


@dataclass(frozen=True, slots=True)
class PairTemplate:
    """One wording of an idiom or of a composition.

    Attributes:
        code: The code, with slots.
        say: A whole request.
        noun: A noun phrase for the value of `code`, or empty.
        gives: The kind of that value, or empty.
        given: Python source of a sample value for each slot.
        steps: The operands that were substituted into `last_step` to make `code`, in order of evaluation.
        last_step: The outermost operation, or empty if there are no `steps`.
    """

    code: str
    say: str
    noun: str
    gives: str
    given: Mapping[str, str]
    steps: tuple[Step, ...] = ()
    last_step: str = ""


class WeightedSampler[T]:
    def __init__(self, weighted_items: Iterable[tuple[T, float]]) -> None:
        self.items, weights = zip(*weighted_items, strict=True)
        self._cumulative_weights = list(accumulate(weights))

    def sample_item(self, rng: Random) -> T:
        item: T = rng.choices(self.items, cum_weights=self._cumulative_weights)[0]
        return item


class SlotRenamer:
    """Gives each part of a composition its own slots, by a numeric suffix."""

    def __init__(self) -> None:
        self._suffixes = cycle(map(str, range(10 ** (SUFFIX_LENGTH - 1), 10**SUFFIX_LENGTH)))

    def allocate_slots(self, slots: Iterable[str]) -> dict[str, str]:
        """Returns a new `$name` for each of `slots`."""
        suffix = next(self._suffixes)
        return {slot: f"${slot}{suffix}" for slot in slots}

    def instantiate_idiom(self, idiom: Idiom, rng: Random, phrasings: Sequence[str] = ()) -> PairTemplate:
        """Returns a template of `idiom` with new slots. Its request is one of `phrasings`, or else of `idiom.say`."""
        slots = self.allocate_slots(idiom.given)
        say, noun = rng.choice(phrasings or idiom.say), rng.choice(idiom.noun) if idiom.noun else ""
        code, say, noun = (replace_slots(template, slots) for template in (idiom.code, say, noun))
        return PairTemplate(code, say, noun, idiom.gives, rename_given(idiom.given, slots))


def rename_given(given: Mapping[str, str], slots: Mapping[str, str]) -> dict[str, str]:
    """Returns the entries of `given` under the names that `SlotRenamer.allocate_slots` returned as `slots`."""
    return {name.removeprefix("$"): given[slot] for slot, name in slots.items()}


def get_slot_suffix(slot: str) -> str:
    """Returns the suffix that `slot` shares with the other slots of its idiom."""
    return slot[-SUFFIX_LENGTH:]


def strip_suffixes(template: str) -> str:
    """Returns `template` with the slots that its idiom has."""
    return re.sub(rf"(\$\{{?[a-z]+\d*)\d{{{SUFFIX_LENGTH}}}", r"\1", template)


def list_slots(template: str) -> list[str]:
    """Returns each occurrence of a slot in `template`."""
    return [slot for match in Template.pattern.finditer(template) if (slot := match["named"] or match["braced"])]


def replace_slots(template: str, replacements: Mapping[str, str]) -> str:
    """Replaces the slots in `replacements`. The result is a template, so `$$` is kept."""

    def get_replacement(match: re.Match[str]) -> str:
        replacement = replacements.get(match["named"] or match["braced"], match[0])
        return f"${{{replacement[1:]}}}" if match["braced"] and re.fullmatch(r"\$\w+", replacement) else replacement

    return Template.pattern.sub(get_replacement, template)


class Mention(NamedTuple):
    """A request, split around the noun phrase that contains a slot."""

    prefix: str
    type_phrase: str  # the article and type noun before the slot, such as "the numpy array "
    suffix: str
    is_replaceable: bool  # whether any other noun phrase can stand between `prefix` and `suffix`


def split_at_slot(text: str, slot: str) -> Mention | None:
    """Returns the mention of `slot` in `text`, or None unless it occurs exactly once."""
    parts = re.split(rf"\${slot}\b", text) if text.count(f"${slot}") > 1 else text.split(f"${slot}")
    if len(parts) != 2:
        return None
    prefix, suffix = parts
    type_phrase = ""
    if match := _TRAILING_TYPE_NOUN.search(prefix, max(len(prefix) - 26, 0)):
        prefix, type_phrase = prefix[: match.start()], match[0]
    *earlier_words, last_word = prefix.split() or [","]
    is_verb = last_word in get_verbs() and (not earlier_words or earlier_words[-1] in ("and", "then", "to"))
    # In "the list of tuples $pairs" or "the key $key", the slot is in apposition to the words before it.
    starts_phrase = is_verb or last_word in FUNCTION_WORDS or last_word.endswith(",")
    is_replaceable = starts_phrase and prefix[-1:] in ("", " ") and suffix[:1] in ("", " ", ",")
    return Mention(prefix, type_phrase, suffix, is_replaceable)
