"""Synthesizes a request for a tool from its description and example values of its parameters."""

# ruff: noqa: SIM905

import calendar
import re
from collections.abc import Mapping, Sequence
from random import Random
from string import ascii_uppercase

from astgen.languages.symbols import split_identifier
from astgen.pretraining.records import Mention, Parameter, Target, Tool, Utterance
from astgen.pretraining.spelled_numbers import convert_number, list_readings

type Segments = list[str | Mention]

_QUERY_VERBS = frozenset(["retrieve", "get", "fetch", "return", "provide", "find", "obtain"])
_CALCULATION_VERBS = frozenset(["calculate", "compute", "estimate", "determine"])
_QUERY_FRAMES = (
    "Get|Find|Show me|Look up|I need|Give me|Can you find|I'm looking for|I'd like to see|Tell me|Pull up|"
    "Could you get me|I want to know|Fetch|Where can I find"
).split("|")
_CALCULATION_FRAMES = "Calculate|Compute|What is|What's|Work out|Find|Estimate|Help me figure out|Determine".split("|")
_ACTION_FRAMES = "{}|{}|{}|Please {}|Can you {}|I want to {}|I need to {}|Help me {}|I'd like to {}".split("|")
_NAMED_FRAMES = "with {name} {}|with the {name} {}|for the {name} {}|with a {name} of {}|using {} as the {name}".split(
    "|"
)
_CLAUSE_FRAMES = "the {name} is {}|{name} {}|{name}: {}|use {} for the {name}|set the {name} to {}".split("|")
_TRAILING_CLAUSE = re.compile(
    r" (?:based on|using|given|by|to (?=\w+ (?:its|the))"
    r"|(?:for|of|in|at|from|on) (?:an?|the (?:given|specified|provided)))\b.*|,.*"
)
_INDEFINITE_PHRASE = re.compile(r"\b(?:an?|the(?= specifi| given)) (?:(?:specific|given|specified|particular) )?(\w+)")
_PHRASE_END = re.compile(r"$| (?:in|at|for|of|on|to|from|and|based|using|with|by|within|during)\b")
_DESCRIPTION_HEAD = re.compile(r"The ((?:[a-z]+ ){0,2}?[a-z]+) (?:of|for|to|in|that|which|used|at|on)\b")
_UNIT = re.compile(r"\bin ([a-z]+s(?: per [a-z]+)?|[A-Z]\w{1,3})\)?(?: \(|$)")
_QUANTITY = re.compile(r"(-?\d+(?:\.\d+)?)( ?[A-Za-z%][\w/ ]*)?")
LOCATION_NAMES = frozenset(["location", "city", "country", "region", "state"])
_OPTIONAL_PROBABILITY = 0.55


def can_synthesize(tool: Tool, values: Mapping[str, Sequence[str]]) -> bool:
    """Whether `tool` has parameters, and a value can be sampled for each required parameter."""
    required_parameters = [parameter for parameter in tool.parameters if parameter.is_required]
    return bool(tool.parameters) and all(_has_values(parameter, values) for parameter in required_parameters)


def _has_values(parameter: Parameter, values: Mapping[str, Sequence[str]]) -> bool:
    is_generated = parameter.type != "string" or split_identifier(parameter.name)[-1] in ("id", "date")
    return is_generated or bool(values[parameter.name])


def synthesize_utterance(tool: Tool, values: Mapping[str, Sequence[str]], rng: Random) -> Utterance:
    """A request for `tool`. `values` has example texts for each parameter name."""
    arguments: dict[Parameter, Segments] = {}
    for parameter in tool.parameters:
        if parameter.is_required or (_has_values(parameter, values) and rng.random() < _OPTIONAL_PROBABILITY):
            arguments[parameter] = _sample_value(parameter, values[parameter.name], rng)
    opening = _sample_opening(tool, rng)
    segments: Segments = _substitute_phrases(opening, arguments) if rng.random() < 0.6 else [opening]
    if len(segments) == 1 and (match := _TRAILING_CLAUSE.search(opening)) and match.start() > len(opening) / 3:
        segments = [opening[: match.start()]]

    remaining = rng.sample(list(arguments), len(arguments)) if rng.random() < 0.4 else list(arguments)
    terminator = "?" if opening.startswith(("Can", "Could", "What", "Where")) else "."
    clause_count = rng.randint(0, len(remaining)) if rng.random() < 0.4 else 0
    attached, clauses = remaining[clause_count:], remaining[:clause_count]
    for index, parameter in enumerate(attached):
        segments.append(rng.choice([" ", " ", ", ", " and "]) if index else " ")
        segments += _phrase_argument(parameter, arguments[parameter], _NAMED_FRAMES, rng, may_omit_name=index == 0)
    for index, parameter in enumerate(clauses):
        phrase = _phrase_argument(parameter, arguments[parameter], _CLAUSE_FRAMES, rng, may_omit_name=False)
        if index == 0 and isinstance(phrase[0], str):
            phrase[0] = phrase[0][:1].upper() + phrase[0][1:]
        segments += (rng.choice([", ", " and "]) if index else f"{terminator} "), *phrase
    segments.append("." if clauses else terminator)
    return Utterance(tuple(segment for segment in segments if segment), (tool.name,))


def _sample_opening(tool: Tool, rng: Random) -> str:
    """The tool's description or name, rephrased as a request."""
    name_words = split_identifier(tool.name)
    verb, _, remainder = re.sub(r" ?\(.*?\)", "", tool.description).partition(". ")[0].rstrip(".").partition(" ")
    verb = re.sub(r"(?<=ch|sh|ss)es$|(?<!s)s$", "", re.sub(r"ies$", "y", verb.lower()))
    if len(name_words) > 2 and rng.random() < 0.35:
        verb, remainder = name_words[0], " ".join(["the", *name_words[1:]])
    if verb in _QUERY_VERBS:
        return f"{rng.choice(_QUERY_FRAMES)} {remainder}"
    if verb in _CALCULATION_VERBS:
        return f"{rng.choice(_CALCULATION_FRAMES)} {remainder}"
    opening = rng.choice(_ACTION_FRAMES).format(f"{verb} {remainder}")
    return opening[0].upper() + opening[1:]


def _substitute_phrases(opening: str, arguments: dict[Parameter, Segments]) -> Segments:
    """Replaces phrases such as `a specific substance` with values, and removes those from `arguments`."""
    segments: Segments = []
    index = 0
    for match in _INDEFINITE_PHRASE.finditer(opening):
        names = [match[1], f"{match[1]}_name", f"{match[1]}_id", f"{match[1]}_type"]
        parameter = next((parameter for parameter in arguments if parameter.name in names), None)
        if parameter and parameter.type != "boolean" and _PHRASE_END.match(opening, match.end()):
            needs_noun = parameter.name.endswith("_id") or parameter.type in ("integer", "number")
            segments.append(opening[index : match.start()] + (f"{match[1]} " if needs_noun else ""))
            segments += arguments.pop(parameter)
            index = match.end()
    return [*segments, opening[index:]]


def _sample_value(parameter: Parameter, examples: Sequence[str], rng: Random) -> Segments:
    """A mention, with its unit or quotes."""
    targets = (Target(0, (parameter.name,)),)
    name_words = split_identifier(parameter.name)
    if parameter.type == "boolean":
        value = rng.random() < 0.6
        subject = " ".join(word for word in name_words if word not in ("is", "has", "include", "enable", "use"))
        frames = ["with {}", "including {}", "with {} on"] if value else ["without {}", "no {}", "with {} off"]
        return [Mention(rng.choice(frames).format(subject), value, targets)]
    if parameter.type in ("integer", "number"):
        text, unit = _sample_number(parameter, examples, rng)
        return [Mention(text, convert_number(list_readings(text)[0]), targets), unit]
    if parameter.type == "string" and name_words[-1] == "id":
        prefix = "".join(rng.choices(ascii_uppercase, k=rng.randint(1, 3))) + rng.choice(["", "", "-", "_"])
        text = rng.choice([prefix, prefix, prefix.lower(), ""]) + str(rng.randint(10, 99999))
    elif parameter.type == "string" and name_words[-1] == "date":
        year, month, day = rng.randint(2015, 2030), rng.randint(1, 12), rng.randint(1, 28)
        month_name = calendar.Month(month).name.title()
        text = rng.choice([f"{year}-{month:02}-{day:02}", f"{month_name} {day}, {year}", f"{day} {month_name}"])
    else:
        text = rng.choice(examples)
    quote = rng.choice("'\"") if rng.random() < 0.12 else ""
    return [quote, Mention(text, text, targets), quote]


def _sample_number(parameter: Parameter, examples: Sequence[str], rng: Random) -> tuple[str, str]:
    """The digits, and the unit with its leading space."""
    unit_match = _UNIT.search(parameter.description)
    unit = f" {unit_match[1]}" if unit_match and rng.random() < 0.8 else ""
    quantity = _QUANTITY.fullmatch(rng.choice(examples)) if examples else None
    if quantity and (parameter.type == "number" or "." not in quantity[1]):
        return quantity[1], quantity[2] or unit
    if parameter.name.endswith("year"):
        return str(rng.randint(1980, 2030)), ""
    if parameter.type == "number" and rng.random() < 0.5:
        return f"{rng.uniform(0.1, rng.choice([1, 10, 100])):.{rng.randint(1, 2)}f}", unit
    return str(rng.randint(2, 9999 if parameter.name.endswith("id") else rng.choice([12, 90, 500]))), unit


def _phrase_argument(
    parameter: Parameter, value: Segments, frames: Sequence[str], rng: Random, may_omit_name: bool
) -> Segments:
    """`value` in a frame that refers to `parameter` by its name, by words of its description, or not at all."""
    if parameter.type == "boolean":
        return value
    name_words = split_identifier(parameter.name)
    is_quantity = parameter.type in ("integer", "number") and name_words[-1] != "year"
    if frames is _NAMED_FRAMES and not is_quantity and rng.random() < 0.65:
        if parameter.name in LOCATION_NAMES or parameter.name == "year":
            return ["in ", *value]
        if name_words[-1] == "date":
            return [{"start": "from ", "end": "until "}.get(name_words[0], "on "), *value]
        if may_omit_name and name_words[-1] != "id":
            return ["for ", *value]
    name = " ".join(name_words)
    if (head := _DESCRIPTION_HEAD.match(parameter.description)) and rng.random() < 0.4:
        is_generic = head[1].endswith(("name", "type", "identifier", "number"))
        name = " ".join(name_words[:-1] or name_words) if is_generic else head[1]
    frame = rng.choice(frames).replace(" a {name}", " an {name}" if name[0] in "aeio" else " a {name}")
    before, _, after = frame.replace("{name}", name).partition("{}")
    return [before, *value, after]
