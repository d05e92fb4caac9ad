"""Field types and validation for training settings and for `model.json`.

Type aliases are evaluated on first use, so a module that only declares fields does not import pydantic.
"""

import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, cast

lazy from pydantic import AfterValidator, BeforeValidator, Field, Strict, TypeAdapter, ValidationError
lazy from pydantic_core import ErrorDetails

from astgen.errors import AstgenError, TrainingError

type Boolean = Annotated[bool, Strict()]
type Text = Annotated[str, Strict()]
type PositiveInt = Annotated[int, Field(strict=True, ge=1)]
type NonNegativeInt = Annotated[int, Field(strict=True, ge=0)]
type FiniteFloat = Annotated[float, Field(strict=True, allow_inf_nan=False)]
type PositiveFloat = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]
type NonNegativeFloat = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0)]
type Fraction = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, lt=1)]
type Names = Annotated[tuple[str, ...], BeforeValidator(_convert_to_names)]
type Rewrites = tuple[Annotated[tuple[Text, Text], AfterValidator(_validate_rewrite)], ...]


def validate_record[T](record_type: type[T], values: Mapping[str, Any]) -> T:
    """Builds the dataclass `record_type`. Raises AstgenError with the first invalid field and its value."""
    try:
        record: T = _build_adapter(cast(type, record_type)).validate_python(values)
    except ValidationError as error:
        raise AstgenError(_format_error(error.errors()[0])) from None
    return record


def validate_settings[T](settings_type: type[T], values: Mapping[str, Any]) -> T:
    """`validate_record` for the settings of a training run. Raises TrainingError."""
    try:
        return validate_record(settings_type, values)
    except AstgenError as error:
        raise TrainingError(str(error)) from None


def reject_unknown_settings(names: Iterable[str], known_names: Collection[str]) -> None:
    for name in names:
        if name not in known_names:
            raise TrainingError(f"unknown setting '{name}'; the settings are: {', '.join(known_names)}")


@cache
def _build_adapter(record_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(record_type)


def _format_error(error: ErrorDetails) -> str:
    path = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f"it lacks '{path}'"
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "value_error" and isinstance(error["input"], Mapping):  # a check across fields shows its values
        return f"{path}: {reason}" if path else reason
    return f"{path}={reprlib.repr(error['input'])}: {reason[0].lower()}{reason[1:]}"


def _convert_to_names(value: object) -> tuple[str, ...]:
    """A single value is shorthand for a list of one."""
    return tuple(map(str, value if isinstance(value, list | tuple) else [value]))


def _validate_rewrite(rewrite: tuple[str, str]) -> tuple[str, str]:
    pattern, replacement = rewrite
    try:
        re.sub(pattern, replacement, "")
    except (re.PatternError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(f"should be a regular expression and its replacement ({error})") from None
    return rewrite
