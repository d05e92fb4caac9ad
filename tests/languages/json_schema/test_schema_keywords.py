"""The grammar of each keyword, and the rejection of schemas that cannot be enforced."""

import pytest

import astgen
from astgen.errors import AstgenError, CodeError
from astgen.languages.symbols import SymbolDescription

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def create_object(*required_keys, **properties):
    return {"type": "object", "title": "Item", "properties": properties, "required": list(required_keys)}


def get_primitive(schema):
    [primitive] = astgen.language(schema=schema).system.constraints.primitives.values()
    return primitive


def test_properties_are_fields_without_wrappers():
    tags = {"type": "array", "items": STRING, "minItems": 1}
    schema = create_object("a", "b", "d", a=STRING, b={"anyOf": [INTEGER, NULL]}, c=tags, d=tags, e={"type": "boolean"})
    constructor = astgen.language(schema=schema).grammar.constructors["Item"]
    assert str(constructor) == "Item(string a, integer? b, string* c, string+ d, e_type? e)"


def test_null_is_an_absent_field():
    nullable = {"type": ["string", "null"]}
    language = astgen.language(schema=create_object("a", a=nullable, b=nullable))
    assert language.render(language.parse('{"b": null, "a": null}')) == '{"a": null}'


def test_union_prefers_the_branch_that_keeps_the_value():
    branches = [create_object("a", "b", a=STRING, b={"type": ["string", "null"]}), create_object("a", a=STRING)]
    language = astgen.language(schema={"anyOf": branches})
    assert language.convert_to_value(language.build_tree({"a": "x"})) == {"a": "x"}


@pytest.mark.parametrize(
    ("schema", "admitted", "rejected"),
    [
        (INTEGER, ["0", "-12"], ["", "1.5", "007", "+1", "1_000", " 1", "1\n", "\u0663", "9" * 5000]),
        ({"type": "number"}, ["5", "5.0", "-1e-3"], ["NaN", "inf", "1e999", ".5", "5.", "true"]),
        ({"type": "number", "exclusiveMinimum": 0, "maximum": 1}, ["0.001", "1"], ["0", "0.0", "1.01"]),
        ({"type": "number", "exclusiveMinimum": 0.1, "exclusiveMaximum": 0.1001}, ["0.10005"], ["0.1"]),
        ({"allOf": [{"multipleOf": 4}, {"multipleOf": 6}], "minimum": 13}, ["24"], ["12", "16"]),
        ({"multipleOf": 0.25}, ["1.75", "2"], ["0.3"]),
        (STRING, ["", 'a "b"\n', "\U0001f600"], ["\ud83d"]),
        ({"minLength": 2, "maxLength": 3}, ["ab", "\U0001f600" * 3], ["a", "abcd"]),
        ({"pattern": r"^[A-Z]{2}\$$"}, ["AB$"], ["AB$\n", "ab$", "AB"]),
        ({"pattern": r"(?<digit>\d)"}, ["a1b"], ["ab"]),
        ({"pattern": r"^[a-z]+\d$", "minLength": 40}, ["x" * 39 + "1"], ["x1"]),
        ({"pattern": r"@acme\.org$", "format": "email"}, ["ann@acme.org"], ["@acme.org", "ann@example.com"]),
        ({"format": "date"}, ["2024-02-29"], ["2023-02-29", "20240229", "tomorrow"]),
        ({"format": "date-time"}, ["2024-05-01T09:30:00.5-07:00"], ["2024-05-01T09:30:00", "2024-05-01"]),
        ({"format": "uri"}, ["https://a.example:80/b?c=d%20e#f", "mailto:a@example.com"], ["example.com", "a://b c"]),
        ({"format": "color"}, ["anything"], []),
        ({"oneOf": [INTEGER, {"type": "number"}]}, ["0.5"], ["1", "1.0"]),
        ({"type": "string", "not": {"enum": ["a", "b"]}}, ["c"], ["a"]),
    ],
)
def test_primitive_admits_exactly_the_valid_texts(schema, admitted, rejected):
    primitive = get_primitive(schema)
    assert [text for text in [*admitted, *rejected] if primitive.admits(text)] == admitted
    assert all(map(primitive.admits, primitive.examples))


def test_number_is_one_piece():
    assert not get_primitive(INTEGER).admits_piece("1")


def test_backtracking_pattern_times_out():
    with pytest.raises(CodeError, match=r"the pattern .* timed out"):
        get_primitive({"pattern": "^(a|aa)+$"}).admits("a" * 80 + "b")


def test_canonical_ignores_key_order_set_order_and_number_spelling():
    numbers = {"type": "array", "items": {"type": "number"}}
    schema = create_object(ordered=numbers, unique={**numbers, "uniqueItems": True}) | {"additionalProperties": INTEGER}
    language = astgen.language(schema=schema)

    def compute_key(value):
        return language.canonical(language.build_tree(value))

    assert language.unordered_fields == {"Item.unique", "Item.entries"}
    assert compute_key({"a": 1, "b": 2, "unique": [5, 1]}) == compute_key({"unique": [1, 5.0], "b": 2, "a": 1})
    assert compute_key({"ordered": [5, 1]}) != compute_key({"ordered": [1, 5]})


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("{}", "value lacks the required key 'name'"),
        ('{"name": "a", "name": "b"}', "the key 'name' is repeated"),
        ('{"name": "a", "age": 3}', "unknown key 'age'"),
        ('{"name": 3}', "value.name must be a string, got 3"),
        ('{"name": "a", "ids": [true]}', r"value.ids\[0\] must be an integer, got True"),
        ('{"name": "a", "ids": [1, 1.0]}', "value.ids must have unique items"),
        ('{"name": "a", "ids": [1, 2, 3]}', "value.ids must have at most 2 items"),
        ('{"name": "a", "ids": [NaN]}', "got nan"),
        ('{"name": "a", "size": true}', r"value.size must be one of \[1, 2\], got True"),
        ("[" * 100_000, "invalid JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_parse_error_names_the_key(code, message):
    ids = {"type": "array", "items": INTEGER, "uniqueItems": True, "maxItems": 2}
    with pytest.raises(CodeError, match=message):
        astgen.language(schema=create_object("name", name=STRING, ids=ids, size={"enum": [1, 2]})).parse(code)


def test_symbols_have_the_names_and_descriptions_of_the_schema():
    size = {"oneOf": [{"const": "XL", "description": "Very large"}, {"const": "S"}], "title": "Size"}
    limit = {"anyOf": [INTEGER, STRING], "description": "The cap", "title": "Upper bound", "default": 3}
    tags = {"type": "array", "description": "Tags.", "items": {**STRING, "examples": ["new"]}, "default": ["old"]}
    language = astgen.language(schema=create_object(**{"size": size, "max-count": limit, "tags": tags}))
    expected = {
        "Item.size": SymbolDescription("size", "", "enum"),
        "size_XL": SymbolDescription("XL", "Very large"),
        "max_count_integer": SymbolDescription("max-count", "Upper bound: The cap"),
        "max_count_integer.value": SymbolDescription("max-count", "Upper bound: The cap", "integer", ("3",)),
        "Item.tags": SymbolDescription("tags", "Tags.", "string", ("old", "new")),
    }
    assert {symbol: language.describe_symbol(symbol) for symbol in expected} == expected


@pytest.mark.parametrize(
    ("schema", "description", "expected"),
    [
        (STRING, "The method (e.g., mass spectrometry, NMR, etc.)", ("mass spectrometry", "NMR")),
        (STRING, "The user's city, e.g. 'Austin, TX' or \"Paris\".", ("Austin, TX", "Paris")),
        (STRING, "Can be low, medium or high. Used for sorting.", ("low", "medium", "high")),
        (STRING, "It isn't the user's own name.", ()),
        ({"type": "integer", "maximum": 5}, "One of 1, 2.5, 5, 9 or auto.", ("1", "5")),
        (INTEGER, f"Such as {', '.join(map(str, range(20)))}", tuple(map(str, range(12)))),
    ],
)
def test_values_listed_in_a_description(schema, description, expected):
    language = astgen.language(schema=create_object(a={**schema, "description": description}))
    assert language.describe_symbol("Item.a").values == expected


def create_reference_chain(length, create_definition):
    definitions = {f"d{index}": create_definition({"$ref": f"#/$defs/d{index + 1}"}) for index in range(length)}
    return {"$ref": "#/$defs/d0", "$defs": {**definitions, f"d{length}": STRING}}


def nest_arrays(depth):
    schema = STRING
    for _ in range(depth):
        schema = {"items": schema}
    return schema


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (create_object(a={"contains": STRING}), "'contains' at #/properties/a/contains cannot be enforced"),
        (create_object(**{"a/b": {"if": STRING}}), "'if' at #/properties/a~1b/if"),
        ({"unevaluatedProperties": False}, "'unevaluatedProperties' at #/unevaluatedProperties"),
        ({"dependencies": {"a": STRING}}, "'dependencies' at #/dependencies"),
        ({"$ref": "other.json#/a"}, "remote reference"),
        ({"$ref": "#/$defs/a"}, "does not define"),
        ({"$ref": "#"}, "back to itself"),
        ({"not": {"$ref": "#"}}, "back to itself"),
        ({"items": {"$id": "item.json", "items": {"$ref": "#"}}}, r"nested '\$id'"),
        ({"type": "float"}, "'type' at #/type must be one of .* got 'float'"),
        ({"minimum": "3"}, "'minimum' at #/minimum must be a number"),
        ({"pattern": "("}, "'pattern' at #/pattern cannot be enforced"),
        ({"properties": {"a": 3}}, "#/properties/a must be a schema"),
        ({"default": {1, 2}}, "must be JSON data"),
        (False, "unsatisfiable"),
        (create_object("a", a={"type": "integer", "minimum": 1.2, "maximum": 1.8}), "#/properties/a is unsatisfiable"),
        (create_object(a={"minLength": 3, "maxLength": 2}), "#/properties/a is unsatisfiable"),
        (create_object("a", a={"$ref": "#"}), "requires itself"),
        ({"allOf": [STRING, INTEGER]}, "no value in common"),
        ({"type": "integer", "enum": ["a"]}, "none of the values"),
        ({"pattern": "^abc$", "maxLength": 2}, "unsatisfiable"),
        ({"items": {"type": "boolean"}, "uniqueItems": True, "minItems": 3}, "unsatisfiable"),
        ({"oneOf": [create_object("a", a=STRING)] * 2}, "unsatisfiable"),
        (nest_arrays(33), "limit of 32 levels"),
        (nest_arrays(5_000), "limit of 32 levels"),
        ({"minItems": 10**9}, "limit of 100"),
        ({"pattern": "(a{1000}){1000}"}, "automaton states"),
        ({"enum": list(range(10_001))}, "limit of 10,000"),
        ({"allOf": [{"anyOf": [STRING, INTEGER]}] * 30}, "limit of 256 branches"),
        (create_reference_chain(15, lambda reference: {"allOf": [reference] * 5}), "limit of 100,000 subschemas"),
        (create_reference_chain(30, lambda item: create_object("a", "b", a=item, b=item)), "limit of 1,000 actions"),
        (create_reference_chain(200, lambda item: create_object("a", a=item)), "limit of 32 levels"),
    ],
)
def test_schema_is_rejected(schema, message):
    with pytest.raises(AstgenError, match=message):
        astgen.language(schema=schema)


def test_annotations_and_vendor_keys_are_ignored():
    schema = {**INTEGER, "x-unit": {"if": 1}, "readOnly": True, "format": "int32", "$defs": {"unused": {"if": STRING}}}
    assert get_primitive(schema).admits("7")


def test_large_union_of_constants_stays_within_the_limits():
    language = astgen.language(
        schema={"oneOf": [{"const": index % 1_999, "title": "A code"} for index in range(2_000)]}
    )
    assert len(language.grammar.constructors) == 1_998  # 0 matches two branches


def test_search_for_values_of_overlapping_branches_is_limited(monkeypatch):
    monkeypatch.setattr("astgen.languages.json_schema.limits.MAX_VALIDATIONS", 1_000)
    with pytest.raises(AstgenError, match="limit of 1,000 checks"):
        astgen.language(schema={"oneOf": [{"type": "integer", "minimum": -index} for index in range(100)]})


@pytest.mark.parametrize(("negated", "text"), [({"pattern": "^a1$"}, "a1\n"), ({"format": "hostname"}, "2510")])
def test_negation_excludes_what_any_validator_matches(negated, text):
    language = astgen.language(schema={"type": ["string", "null"], "not": {"type": "string", **negated}})
    with pytest.raises(astgen.CodeError):
        language.check(language.build_tree(text))
