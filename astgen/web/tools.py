"""Tool definitions that arrive in a request."""

import json

from astgen.errors import RequestError
from astgen.languages import Language
from astgen.model.base import Model
lazy from astgen.languages.json_schema import SchemaLanguage, ToolsLanguage
lazy from astgen.languages.json_schema.tools import is_tool_list
lazy from astgen.model.neural import NeuralModel

# Encoding occupies a worker for a time that is proportional to these two sizes.
MAX_TOOLS_CHARACTERS = 100_000
MAX_TOOLS_SYMBOLS = 2_000
TOOLS_CACHE_SIZE = 8
LARGE_TOOLS_ADVICE = "serve a larger list with `astgen serve --tools FILE`"


def supports_tools(model: Model) -> bool:
    """Returns whether `model` implements `with_tools`."""
    return isinstance(model, NeuralModel) and model.network.config.decoder == "guided"


def compile_tools(tools_json: str) -> Language:
    """Returns the language of `tools_json`, which is a JSON array or object: tools, or else a JSON Schema.

    Raises:
        AstgenError: A definition is invalid, or the grammar has more than MAX_TOOLS_SYMBOLS symbols.
    """
    tools = json.loads(tools_json)
    is_tools = is_tool_list(tools) or "name" in tools  # a tool without parameters has only a name
    language = ToolsLanguage.from_tools(tools) if is_tools else SchemaLanguage.from_schema(tools)
    symbol_count = sum(1 + len(constructor.fields) for constructor in language.grammar.constructors.values())
    if symbol_count > MAX_TOOLS_SYMBOLS:
        raise RequestError(
            f"tools: has {symbol_count:,} symbols (tools, parameters and enum values); "
            f"the limit is {MAX_TOOLS_SYMBOLS:,}; {LARGE_TOOLS_ADVICE}"
        )
    return language
