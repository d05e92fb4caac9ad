"""Samples tasks whose grammar is an order: a list of items, each with a list of slots."""

from collections.abc import Iterator, Sequence
from random import Random

from astgen.grammar import Tree, read_grammar
from astgen.languages.notation import Notation
from astgen.languages.symbols import LexiconEntry
from astgen.pretraining.catalogues import (
    Attribute,
    Catalogue,
    Entry,
    pluralize_noun,
    randomize_catalogue,
    read_catalogues,
)
from astgen.pretraining.exclusions import is_excluded
from astgen.pretraining.naming import Namespace, format_pascal_case, format_upper_snake_case
from astgen.pretraining.order_requests import AMOUNTS, Order, OrderSlot, generate_order
from astgen.pretraining.task import Task

_PAIR_COUNT = 16
_RANDOMIZED_FRACTION = 0.45
_MAX_RANDOMIZED_CATALOGUES = 120  # limits the number of distinct names
_REUSED_FRACTION = 0.25  # of the tasks repeat the previous requests under another grammar


class OrderTaskSampler:
    """`enums` are the attributes from which random catalogues are assembled."""

    def __init__(self, enums: Sequence[Attribute], rng: Random) -> None:
        self._rng = rng
        self._written_catalogues = read_catalogues()
        self._random_catalogues = [
            randomize_catalogue(rng.choice(self._written_catalogues), enums, rng)
            for _ in range(_MAX_RANDOMIZED_CATALOGUES)
        ]
        self._catalogue = self._written_catalogues[0]
        self._orders: list[Order] = []

    def sample_task(self) -> Task:
        rng = self._rng
        if not self._orders or rng.random() >= _REUSED_FRACTION:
            is_random = rng.random() < _RANDOMIZED_FRACTION
            self._catalogue = rng.choice(self._random_catalogues if is_random else self._written_catalogues)
            orders = [generate_order(self._catalogue, rng) for _ in range(_PAIR_COUNT)]
            self._orders = [order for order in orders if not is_excluded(order.text)]
        grammar = _OrderGrammar(self._catalogue, rng)
        pairs = [(order.text, grammar.build_tree(order)) for order in self._orders]
        return Task("orders", grammar.language, pairs, grammar.lexicon)


class _OrderGrammar:
    """A grammar for `catalogue` with random names, whose values are primitives or else field-less constructors."""

    def __init__(self, catalogue: Catalogue, rng: Random) -> None:
        self._namespace = namespace = Namespace("start", "item", "slot", "name", "None")
        self._has_enums = rng.random() < 0.3
        self._root = namespace.allocate_name(rng.choice(["Start", "Start", "Order", "Request"]))
        self._count = namespace.allocate_name(rng.choice(["Number", "Number", "Count"]))
        self._negation = namespace.allocate_name(rng.choice(["Negation", "Negation", "Not", "Without", "Exclude"]))
        self._items = {name: namespace.allocate_name(format_pascal_case(name)) for name, *_ in catalogue.products}
        self._constructors: dict[str, str] = {}  # by attribute name
        self._qualified_constructors: dict[str, str] = {}
        self._types: dict[str, str] = {}
        self._values: dict[str, dict[Entry, str]] = {}
        self._fields: dict[str, list[str]] = {}

        # Most grammars have the field names that are derived from a Lark grammar.
        is_derived = rng.random() < 0.6
        count_field, negated_field = ("value", "value") if is_derived else ("count", "slot")
        value_field = "value" if is_derived or self._has_enums else "name"
        slots = [f"{self._count}(int {count_field})", f"{self._negation}(slot {negated_field})"]
        self._register_values(AMOUNTS, rng)
        for product in catalogue.products:
            for attribute in filter(None, [product.types, *product.adjectives, product.containers, product.features]):
                slots += self._define_slot(attribute, "", value_field, rng)
            if product.units:
                slots += self._define_slot(product.units, "float amount, ", "name", rng)
            if product.features and product.features.name not in self._qualified_constructors:
                slots.append(self._define_qualified_slot(product.features, is_derived, rng))
        rng.shuffle(slots)
        definitions = {
            "start": [f"{self._root}(item+ items)"],
            "item": [
                f"{constructor}(slot+ {'items' if is_derived else 'slots'})" for constructor in self._items.values()
            ],
            "slot": slots,
        }
        if self._has_enums:
            definitions |= {self._types[name]: list(self._values[name].values()) for name in self._fields}
        text = "\n".join(f"{name} = {' | '.join(members)}" for name, members in definitions.items())
        self.language = Notation(read_grammar(f"name\n{text}"))  # the first line declares a primitive type
        self.lexicon = list(dict.fromkeys(self._build_lexicon(catalogue, has_fields=rng.random() < 0.7)))

    def _register_values(self, attribute: Attribute, rng: Random) -> None:
        if attribute.name not in self._types:
            self._types[attribute.name] = self._namespace.allocate_name(attribute.name) if self._has_enums else "name"
        values = self._values.setdefault(attribute.name, {})
        for entry in attribute.entries:
            if entry not in values:
                phrase = entry[0] if attribute is AMOUNTS or rng.random() < 0.8 else rng.choice(entry)
                is_enum = self._has_enums
                values[entry] = (
                    self._namespace.allocate_name(format_pascal_case(phrase))
                    if is_enum
                    else format_upper_snake_case(phrase)
                )

    def _define_slot(self, attribute: Attribute, leading_fields: str, field_name: str, rng: Random) -> list[str]:
        """The definition of the attribute's constructor, unless an attribute of the same name has defined it."""
        self._register_values(attribute, rng)
        if attribute.name in self._constructors:
            return []
        constructor = self._constructors[attribute.name] = self._namespace.allocate_name(
            format_pascal_case(attribute.name)
        )
        self._fields.setdefault(attribute.name, []).append(f"{constructor}.{field_name}")
        return [f"{constructor}({leading_fields}{self._types[attribute.name]} {field_name})"]

    def _define_qualified_slot(self, features: Attribute, is_derived: bool, rng: Random) -> str:
        name = features.name
        constructor = self._namespace.allocate_name(rng.choice(["Complex", "Qualified"]) + format_pascal_case(name))
        self._qualified_constructors[name] = constructor
        amount_field, value_field = ("name", "name2") if is_derived and not self._has_enums else ("quantity", "value")
        self._fields.setdefault(AMOUNTS.name, []).append(f"{constructor}.{amount_field}")
        self._fields[name].append(f"{constructor}.{value_field}")
        return f"{constructor}({self._types[AMOUNTS.name]} {amount_field}, {self._types[name]} {value_field})"

    def _build_lexicon(self, catalogue: Catalogue, has_fields: bool) -> Iterator[LexiconEntry]:
        noun_names = {
            noun.name for product in catalogue.products for noun in (product.types, product.containers) if noun
        }
        for name, fields in self._fields.items():
            entry_fields = tuple(fields) if has_fields and not self._has_enums else ()
            for entry, value in self._values[name].items():
                for phrase in (*entry, *map(pluralize_noun, entry)) if name in noun_names else entry:
                    yield LexiconEntry(phrase, value, entry_fields, self._has_enums)

    def build_tree(self, order: Order) -> Tree:
        items = [
            Tree(self._items[product.name], (tuple(map(self._build_slot, slots)),)) for product, slots in order.items
        ]
        return Tree(self._root, (tuple(items),))

    def _build_slot(self, slot: OrderSlot) -> Tree:
        if slot.attribute is None:
            return Tree(self._count, (slot.number,))
        name = slot.attribute.name
        value = self._build_value(name, slot.entry)
        if slot.amount:
            tree = Tree(self._qualified_constructors[name], (self._build_value(AMOUNTS.name, slot.amount), value))
        else:
            tree = Tree(self._constructors[name], (slot.number, value) if slot.number else (value,))
        return Tree(self._negation, (tree,)) if slot.is_negated else tree

    def _build_value(self, attribute_name: str, entry: Entry) -> Tree | str:
        value = self._values[attribute_name][entry]
        return Tree(value) if self._has_enums else value
