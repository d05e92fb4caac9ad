"""Random JSON Schemas that combine every supported keyword. Some of them are unsatisfiable."""

from random import Random
from typing import Any

type Schema = dict[str, Any] | bool

KEYS = ("id", "name", "size", "from", "first name", "a/b~c", "größe", "attributes", "2fa", "Name", "")
VALUES = ("small", "Small", "extra large", "", "1", 1, 1.0, 2.5, -3, True, False, None, [1, 2], {"id": 1})
PATTERNS = (r"^[A-Z]{3}$", r"^\d{3}-\d{4}$", "ab", r"^[a-z]+$", r"^(?=.*\d).{3,}$", r"\.txt$", r"^(on|off)$")
FORMATS = ("date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid", "color")
_DEFINITIONS = ("first", "second")
_MAX_DEPTH = 3


def create_random_schema(rng: Random, is_object: bool = False) -> dict[str, Any]:
    """Return a schema with `$defs` that may be recursive. With `is_object`, it can be a tool's parameters."""
    schema = _create_object(rng, 0) if is_object else {"allOf": [_create_subschema(rng, 0)]}
    return {**schema, "$defs": {name: _create_object(rng, _MAX_DEPTH - 1) for name in _DEFINITIONS}}


def _create_subschema(rng: Random, depth: int) -> Schema:
    creators = [_create_string, _create_number, _create_leaf]
    if depth < _MAX_DEPTH:
        creators += [_create_array, _create_object, _create_combination]
    return rng.choice(creators)(rng, depth + 1)


def _sample_keywords(rng: Random, probability: float, **keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if rng.random() < probability}


def _create_string(rng: Random, depth: int) -> Schema:
    lengths = _sample_keywords(rng, 0.4, minLength=rng.randrange(4), maxLength=rng.randrange(3, 12))
    constraints = rng.choice([lengths, lengths | {"pattern": rng.choice(PATTERNS)}, {"format": rng.choice(FORMATS)}])
    return {"type": "string", **constraints}


def _create_number(rng: Random, depth: int) -> Schema:
    lower = rng.choice([-20, -1.5, 0, 0.25, 1, 7, 1000])
    upper = lower + rng.choice([2, 10, 500])
    bounds = _sample_keywords(rng, 0.25, minimum=lower, exclusiveMinimum=lower, maximum=upper, exclusiveMaximum=upper)
    divisor = _sample_keywords(rng, 0.2, multipleOf=rng.choice([2, 5, 0.5, 0.1, 0.01]))
    return {"type": rng.choice(["integer", "number"]), **bounds, **divisor}


def _create_leaf(rng: Random, depth: int) -> Schema:
    return rng.choice(
        [
            True,
            {"type": "boolean"},
            {"type": rng.sample(["string", "integer", "number", "boolean", "null", "array", "object"], 2)},
            {"enum": rng.sample(VALUES, rng.randint(1, 5))},
            {"type": "string", "enum": ["small", *rng.sample(VALUES, 4)]},
            {"const": rng.choice(VALUES)},
            {"$ref": f"#/$defs/{rng.choice(_DEFINITIONS)}"},
        ]
    )


def _create_array(rng: Random, depth: int) -> Schema:
    schema = _sample_keywords(rng, 0.35, minItems=rng.randrange(4), maxItems=rng.randrange(2, 6), uniqueItems=True)
    if rng.random() < 0.25:
        schema["prefixItems"] = [_create_subschema(rng, depth) for _ in range(rng.randint(1, 3))]
        schema |= _sample_keywords(rng, 0.5, items=False)
    return {"type": "array", **_sample_keywords(rng, 0.9, items=_create_subschema(rng, depth)), **schema}


def _create_object(rng: Random, depth: int) -> dict[str, Any]:
    keys = rng.sample(KEYS, rng.randrange(5))
    schema = {"type": "object", "properties": {key: _create_subschema(rng, depth) for key in keys}}
    return (
        schema
        | _sample_keywords(
            rng,
            0.1,
            patternProperties={"^x_": _create_number(rng, depth), "_at$": _create_string(rng, depth)},
            propertyNames=rng.choice([{"maxLength": 10}, {"enum": [*keys, "other"]}]),
            minProperties=rng.randint(1, 2),
            maxProperties=rng.randint(2, 4),
            dependentRequired={key: [rng.choice(keys)] for key in keys[:2]},
        )
        | {
            "required": [key for key in keys if rng.random() < 0.5],
            **_sample_keywords(rng, 0.3, additionalProperties=rng.choice([False, True, _create_leaf(rng, depth)])),
        }
    )


def _create_combination(rng: Random, depth: int) -> Schema:
    first, second = (_create_subschema(rng, depth) for _ in range(2))
    create_similar = rng.choice([_create_number, _create_array, _create_object])
    similar = [create_similar(rng, depth + 1) for _ in range(2)]
    return rng.choice(
        [
            {"anyOf": [first, {"type": "null"}]},
            {rng.choice(["anyOf", "oneOf"]): [first, second]},
            {rng.choice(["anyOf", "oneOf", "allOf"]): similar},
            {"allOf": [first], "not": second},
        ]
    )
