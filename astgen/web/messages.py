"""The request and response bodies of the API. The docstrings become the OpenAPI schema."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import PydanticCustomError

from astgen.model.limits import DEFAULT_BEAM

MAX_BEAM = 20
MAX_TOP = 10


class GenerateRequest(BaseModel):
    """A request for code."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    text: str | dict[str, str | int | float | None]
    """The request, or its components by name."""
    model: Annotated[str, Field(max_length=300)] | None = None
    """The name of a served model. By default the first, or the first that accepts the request's `tools`."""
    beam: Annotated[int, Field(ge=1, le=MAX_BEAM)] = DEFAULT_BEAM
    """Hypotheses kept at each step."""
    top: Annotated[int, Field(ge=1, le=MAX_TOP)] = 1
    """The maximum number of candidates. With 2 or more, no candidate is declined."""
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    """An answer with a lower confidence is declined; 0 never declines. By default, the model's own threshold."""
    context: dict[str, JsonValue] | None = None
    """The names in scope. Each maps to a JSON value, or to a description: an object with the key `$type`."""
    tools: list[JsonValue] | dict[str, JsonValue] | None = None
    """Tool definitions in OpenAI's, Anthropic's or MCP's form, or a JSON Schema. By default, the model's own."""

    @cached_property
    def tools_json(self) -> str | None:
        """`tools` as compact JSON, which is its cache key. Keys keep their order, because the grammar depends on it."""
        return None if self.tools is None else json.dumps(self.tools, ensure_ascii=False, separators=(",", ":"))

    @field_validator("tools", mode="wrap")
    @classmethod
    def _validate_tools(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:  # `with_tools` would open a string as a file
            raise PydanticCustomError("tools", "Input should be an array or an object of JSON definitions") from None

    @field_validator("text", mode="wrap")
    @classmethod
    def _validate_text(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:  # replaces one error per union member with a single message
            raise PydanticCustomError(
                "request", "Input should be a string, or an object of strings and finite numbers"
            ) from None


class ExplainRequest(GenerateRequest):
    """A request for code and for its derivation."""

    candidate: Annotated[int, Field(ge=0, lt=MAX_TOP)] = 0
    """The zero-based index of the candidate to explain."""


class _DocumentedFields:
    """Makes pydantic use attribute docstrings as field descriptions."""

    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True)


@dataclass
class Candidate(_DocumentedFields):
    code: str
    score: float
    """The natural logarithm of its probability, plus the rescorers' terms."""
    confidence: float
    """The estimated probability that it is correct."""
    closed_early: bool
    """Decoding stopped before the model finished, so the code may be truncated."""
    imports: list[str]
    """The import statements that the code requires."""
    value: Any = None
    """Only for tools or a schema: the calls, each with `name` and `arguments`, or the schema's value."""
    answer: list[str | float | bool] | None = None
    """Only for a geography question: the values of the logical form."""
    answer_error: str | None = None
    """Only if such a form could not be evaluated: the reason."""


@dataclass
class Node(_DocumentedFields):
    label: str
    """A constructor, or a primitive value."""
    is_value: bool
    field: str
    """The field that it fills, as `Call.args`."""
    parent: int | None
    """The parent's index in `tree`; null for the root."""


@dataclass
class Step(_DocumentedFields):
    action: str
    field: str
    module: str
    """The module that chose the action, or `grammar` for a forced action."""
    probability: float
    node: int
    """The index of the node that it creates or extends. For Reduce, of the node whose field it closes."""
    token: str | None
    """The text that it adds to a value."""
    span: tuple[int, int] | None
    """The copied range of `request`, in Unicode code points; the end is exclusive."""


@dataclass
class Explanation(_DocumentedFields):
    request: str
    """The request after normalization, with one component per line."""
    tree: list[Node]
    """The nodes in pre-order."""
    steps: list[Step] | None
    """Null for a model that does not choose actions one by one."""
    text: str | None
    """The derivation of such a model, laid out for a fixed-width font."""


@dataclass
class GenerateResponse(_DocumentedFields):
    model: str
    candidates: list[Candidate]
    """Best first. Empty only if the model declined."""
    declined: str | None = None
    """Why the model has no answer to a valid request."""
    confidence: float = 0.0
    """That of the best candidate, even if it was declined."""
    declined_candidates: list[Candidate] = field(default_factory=list)
    """The answers that the model declined to give."""
    warning: str | None = None
    """With a `top` of 2 or more: the reason for which the best candidate alone would be declined."""


@dataclass
class ExplainResponse(GenerateResponse):
    explanation: Explanation | None = None
    """Null if the model declined."""


@dataclass
class Component(_DocumentedFields):
    name: str
    default: str | None
    """Null where it depends on the other components."""
    values: list[str]
    """The known values; others are also accepted."""
    is_absent_by_default: bool
    """Whether `default` is a sentinel for a missing value, such as -1."""


@dataclass
class ModelSummary(_DocumentedFields):
    name: str
    language: str
    about: str
    can_decline: bool
    components: list[Component]
    """Empty for a model that reads plain text."""
    examples: list[str | dict[str, str | int]]
    accepts_tools: bool
    """Whether a request may have `tools`."""
    tools: list[Any] | None
    """The definitions of the tools that it calls by default; null if it does not call tools."""


@dataclass
class ErrorResponse(_DocumentedFields):
    error: str
    """The error message."""
