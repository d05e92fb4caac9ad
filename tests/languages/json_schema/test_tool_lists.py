"""Tool definitions in JSON, and the text of calls."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel

import astgen
from astgen.errors import AstgenError, CodeError
from astgen.languages import restore_language

PARAMETERS = {
    "type": "object",
    "properties": {"minutes": {"type": "integer", "minimum": 1}, "label": {"type": "string"}},
    "required": ["minutes"],
}
HEADER = {"name": "set_timer", "description": "Start a timer."}
TIMER = {**HEADER, "parameters": PARAMETERS}
MCP_TIMER = {**HEADER, "inputSchema": PARAMETERS}
CALL = {"name": "set_timer", "arguments": {"minutes": 25, "label": "tea"}}


class SdkTool(BaseModel):
    name: str
    description: str
    inputSchema: dict  # noqa: N815


@pytest.fixture(scope="module")
def language():
    return astgen.language(tools=[TIMER, {"name": "clock.stop"}])


@pytest.mark.parametrize(
    "tools",
    [
        TIMER,
        [{"type": "function", "function": TIMER}],
        [{"type": "function", "strict": True, **TIMER}],
        [{**HEADER, "input_schema": PARAMETERS}],
        {"tools": [MCP_TIMER]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP_TIMER]}},
        [{**HEADER, "parameters": PARAMETERS["properties"], "required": ["minutes"]}],
    ],
)
def test_every_form_gives_the_same_definitions(tools, tmp_path):
    path = tmp_path / "tools.json"
    path.write_text(json.dumps(tools, indent=1))
    for source in ({"tools": tools}, {"tools": path}, {"grammar": str(path)}):
        assert astgen.language(**source).list_tool_definitions() == [TIMER]


def test_sdk_objects_are_definitions():
    assert astgen.language(tools=iter([SdkTool(**MCP_TIMER)])).list_tool_definitions() == [TIMER]


def test_json_lines_file(tmp_path):
    path = tmp_path / "tools.jsonl"
    path.write_text(f'{json.dumps(TIMER)}\n\n{{"name": "stop"}}\n')
    assert [tool["name"] for tool in astgen.language(tools=path).list_tool_definitions()] == ["set_timer", "stop"]
    path.write_text(f"{json.dumps(TIMER)}\n{{\n")
    with pytest.raises(AstgenError, match=r"tools\.jsonl, line 2: invalid JSON"):
        astgen.language(tools=path)


def test_schema_file_is_a_grammar(tmp_path):
    path = tmp_path / "timer.json"
    path.write_text(json.dumps(PARAMETERS))
    language = astgen.language(grammar=path)
    assert language.render(language.parse('{"minutes": 2.0}')) == '{"minutes": 2}'


@pytest.mark.parametrize(
    ("loose", "expected"),
    [
        ({"type": "float", "optional": True}, {"type": "number"}),
        ({"type": "any"}, {}),
        ("str", {"type": "string"}),
        ({"type": "List[int], optional"}, {"type": "array", "items": {"type": "integer"}}),
        ({"type": "tuple", "items": {"type": "bool"}}, {"type": "array", "items": {"type": "boolean"}}),
        ({"type": "dict"}, {"type": "object"}),
        ({"type": "int", "enum": ["1", "2"], "default": "2"}, {"type": "integer", "enum": [1, 2], "default": 2}),
        ({"type": "int", "enum": ["low", "high"]}, {"enum": ["low", "high"]}),
        ({"type": "string", "enum": ["a", [1]]}, {"type": "string", "enum": ["a", [1]]}),
        ({"type": "list", "enum": ["a"]}, {"type": "array", "items": {"enum": ["a"]}}),
        ({"type": "boolean", "default": "False"}, {"type": "boolean", "default": False}),
        ({"type": "integer", "default": "all"}, {"type": "integer"}),
        ({"properties": {"b": {"required": True}}}, {"properties": {"b": {}}, "required": ["b"]}),
    ],
)
def test_loose_schemas_become_valid(loose, expected):
    tool = {"name": "f", "parameters": {"type": "dict", "properties": {"a": loose}, "required": ["a", "undeclared"]}}
    original_text = json.dumps(tool)
    [definition] = astgen.language(tools=[tool]).list_tool_definitions()
    Draft202012Validator.check_schema(definition["parameters"])
    assert definition["parameters"]["properties"]["a"] == expected
    assert json.dumps(tool) == original_text


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([], "tools is empty"),
        ([TIMER, TIMER], r"tools\[1\] repeats the tool name 'set_timer'"),
        ([3], r"tools\[0\] must be a function"),
        ([{"parameters": PARAMETERS}], "'name'"),
        ([{"type": "web_search"}], "'web_search'"),
        ([{"name": "f", "schema": PARAMETERS}], "unknown key 'schema'"),
        ([{"name": "f", "parameters": {"type": "string"}}], "must describe an object"),
        ([{"name": "f", "parameters": {"a": {"type": "Widget"}}}], "'type' at f#/properties/a/type"),
        ([{"name": "f", "parameters": {**PARAMETERS, "not": {"required": ["minutes"]}}}], "f# may be unsatisfiable"),
        ([{"name": f"f{index}"} for index in range(5_001)], "limit of 5,000 tools"),
        ("missing.json", "cannot read missing.json"),
    ],
)
def test_invalid_tools_are_rejected(tools, message):
    with pytest.raises(AstgenError, match=message):
        astgen.language(tools=tools)


def test_conflicting_sources_are_rejected():
    with pytest.raises(AstgenError, match="only one of"):
        astgen.language(schema=PARAMETERS, tools=[TIMER])
    with pytest.raises(AstgenError, match="`tools=`"):
        astgen.language(schema=TIMER)


def test_calls_render_one_per_line(language):
    calls = [CALL, {"name": "clock.stop", "arguments": {}}]
    tree = language.build_tree(calls)
    assert language.render(tree) == "set_timer(minutes=25, label='tea')\nclock.stop()"
    assert language.convert_to_value(tree) == calls
    assert language.describe_symbol("clock_stop").name == "clock.stop"


def test_no_call_is_the_empty_string(language):
    tree = language.parse("")
    assert (language.render(tree), language.convert_to_value(tree)) == ("", [])
    assert language.actions(tree) == [astgen.ApplyRule("Calls"), astgen.Reduce()]
    assert language.parse("[]") == tree


@pytest.mark.parametrize(
    "code",
    [
        ' set_timer(label="tea", minutes=25)\n',
        "[set_timer(minutes=25.0, **{'label': 'tea'})]",
        json.dumps(CALL),
        '[{"arguments": {"label": "tea", "minutes": 25}, "name": "set_timer"}]',
        json.dumps({"id": "1", "type": "function", "function": {**CALL, "arguments": json.dumps(CALL["arguments"])}}),
        json.dumps({"type": "tool_use", "name": "set_timer", "input": CALL["arguments"]}),
    ],
)
def test_parse_reads_python_and_json(language, code):
    assert language.convert_to_value(language.parse(code)) == [CALL]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("set_alarm()", "unknown tool 'set_alarm'"),
        ("set_timer()", "set_timer lacks the required key 'minutes'"),
        ("set_timer(minutes=0)", "set_timer.minutes must be an integer with minimum 1, got 0"),
        ("set_timer(minutes=1, minutes=2)", "'minutes' is repeated"),
        ("set_timer(minutes=1, hours=2)", "unknown key 'hours'"),
        ("clock.stop(now=True)", "unknown key 'now'"),
        ("set_timer(25)", "only keyword arguments"),
        ("set_timer(minutes=int('5'))", "set_timer.minutes must be a JSON value as a literal"),
        ("set_timer(minutes=1, label=b'a')", "set_timer.label must be a string"),
        ("x = 1", "expected a call"),
        ("set_timer(", "neither Python calls nor JSON"),
        ('{"name": "set_timer", "minutes": 1}', "unknown key 'minutes'"),
        ('{"name": "set_timer", "arguments": [1]}', "'arguments' of the call"),
    ],
)
def test_parse_error_names_the_key(language, code, message):
    with pytest.raises(CodeError, match=message):
        language.parse(code)


NAMES = st.sampled_from(["get-weather", "from", "a.class", "tools", "module", "\ufb01le", "__debug__"]) | st.text(
    min_size=1
)
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats(-1e100, 1e100) | st.text(),
    lambda values: st.lists(values | st.none(), max_size=3) | st.dictionaries(st.text(), values, max_size=3),
    max_leaves=5,
)


@given(name=NAMES, arguments=st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_name_and_value_renders_as_python_that_parses_back(name, arguments):
    parameters = {"type": "object", "properties": {key: {} for key in arguments}}
    language = astgen.language(tools=[{"name": name, "parameters": parameters}])
    calls = [{"name": name, "arguments": arguments}]
    code = language.render(language.build_tree(calls))
    compile(ast.parse(code), "<call>", "exec")
    assert language.convert_to_value(language.parse(code)) == calls


def test_list_order_survives_saving(language):
    unordered = language.with_unordered(["Calls.calls"])
    restored = restore_language(unordered.name, unordered.grammar.text, unordered.to_config())
    trees = [
        restored.parse(code) for code in ("set_timer(minutes=1); clock.stop()", "clock.stop(); set_timer(minutes=1)")
    ]
    assert len(set(map(restored.canonical, trees))) == 1
    assert len(set(map(language.canonical, trees))) == 2


def test_saved_grammar_must_match_the_saved_tools(language):
    with pytest.raises(AstgenError, match="saved grammar"):
        restore_language(language.name, "calls = Calls(string* calls)", language.to_config())
