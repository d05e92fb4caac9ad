"""The JSON Schemas of Python types and functions, which are inspected and never called."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple, get_type_hints, override

import docstring_parser
from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, WithJsonSchema
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, JsonSchemaWarningKind
from pydantic_core import core_schema

from astgen.errors import AstgenError
from astgen.languages.json_schema.loose import parse_type_name
from astgen.languages.symbols import split_identifier

_INFERRED_TYPES = (bool, int, float, str, list, dict)  # of the default of an unannotated parameter


class _Documentation(NamedTuple):
    summary: str  # the text before the first section
    descriptions: dict[str, str]  # by parameter or attribute
    type_names: dict[str, str]


def create_type_schema(python_type: Any) -> dict[str, Any]:
    """Return the schema of a Pydantic model, a dataclass, a TypedDict or any other type that Pydantic supports."""
    if inspect.isroutine(python_type) or isinstance(python_type, partial):
        tool = describe_callable(python_type)
        return {"title": tool["name"], "description": tool["description"], **tool["parameters"]}
    with _translate_errors(f"schema={python_type!r}"):
        return _generate_schema(python_type)


def describe_callable(tool: Callable[..., Any]) -> dict[str, Any]:
    """Return {"name", "description", "parameters"} for a function, a method, a `partial` or a class."""
    function = tool.func if isinstance(tool, partial) else tool
    name = getattr(function, "__name__", type(function).__name__)
    if name == "<lambda>":
        raise AstgenError(f"a tool needs a name, got {tool!r}; define it with def")
    documentation = _read_docstring(function)
    with _translate_errors(f"the tool {name!r}"):
        if inspect.isclass(tool):
            parameters = _generate_schema(tool)
            parameters.pop("description", None)
        else:
            parameters = _generate_schema(_create_keyword_function(tool, name, documentation))
            _add_descriptions(parameters, documentation)
    return {"name": name, "description": documentation.summary, "parameters": parameters}


@contextmanager
def _translate_errors(subject: str) -> Iterator[None]:
    try:
        yield
    except AstgenError:
        raise
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].partition(". Set `arbitrary_types_allowed")[0]
        raise AstgenError(f"{subject} has no JSON Schema: {cause}") from None


def _generate_schema(python_type: Any) -> dict[str, Any]:
    return TypeAdapter(python_type).json_schema(schema_generator=_SchemaGenerator)


def _create_keyword_function(tool: Callable[..., Any], name: str, documentation: _Documentation) -> Callable[..., None]:
    """Return a function that has, annotated and keyword-only, the parameters of `tool` that a call can name."""
    function = tool.func if isinstance(tool, partial) else tool
    bound_names = tool.keywords if isinstance(tool, partial) else {}
    # An undefined name stays a forward reference, so that it is an error only in the annotation of a parameter.
    annotated = function if inspect.isroutine(function) else type(function).__call__
    hints = get_type_hints(annotated, include_extras=True, format=Format.FORWARDREF)
    parameters = []
    for parameter in inspect.signature(tool, annotation_format=Format.FORWARDREF).parameters.values():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise AstgenError(f"the tool {name!r} has the positional-only parameter {parameter.name!r}; remove the '/'")
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or parameter.name in bound_names:
            continue
        annotation = hints[parameter.name] if parameter.name in hints else _infer_type(parameter, documentation)
        parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=annotation))

    def accept_keywords() -> None: ...

    vars(accept_keywords)["__signature__"] = inspect.Signature(parameters)
    accept_keywords.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return accept_keywords


def _infer_type(parameter: inspect.Parameter, documentation: _Documentation) -> Any:
    if schema := parse_type_name(documentation.type_names.get(parameter.name, "")):
        return Annotated[Any, WithJsonSchema(schema)]
    return type(parameter.default) if type(parameter.default) in _INFERRED_TYPES else Any


def _read_docstring(value: object) -> _Documentation:
    text = value.__doc__ or ""
    if inspect.isclass(value) and text.startswith(f"{value.__name__}("):  # `dataclass` generated it
        text = ""
    docstring = docstring_parser.parse(text)
    parameters = {name.strip(): parameter for parameter in docstring.params for name in parameter.arg_name.split(",")}
    return _Documentation(
        " ".join((docstring.description or "").split()),
        {name: " ".join((parameter.description or "").split()) for name, parameter in parameters.items()},
        {name: parameter.type_name or "" for name, parameter in parameters.items()},
    )


def _add_descriptions(schema: JsonSchemaValue, documentation: _Documentation) -> None:
    for name, property_schema in schema.get("properties", {}).items():
        if description := documentation.descriptions.get(name):
            property_schema.setdefault("description", description)


def _add_class_documentation(schema: JsonSchemaValue, python_class: type | None) -> JsonSchemaValue:
    if python_class is not None:
        documentation = _read_docstring(python_class)
        _add_descriptions(schema, documentation)
        if documentation.summary:
            schema["description"] = documentation.summary
    return schema


class _SchemaGenerator(GenerateJsonSchema):
    """Adds what Pydantic leaves out: attribute descriptions, the names of enum members, and some constraints."""

    ignored_warning_kinds: ClassVar[set[JsonSchemaWarningKind]] = {  # type: ignore[misc]
        "skipped-choice",
        "non-serializable-default",
    }

    @override
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return _add_class_documentation(super().model_schema(schema), schema["cls"])

    @override
    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return _add_class_documentation(super().dataclass_schema(schema), schema["cls"])

    @override
    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        return _add_class_documentation(super().typed_dict_schema(schema), schema.get("cls"))

    @override
    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        """Only the number branch has the bounds, and any text satisfies the string branch."""
        result = super().decimal_schema(schema)
        return next((branch for branch in result.get("anyOf", ()) if branch.get("type") == "number"), result)

    @override
    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        result = super().dict_schema(schema)
        if schema.get("keys_schema", core_schema.any_schema())["type"] == "int":
            result["propertyNames"] = {"pattern": "^(0|-?[1-9][0-9]*)$"}
        return result

    @override
    def enum_schema(self, schema: core_schema.EnumSchema) -> JsonSchemaValue:
        result = super().enum_schema(schema)
        members = list(zip(schema["members"], result["enum"], strict=True))
        if any(split_identifier(member.name) != split_identifier(str(value)) for member, value in members):
            del result["enum"]
            result["anyOf"] = [
                {"const": value, "title": " ".join(split_identifier(member.name))} for member, value in members
            ]
        return result
