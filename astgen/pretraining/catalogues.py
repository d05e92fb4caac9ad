"""The catalogues of the order-like grammars: written ones, and random ones that cannot be memorized."""

# ruff: noqa: SIM905

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from astgen.pretraining.exclusions import is_excluded
from astgen.pretraining.files import read_resource
from astgen.pretraining.naming import format_snake_case
from astgen.pretraining.records import ToolExamples, walk_parameters

_PLAIN_PHRASE = re.compile(r"[a-z]{3,}(?: [a-z]+){0,2}")
_FUNCTION_WORDS = frozenset(
    "a all and any both but extra few less light little more no none not one only or some the two with without".split()
)
_ONSETS = "b br c ch d dr f fl g gr h j k l m n p pl qu r s sh st t tr v w z".split()
_VOWELS = "a a e e i o o u ai ee oo".split()
_CODAS = ["", "", "", "n", "l", "r", "m", "t", "ck", "nd"]

type Entry = tuple[str, ...]  # the phrases of a value; the first is its name


class Attribute(NamedTuple):
    name: str
    entries: tuple[Entry, ...]


class Product(NamedTuple):
    """A kind of item. Its noun is one of `nouns`, or else an entry of `types`, which the tree then records."""

    name: str
    nouns: tuple[str, ...] = ()
    types: Attribute | None = None
    adjectives: tuple[Attribute, ...] = ()  # at most one value of each, usually before the noun
    features: Attribute | None = None  # any number, usually after `with`
    containers: Attribute | None = None
    units: Attribute | None = None  # of a measure, as in `a 5 litre tin`


class Catalogue(NamedTuple):
    products: tuple[Product, ...]
    openings: tuple[str, ...] = ()  # replace those of a purchase


def read_catalogues() -> list[Catalogue]:
    resource = read_resource("catalogues.toml")
    return [
        Catalogue(
            tuple(_convert_product(name, product) for name, product in entry.items() if name != "openings"),
            tuple(entry.get("openings", ())),
        )
        for entry in resource.values()
    ]


def _convert_product(name: str, entry: Mapping[str, Any]) -> Product:
    def convert_attributes(key: str) -> list[Attribute]:
        return [
            Attribute(attribute_name, tuple(tuple(value.split("/")) for value in values.split(", ")))
            for attribute_name, values in entry.get(key, {}).items()
        ]

    single_attributes = {
        key: next(iter(convert_attributes(key)), None) for key in ("types", "features", "containers", "units")
    }
    return Product(
        name, tuple(entry.get("nouns", ())), adjectives=tuple(convert_attributes("adjectives")), **single_attributes
    )


def collect_enums(tools: Sequence[ToolExamples]) -> list[Attribute]:
    """The enums of `tools` that have at least three choices made of plain words."""
    attributes = []
    for examples in tools:
        for parameter in walk_parameters(examples.tool.parameters):
            phrases = dict.fromkeys(choice.replace("_", " ").lower() for choice in parameter.choices)
            entries = tuple((phrase,) for phrase in phrases if _is_plain_phrase(phrase))
            if len(entries) >= 3 and not is_excluded(parameter.name):
                attributes.append(Attribute(format_snake_case(parameter.name), entries))
    return list(dict.fromkeys(attributes))


def _is_plain_phrase(phrase: str) -> bool:
    return (
        bool(_PLAIN_PHRASE.fullmatch(phrase)) and _FUNCTION_WORDS.isdisjoint(phrase.split()) and not is_excluded(phrase)
    )


def randomize_catalogue(catalogue: Catalogue, enums: Sequence[Attribute], rng: Random) -> Catalogue:
    """`catalogue` with most attributes replaced by one of `enums` or by invented words."""

    def randomize_attribute(attribute: Attribute, is_noun: bool = False) -> Attribute:
        draw = rng.random()
        if draw < 0.25:
            return attribute
        if draw < 0.65 and enums and not is_noun:
            return rng.choice(enums)
        entries = [tuple(_invent_phrase(rng) for _ in range(rng.choice([1, 1, 2]))) for _ in attribute.entries]
        return attribute._replace(entries=tuple(entries))

    products = [
        product._replace(
            types=product.types and randomize_attribute(product.types, is_noun=True),
            adjectives=tuple(map(randomize_attribute, product.adjectives)),
            features=product.features and randomize_attribute(product.features),
        )
        for product in catalogue.products
    ]
    return catalogue._replace(products=tuple(products))


def _invent_phrase(rng: Random) -> str:
    while True:
        words = [
            "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(2)) + rng.choice(_CODAS)
            for _ in range(rng.choice([1, 1, 1, 2]))
        ]
        if _is_plain_phrase(phrase := " ".join(words)):
            return phrase


def pluralize_noun(noun: str) -> str:
    if noun.endswith(("s", "x", "ch", "sh")):
        return f"{noun}es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
