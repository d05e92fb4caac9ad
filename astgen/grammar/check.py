"""Checks ASDL definitions and resolves them into a Grammar."""

from collections import Counter

from astgen.errors import GrammarError
from astgen.grammar.asdl import Alternative, Definition, FieldSyntax, Name, Syntax, find_unordered_lines, parse_asdl
from astgen.grammar.measure import compute_min_heights
from astgen.grammar.schema import Constructor, Field, Grammar
from astgen.grammar.tree import DEPTH_LIMIT_MESSAGE, MAX_DEPTH

BUILTIN_PRIMITIVES = ("identifier", "string", "int", "float", "bool", "constant", "bytes", "object", "singleton")


def read_grammar(text: str, source: str = "grammar") -> Grammar:
    """Parse and check an ASDL grammar.

    Args:
        text: The ASDL text. Its first type is the root.
        source: The name of the text in error messages, such as its path.

    Returns:
        The checked grammar.

    Raises:
        GrammarError: `text` has a syntax error, an undefined or duplicate name, or a type with no finite tree.
    """
    try:
        return _resolve_syntax(text, parse_asdl(text))
    except GrammarError as error:
        raise GrammarError(error.cause, error.line, source) from None


def _resolve_syntax(text: str, syntax: Syntax) -> Grammar:
    _reject_duplicates("type", [*syntax.primitives, *(definition.name for definition in syntax.definitions)])
    definitions = {definition.name.text: definition for definition in syntax.definitions}
    for definition in _define_optional_item_types(syntax.definitions):
        definitions[definition.name.text] = definition
    known_types = {*definitions, *BUILTIN_PRIMITIVES, *(name.text for name in syntax.primitives)}

    declared = [
        (type_name, alternative)
        for type_name, definition in definitions.items()
        for alternative in definition.alternatives
        if not _is_inclusion(type_name, alternative, definitions)
    ]
    _reject_duplicates("constructor", [alternative.name for _, alternative in declared])
    constructors = {
        alternative.name.text: Constructor(alternative.name.text, type_name, _resolve_fields(alternative, known_types))
        for type_name, alternative in declared
    }
    types = {name: tuple(constructors[member] for member in _list_members(name, definitions)) for name in definitions}
    used_types = (field.type for constructor in constructors.values() for field in constructor.fields)
    primitives = tuple(dict.fromkeys(name for name in used_types if name not in types))
    declared_primitives = tuple(name.text for name in syntax.primitives)
    unordered_lines = find_unordered_lines(text)
    unordered_fields = frozenset(
        f"{alternative.name.text}.{field.name}"
        for _, alternative in declared
        for field, source in zip(constructors[alternative.name.text].fields, alternative.fields or (), strict=True)
        if field.repeated and source.type.line in unordered_lines
    )
    root = syntax.definitions[0].name.text
    grammar = Grammar(text, root, types, constructors, primitives, declared_primitives, unordered_fields)

    heights = compute_min_heights(grammar)
    for name, definition in definitions.items():
        min_height = min((heights[constructor.name] for constructor in types[name]), default=float("inf"))
        if min_height == float("inf"):
            raise GrammarError(f"type '{name}' has no finite tree: it can never end", definition.name.line)
        if min_height > MAX_DEPTH:
            raise GrammarError(f"every tree of type '{name}' is too deep: {DEPTH_LIMIT_MESSAGE}", definition.name.line)
    return grammar


def _reject_duplicates(kind: str, names: list[Name]) -> None:
    first_lines: dict[str, int] = {}
    for name in names:
        if name.text in first_lines:
            raise GrammarError(f"{kind} '{name.text}' is already defined on line {first_lines[name.text]}", name.line)
        first_lines[name.text] = name.line


def _define_optional_item_types(definitions: list[Definition]) -> list[Definition]:
    """Return the definition `optional_t = (t? value)` for each field `t?*`, which is a list of that type."""
    item_types = []
    type_names = {definition.name.text for definition in definitions}
    for definition in definitions:
        for alternative in definition.alternatives:
            for field in alternative.fields or ():
                if field.quantifier == "?*":
                    name = Name(f"optional_{field.type.text}", field.type.line)
                    if name.text in type_names:
                        raise GrammarError(
                            f"'?*' needs the type name '{name.text}', which is already defined", name.line
                        )
                    item_types.append(Definition(name, [Alternative(name, [FieldSyntax(field.type, "?", "value")])]))
    return item_types


def _is_inclusion(type_name: str, alternative: Alternative, definitions: dict[str, Definition]) -> bool:
    name = alternative.name
    if alternative.fields is not None or not name.text[0].islower():
        return False
    if name.text not in definitions:
        cause = f"'{name.text}' in '{type_name}' is not a composite type; a constructor starts with a capital"
        raise GrammarError(cause, name.line)
    return True


def _list_members(type_name: str, definitions: dict[str, Definition]) -> list[str]:
    members = []
    included_types = [type_name]
    for name in included_types:
        for alternative in definitions[name].alternatives:
            if not _is_inclusion(name, alternative, definitions):
                members.append(alternative.name.text)
            elif alternative.name.text not in included_types:
                included_types.append(alternative.name.text)
    return members


def _resolve_fields(alternative: Alternative, known_types: set[str]) -> tuple[Field, ...]:
    declared_fields = alternative.fields or []
    _reject_duplicates("field", [Name(field.name, field.type.line) for field in declared_fields if field.name])
    name_counts = Counter(field.name or field.type.text for field in declared_fields)
    fields = []
    for position, (type_name, quantifier, name) in enumerate(declared_fields, 1):
        if type_name.text not in known_types:
            cause = f"type '{type_name.text}' is not defined; the built-in types are {', '.join(BUILTIN_PRIMITIVES)}"
            raise GrammarError(cause, type_name.line)
        name = name or (type_name.text if name_counts[type_name.text] == 1 else f"{type_name.text}#{position}")
        if quantifier == "?*":
            fields.append(Field(name, f"optional_{type_name.text}", "*"))
        else:
            fields.append(Field(name, type_name.text, quantifier))
    return tuple(fields)
