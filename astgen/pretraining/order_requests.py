"""Generates spoken orders from a catalogue, with the slots of each item in the request's order."""

# ruff: noqa: SIM905

import re
from random import Random
from typing import NamedTuple

from astgen.encoding.literals.number_words import spell_number
from astgen.pretraining.catalogues import Attribute, Catalogue, Entry, Product, pluralize_noun

AMOUNTS = Attribute(
    "quantity",
    (
        ("extra", "more", "lots of", "a lot of", "plenty of", "additional", "heavy on the", "double the"),
        ("light", "a little", "just a little", "a bit of", "only a little", "not much", "not many", "go light on the"),
    ),
)
_OPENINGS = (
    "|||i'd like|i would like|i want|i need|can i get|can i have|could i get|may i have|let me get|get me|give me|"
    "i'll have|i'll take|i'd like to order|i want to order|i'll go with|we need|please get me|let me try|"
    "i wanted to have|"
    "put in an order for|i think i'll get|today i want|can you get me|how about|i'm going to need|let's do"
).split("|")
_GREETINGS = "hi|hello|hey|hi there|good evening|good afternoon|okay|um|yes|hey how are you|how's it going".split("|")
_CLOSINGS = "please|thanks|thank you|that's all|and that's it|if you can|for me|today|that will be all".split("|")
_ITEM_CONNECTIVES = (
    "and|and|and|, and|,|and also|plus|along with|as well as|and then|i also want|and i'll also take|also add".split(
        "|"
    )
)
_POSITIVE_FRAMES = (
    "with {}|with {}|with {}|with {}|with {}|with some {}|with just {}|that has {}|with {} on it|and add {}|"
    "and put {} on it|i want {} on that|and i'd like {} with it|including {}|and make sure there's {}"
).split("|")
_NEGATIVE_FRAMES = (
    "no {}|and no {}|but no {}|with no {}|without {}|without any {}|but without {}|hold the {}|but hold the {}|"
    "and hold the {}|i don't want any {}|but i don't want {}|and i do not want any {} on it|but leave off the {}|"
    "leave out the {}|skip the {}|but avoid {}|please don't add {}|but do not put any {} on it|minus the {}|"
    "i hate {}|but not {}|and please no {}|definitely no {}"
).split("|")
_RESUMING_FRAMES = "but with {}|but add {}|but i do want {}|and add {}|but do include {}|and with {}|just {}".split("|")
_ADJECTIVE_FRAMES = "in {}|in {}|make it {}|and make that {}|and i want it {}|{} please|oh and it should be {}".split(
    "|"
)
_NEGATED_ADJECTIVE_FRAMES = "but not {}|not {}|but no {}|i don't want it {}|and don't make it {}|but avoid {}".split(
    "|"
)


class OrderSlot(NamedTuple):
    """The value of an attribute, a count (`number` alone) or a measure (`number` and the entry of its unit)."""

    attribute: Attribute | None = None
    entry: Entry = ()
    number: str = ""
    amount: Entry = ()  # of AMOUNTS
    is_negated: bool = False


class OrderItem(NamedTuple):
    product: Product
    slots: list[OrderSlot]


class Order(NamedTuple):
    text: str
    items: list[OrderItem]


def generate_order(catalogue: Catalogue, rng: Random) -> Order:
    words = [rng.choice(_GREETINGS)] if rng.random() < 0.15 else []
    words.append(rng.choice(catalogue.openings or _OPENINGS))
    items: list[OrderItem] = []
    [item_count] = rng.choices([1, 2, 3], [55, 33, 12])
    for _ in range(item_count):
        if items:
            words.append(rng.choice(_ITEM_CONNECTIVES))
        product = catalogue.products[0] if rng.random() < 0.5 else rng.choice(catalogue.products)
        writer = _ItemWriter(product, rng)
        writer.write_item(may_omit_noun=bool(items) and items[-1].product == product, is_brief=item_count > 1)
        words += writer.words
        items.append(OrderItem(product, writer.slots))
    if rng.random() < 0.2:
        words.append(rng.choice(_CLOSINGS))
    text = " ".join(filter(None, words)).replace(" ,", ",")
    if rng.random() < 0.6:  # as a speech recognizer writes it
        return Order(text.replace(",", ""), items)
    text = re.sub(r"\bi\b", "I", text)
    return Order(text[0].upper() + text[1:] + rng.choice(["", "."]), items)


class _ItemWriter:
    """Accumulates the words and the slots of one item."""

    def __init__(self, product: Product, rng: Random) -> None:
        self._product, self._rng = product, rng
        self._unused_features = list(product.features.entries) if product.features else []
        rng.shuffle(self._unused_features)
        self.words: list[str] = []
        self.slots: list[OrderSlot] = []

    def write_item(self, may_omit_noun: bool, is_brief: bool) -> None:
        product, rng = self._product, self._rng
        leading, trailing = [], []
        for attribute in product.adjectives:
            draw = rng.random() * max(len(product.adjectives), 2) / 2
            if draw < 0.55:
                leading.append(attribute)
            elif draw < 0.68:
                trailing.append(attribute)
        if rng.random() < 0.2:
            rng.shuffle(leading)
        self._write_noun_phrase(leading, may_omit_noun)
        if trailing and rng.random() < 0.3:
            self.words.append("in")
            self._write_value(trailing.pop())
        self._write_feature_clauses(is_brief)
        for attribute in trailing:
            is_negated = rng.random() < 0.3
            before, _, after = rng.choice(_NEGATED_ADJECTIVE_FRAMES if is_negated else _ADJECTIVE_FRAMES).partition(
                "{}"
            )
            self.words.append(before.strip())
            self._write_value(attribute, is_negated)
            self.words.append(after.strip())

    def _write_noun_phrase(self, adjectives: list[Attribute], may_omit_noun: bool) -> None:
        product, rng = self._product, self._rng
        count = 1 if rng.random() < 0.55 else rng.choice([2, 2, 2, 3, 3, 4, 5, 6, rng.randint(7, 15)])
        has_count = rng.random() < 0.95 or not adjectives
        if has_count:
            self.slots.append(OrderSlot(number=str(count)))
        if product.units and rng.random() < 0.35:
            measure = rng.choice(["2", "3", "5", "12", "16", "20", "1.5", "2.5", "250", "500"])
            entry = rng.choice(product.units.entries)
            is_spelled = measure.isdecimal() and int(measure) <= 20 and count == 1 and rng.random() < 0.5
            self.words += spell_number(int(measure)) if is_spelled else measure, rng.choice(entry)
            self.slots.append(OrderSlot(product.units, entry, measure))
        is_plural = count > 1
        if product.containers and rng.random() < 0.4:
            if adjectives and rng.random() < 0.4:
                self._write_value(adjectives.pop(0))
            self._write_value(product.containers, is_plural=is_plural)
            self.words.append("of")
            is_plural = rng.random() < 0.5
        for attribute in adjectives:
            self._write_value(attribute)
        if product.features and rng.random() < 0.25:
            self._write_features(rng.choice([1, 1, 2, 2, 3]), is_negated=False, is_before_noun=True)
        if product.types:
            self._write_value(product.types, is_plural=is_plural)
        elif may_omit_noun and self.words and rng.random() < 0.3:
            self.words.append(rng.choice(["", "ones" if is_plural else "one"]))
        else:
            noun = rng.choice(product.nouns)
            self.words.append(pluralize_noun(noun) if is_plural else noun)
        if not has_count:
            self.words.insert(0, "some" if count > 1 else "the")
        elif count == 1 and rng.random() < 0.7:
            self.words.insert(0, "an" if self.words[0][0] in "aeiou" else "a")
        else:
            self.words.insert(0, str(count) if rng.random() < 0.25 else spell_number(count))

    def _write_feature_clauses(self, is_brief: bool) -> None:
        rng = self._rng
        [polarities] = rng.choices(["", "+", "-", "+-", "-+", "++", "+-+", "+--"], [14, 36, 10, 25, 6, 4, 2, 3])
        for index, polarity in enumerate(polarities):
            if not self._unused_features:
                return
            is_negated = polarity == "-"
            follows_negation = index > 0 and polarities[index - 1] == "-"
            frames = _NEGATIVE_FRAMES if is_negated else _RESUMING_FRAMES if follows_negation else _POSITIVE_FRAMES
            before, _, after = rng.choice(frames).partition("{}")
            self.words += "," if index and rng.random() < 0.4 else "", before.strip()
            counts = [1, 1, 1, 2, 2, 3] if is_negated or is_brief else [1, 1, 2, 2, 2, 3, 3, 4]
            self._write_features(rng.choice(counts), is_negated, allow_amounts=not before.endswith(("some ", "the ")))
            self.words.append(after.strip())

    def _write_features(
        self, count: int, is_negated: bool, allow_amounts: bool = True, is_before_noun: bool = False
    ) -> None:
        rng = self._rng
        entries, self._unused_features = self._unused_features[:count], self._unused_features[count:]
        conjunction = rng.choice(["or", "or", "and"] if is_negated else ["and"] * 7 + ["and also", "plus", ","])
        separator = rng.choice([",", ",", ",", conjunction])
        for index, entry in enumerate(entries):
            if index:
                self.words.append(conjunction if index == len(entries) - 1 else separator)
            amount: Entry = ()
            if allow_amounts and rng.random() < (0.03 if is_negated else 0.17):
                amount = AMOUNTS.entries[0 if is_negated or rng.random() < 0.65 else 1]
                # Only the first phrase, an adjective, fits after a negation or before the noun.
                is_attributive = is_negated or is_before_noun
                self.words.append(amount[0] if is_attributive or rng.random() < 0.45 else rng.choice(amount))
            self.words.append(rng.choice(entry))
            self.slots.append(OrderSlot(self._product.features, entry, amount=amount, is_negated=is_negated))

    def _write_value(self, attribute: Attribute, is_negated: bool = False, is_plural: bool = False) -> None:
        entry = self._rng.choice(attribute.entries)
        phrase = self._rng.choice(entry)
        self.words.append(pluralize_noun(phrase) if is_plural else phrase)
        self.slots.append(OrderSlot(attribute, entry, is_negated=is_negated))
