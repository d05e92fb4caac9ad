"""The registry of languages. A language converts between text and trees, and adds constraints to its grammar."""

import reprlib
from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from astgen.errors import AstgenError, GrammarError
from astgen.grammar import read_grammar
from astgen.languages.base import Language
from astgen.resources import get_resource_directory, read_text
lazy from astgen.languages.json_schema import SchemaLanguage, ToolsLanguage, load_json_language
lazy from astgen.languages.lark_grammar import LarkLanguage
lazy from astgen.languages.notation import Notation

__all__ = ["BUILT_IN", "Language", "language", "restore_language"]

# Language name to "module:class" under this package. A class is imported on first use, since a command needs only one.
BUILT_IN = {
    "python": "python:Python",
    "lambda": "logic:PlainLambda",
    "lambda-jia": "logic:JiaLambda",
    "lambda-typed": "logic:TypedLambda",
    "prolog": "logic:Prolog",
    "dcs": "logic:Dcs",
}
# Every language that a saved model can name: the built-in ones, and those that are created from a user's grammar.
_REGISTRY = {
    **BUILT_IN,
    "asdl": "notation:Notation",
    "lark": "lark_grammar:LarkLanguage",
    "schema": "json_schema:SchemaLanguage",
    "tools": "json_schema:ToolsLanguage",
}


def language(
    name: str | None = None,
    *,
    grammar: str | Path | None = None,
    import_paths: Iterable[str | Path] | None = None,
    schema: Any = None,
    tools: Any = None,
    unordered: Iterable[str] | bool = False,
) -> Language:
    """Return a built-in language, or the language of a grammar file, of a schema or of tools.

    Args:
        name: The name of a built-in language. The default is "python".
        grammar: The path of a grammar file. It is read as Lark if its suffix is `.lark`, as a JSON Schema or a list of
            tools if its suffix is `.json` or `.jsonl`, and otherwise as ASDL.
        import_paths: Directories that `%import` in a Lark grammar searches, in order.
        schema: A JSON Schema or the path of its file, a Pydantic model, a dataclass or a TypedDict.
        tools: Functions, classes and tool definitions (OpenAI's, Anthropic's or MCP's), or the path of their JSON file.
        unordered: The lists whose order has no meaning, as for `Language.with_unordered`.

    Returns:
        The language. Built-in languages are cached.

    Raises:
        AstgenError: `name` is unknown, the arguments conflict, a file or directory cannot be read, or a schema is
            invalid or cannot be enforced. The message gives the keyword and its JSON pointer.
        GrammarError: The grammar is invalid or unsupported. The message gives the file and the line.
    """
    if unordered:
        ordered = language(name, grammar=grammar, import_paths=import_paths, schema=schema, tools=tools)
        return ordered.with_unordered(unordered)
    if name is not None and grammar is not None:
        raise AstgenError(f"give a language or a grammar, not both: got name={name!r} and grammar={str(grammar)!r}")
    sources = {"name": name, "grammar": grammar, "schema": schema, "tools": tools}
    arguments = [f"{key}={reprlib.repr(value)}" for key, value in sources.items() if value is not None]
    if len(arguments) > 1:
        raise AstgenError(f"give only one of name, grammar, schema and tools: got {' and '.join(arguments)}")
    if isinstance(import_paths, str | PathLike):
        import_paths = [Path(import_paths)]
    directories = [Path(directory) for directory in import_paths or ()]
    if grammar is not None and Path(grammar).suffix.lower() == ".lark":
        return LarkLanguage.from_file(Path(grammar), directories)
    if directories:
        raise AstgenError(
            f"import_paths={list(map(str, directories))} applies only to a .lark grammar, "
            f"got grammar={grammar and str(grammar)!r}"
        )
    if schema is not None:
        return SchemaLanguage.from_schema(schema)
    if tools is not None:
        return ToolsLanguage.from_tools(tools)
    if grammar is None:
        return _load_built_in((name or "python").lower())
    path = Path(grammar)
    return load_json_language(path) if path.suffix.lower() in (".json", ".jsonl") else _load_asdl_file(path)


def restore_language(name: str, grammar_text: str, config: Mapping[str, Any]) -> Language:
    """Rebuild the language of a saved model.

    Args:
        name: The saved `Language.name`.
        grammar_text: The saved ASDL text.
        config: The saved result of `Language.to_config`.

    Raises:
        AstgenError: `name` is not in the registry, or `grammar_text` is invalid.
    """
    return _import_class(name, _REGISTRY).from_config(read_grammar(grammar_text), config)


def _load_asdl_file(path: Path) -> Language:
    try:
        return Notation(read_grammar(read_text(path), str(path)))
    except GrammarError as error:
        if path.suffix.lower() == ".asdl":
            raise
        cause = f"{error.cause} (the file was read as ASDL; the name of a Lark grammar must end in .lark)"
        raise GrammarError(cause, error.line, str(path)) from None


@cache
def _load_built_in(name: str) -> Language:
    path = get_resource_directory("grammars") / f"{_import_class(name, BUILT_IN).grammar_file}.asdl"
    return restore_language(name, read_text(path), {})


def _import_class(name: str, registry: Mapping[str, str]) -> type[Language]:
    if name not in registry:
        raise AstgenError(f"unknown language {name!r}; the languages are: {', '.join(registry)}")
    language_class: type[Language] = resolve_name(f"{__name__}.{registry[name]}")
    return language_class
