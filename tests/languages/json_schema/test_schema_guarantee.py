"""Every derivation gives a value that the `jsonschema` library accepts."""

import json
from importlib import import_module
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator, Draft202012Validator

import astgen
from astgen.errors import AstgenError, CodeError
from astgen.grammar import read_grammar
from astgen.languages import restore_language
from astgen.languages.json_schema.document import Document
from astgen.languages.json_schema.formats import FORMATS
from astgen.languages.json_schema.validation import validate_value
from astgen.transition import complete_derivation

SEEDS = st.integers(0, 2**32)
FORMAT_CHECKER = Draft202012Validator.FORMAT_CHECKER


@pytest.fixture(scope="module")
def import_benchmark():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
        yield import_module


@pytest.fixture(scope="module")
def create_random_schema(import_benchmark):
    return import_benchmark("random_schemas").create_random_schema


def build_satisfiable_language(**source):
    try:
        return astgen.language(**source)
    except AstgenError as error:
        if "unsatisfiable" not in str(error):
            raise
    return reject()


@settings(max_examples=30)
@given(seed=SEEDS)
def test_derivations_of_random_schemas_validate_and_round_trip(create_random_schema, seed):
    rng = Random(seed)
    schema = create_random_schema(rng, is_object=rng.random() < 0.5)
    language = build_satisfiable_language(schema=schema)
    for max_steps in (None, language.system.start().min_total_steps + 20):
        code = language.render(language.sample(rng, max_steps))
        Draft202012Validator(schema, format_checker=FORMAT_CHECKER).validate(json.loads(code))
        language.check(tree := language.parse(code))
        assert language.convert_to_value(tree) == json.loads(code)


@settings(max_examples=30)
@given(seed=SEEDS)
def test_calls_of_random_tools_validate_and_survive_saving(create_random_schema, seed):
    rng = Random(seed)
    tools = [{"name": name, "parameters": create_random_schema(rng, is_object=True)} for name in ("a.b", "a-b")]
    language = build_satisfiable_language(tools=tools)
    assert read_grammar(language.grammar.text) == language.grammar
    config = json.loads(json.dumps(language.to_config(), sort_keys=True))
    restored = restore_language(language.name, language.grammar.text, config)
    schemas = {tool["name"]: tool["parameters"] for tool in tools}
    tree = language.sample(rng)
    calls = language.convert_to_value(tree)
    for call in calls:
        Draft202012Validator(schemas[call["name"]], format_checker=FORMAT_CHECKER).validate(call["arguments"])
    assert restored.convert_to_value(restored.parse(language.render(tree))) == calls


@settings(max_examples=30)
@given(seed=SEEDS)
def test_values_of_another_schema_are_judged_as_by_jsonschema(create_random_schema, seed):
    rng = Random(seed)
    schema, other_schema = (create_random_schema(rng) for _ in range(2))
    language, other_language = (build_satisfiable_language(schema=item) for item in (schema, other_schema))
    oracle, document = Draft202012Validator(schema, format_checker=FORMAT_CHECKER), Document(schema)
    for source_language in (language, other_language, other_language):
        value = source_language.convert_to_value(source_language.sample(rng))
        assert validate_value(document, [document.root], value) == oracle.is_valid(value)
        if language.is_well_formed(json.dumps(value)):
            oracle.validate(language.convert_to_value(language.build_tree(value)))


def test_decodes_with_random_weights_validate(import_benchmark):
    assert not import_benchmark("schemas").check_decodes(40, seed=1)


@pytest.mark.parametrize("name", FORMATS)
def test_format_admits_only_texts_that_jsonschema_accepts(name):
    rng, examples = Random(0), list(FORMATS[name].generate_examples())
    assert all(map(FORMATS[name].matches, examples))
    for _ in range(300):
        characters = list(rng.choice(examples))
        for _ in range(rng.randint(0, 3)):
            start = rng.randrange(len(characters) + 1)
            characters[start : start + rng.randrange(3)] = rng.choice("0139aTZ-:./@%#?~{}[( \né\u0663")
        text = "".join(characters)
        assert not FORMATS[name].matches(text) or FORMAT_CHECKER.conforms(text, name), text


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "minItems": 40, "items": {"enum": ["a", "b", "c", "d"]}},
        {"type": "array", "minItems": 30, "uniqueItems": True, "items": {"type": "string", "format": "date"}},
        {"type": "array", "minItems": 5, "items": {"type": "array", "minItems": 5, "items": {"type": "boolean"}}},
        {"type": "object", "minProperties": 12, "additionalProperties": {"type": "integer"}},
        {"type": "object", "minProperties": 9, "properties": {key: {"type": "string"} for key in "abcdefghij"}},
    ],
)
def test_minimum_counts_are_part_of_the_shortest_derivation(schema):
    language = astgen.language(schema=schema)
    start = language.system.start()
    state = complete_derivation(language.system, start, start.min_total_steps)
    Draft202012Validator(schema, format_checker=FORMAT_CHECKER).validate(language.convert_to_value(state.tree))


def test_draft_7_tuples_definitions_and_dependencies():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"level": {"$id": "#level", "type": "integer", "maximum": 2}},
        "properties": {
            "pair": {"items": [{"$ref": "#level"}, {"type": "string"}], "additionalItems": {"type": "boolean"}},
            "level": {"$ref": "#/definitions/level"},
        },
        "dependencies": {"pair": ["level"]},
    }
    language = astgen.language(schema=schema)
    for seed in range(50):
        Draft7Validator(schema).validate(language.convert_to_value(language.sample(seed)))
    language.check(language.build_tree({"pair": [1, "a", True], "level": 2}))
    with pytest.raises(CodeError):
        language.build_tree({"pair": [1]})
