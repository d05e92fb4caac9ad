"""Samples tasks whose grammar has intents with lists of slots, as users write them in ASDL or Lark."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from astgen.grammar import Tree, read_grammar
from astgen.languages.notation import Notation
from astgen.languages.symbols import LexiconEntry
from astgen.pretraining.intents import Intent, ParsedRequest, Slot
from astgen.pretraining.naming import Namespace, format_pascal_case, format_snake_case, format_upper_snake_case
from astgen.pretraining.task import Task

_PRIMITIVE_TYPES = {"integer": "int", "number": "float"}
_LIST_FIELD_NAMES = ("items", "slots", "slot", "arguments")
_VARIANT_COUNT = 4  # of each shape for a domain
_PAIR_COUNT = 12


class _GenericNames(NamedTuple):
    """The type names of a generic grammar. Its constructors are the same names in Pascal case."""

    call: str
    argument: str
    part: str
    string: str


_GENERIC_NAMES = (
    _GenericNames("call", "argument", "part", "string"),
    _GenericNames("call", "argument", "value", "text"),
    _GenericNames("intent", "slot", "content", "span"),
    _GenericNames("call", "keyword", "expression", "literal"),
)


class _Shape(NamedTuple):
    language: Notation
    lexicon: list[LexiconEntry]
    build_tree: Callable[[Intent], Tree]


class IntentTaskSampler:
    """Each of `domains` is a list of requests whose intents and slots make one grammar."""

    def __init__(self, source: str, domains: Sequence[Sequence[ParsedRequest]], rng: Random) -> None:
        self._source, self._rng = source, rng
        self._domains = [domain for domain in domains if domain]
        self._weights = [len(domain) for domain in self._domains]
        self._shapes: dict[tuple[int, bool, int], _Shape] = {}

    def sample_task(self) -> Task:
        rng = self._rng
        [index] = rng.choices(range(len(self._domains)), self._weights)
        domain, is_generic, variant = self._domains[index], rng.random() < 0.5, rng.randrange(_VARIANT_COUNT)
        key = index, is_generic, variant
        if key not in self._shapes:
            intents = [intent for request in domain for intent in request.intent.walk()]
            self._shapes[key] = (_build_generic_shape if is_generic else _build_constructor_shape)(intents, variant)
        language, lexicon, build_tree = self._shapes[key]
        pairs = [(text, build_tree(intent)) for text, intent in rng.sample(domain, min(_PAIR_COUNT, len(domain)))]
        return Task(f"{self._source}/{'generic' if is_generic else 'constructors'}", language, pairs, lexicon)


@cache
def _build_generic_language(names: _GenericNames) -> Notation:
    call, argument, part, string = names
    return Notation(
        read_grammar(
            "name\n"  # declares a primitive type
            f"{call} = {call.title()}(name name, {argument}* {argument})\n"
            f"{argument} = {argument.title()}(name name, {part} {part})\n"
            f"{part} = {string.title()}(string value) | {call}"
        )
    )


def _build_generic_shape(intents: Sequence[Intent], variant: int) -> _Shape:
    """A grammar in which the names of intents and slots are primitive values."""
    names = _GENERIC_NAMES[variant]
    call, argument, string = names.call.title(), names.argument.title(), names.string.title()
    format_name = format_upper_snake_case if variant % 2 else format_snake_case
    intent_names = sorted({format_name(intent.name) for intent in intents})
    slot_names = sorted({format_name(slot.name) for intent in intents for slot in intent.slots})
    lexicon = [LexiconEntry("", name, (f"{call}.name",)) for name in intent_names]
    lexicon += [LexiconEntry("", name, (f"{argument}.name",)) for name in slot_names]

    def build_tree(intent: Intent) -> Tree:
        arguments = []
        for name, content, *_ in intent.slots:
            part = build_tree(content) if isinstance(content, Intent) else Tree(string, (content,))
            arguments.append(Tree(argument, (format_name(name), part)))
        return Tree(call, (format_name(intent.name), tuple(arguments)))

    return _Shape(_build_generic_language(names), lexicon, build_tree)


class _SlotKey(NamedTuple):
    name: str
    type: str
    choices: tuple[str, ...]


def _get_slot_key(slot: Slot) -> _SlotKey:
    return _SlotKey(slot.name, slot.type, slot.choices)


def _build_constructor_shape(intents: Sequence[Intent], variant: int) -> _Shape:
    """A grammar with one constructor for each intent, each slot and each choice of an enum."""
    namespace = Namespace("Text", "None", "intent", "slot", "part")
    slots = [slot for intent in intents for slot in intent.slots]
    nested_keys = {_get_slot_key(slot) for slot in slots if isinstance(slot.content, Intent)}
    intent_constructors = {
        name: namespace.allocate_name(format_pascal_case(name)) for name in sorted({intent.name for intent in intents})
    }
    slot_constructors = {
        key: namespace.allocate_name(format_pascal_case(key.name)) for key in sorted(set(map(_get_slot_key, slots)))
    }
    enum_types: dict[tuple[str, ...], str] = {}
    enum_constructors: dict[tuple[str, ...], dict[str, str]] = {}
    slot_definitions = []
    for key, constructor in slot_constructors.items():
        if key.choices and key.choices not in enum_types:
            is_boolean = key.type == "boolean"
            enum_types[key.choices] = namespace.allocate_name("boolean" if is_boolean else format_snake_case(key.name))
            enum_constructors[key.choices] = {
                choice: namespace.allocate_name(format_pascal_case(choice)) for choice in key.choices
            }
        field_type = "part" if key in nested_keys else enum_types.get(key.choices, _PRIMITIVE_TYPES.get(key.type))
        slot_definitions.append(f"{constructor}({field_type or 'string'} value)")

    list_field = f"slot* {_LIST_FIELD_NAMES[variant]}"
    definitions = {
        "intent": [f"{constructor}({list_field})" for constructor in intent_constructors.values()],
        "slot": slot_definitions or ["Text(string value)"],
        "part": ["Text(string value)", "intent"] if nested_keys else [],
    } | {enum_types[choices]: list(constructors.values()) for choices, constructors in enum_constructors.items()}
    text = "\n".join(f"{name} = {' | '.join(members)}" for name, members in definitions.items() if members)

    def build_value(slot: Slot) -> Tree | str:
        if isinstance(slot.content, Intent):
            return build_tree(slot.content)
        if _get_slot_key(slot) in nested_keys:
            return Tree("Text", (slot.content,))
        if slot.choices:
            return Tree(enum_constructors[slot.choices][slot.value])
        return slot.value if slot.type in _PRIMITIVE_TYPES else slot.content

    def build_tree(intent: Intent) -> Tree:
        children = [Tree(slot_constructors[_get_slot_key(slot)], (build_value(slot),)) for slot in intent.slots]
        return Tree(intent_constructors[intent.name], (tuple(children),))

    return _Shape(Notation(read_grammar(text)), [], build_tree)
