"""Augments requests: other values, other numbers, polite frames, letter case, and several requests in one."""

# ruff: noqa: SIM905

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from random import Random

from astgen.encoding.literals.number_words import spell_number
from astgen.languages.symbols import split_identifier
from astgen.pretraining.exclusions import is_excluded
from astgen.pretraining.records import Mention, Parameter, Tool, ToolExamples, Utterance, resolve_path
from astgen.pretraining.spelled_numbers import convert_number, list_readings

# The values of parameters with these names have little in common across tools.
_GENERIC_NAMES = frozenset(
    "name type id value category query item items kind mode key target source method format code status".split()
)
_IMPERATIVE_VERBS = frozenset(
    """add analyze book buy calculate cancel change check compare compute convert count create delete estimate fetch
    find generate get give list log look make move open predict pull put record remove rename reserve run save schedule
    search send set show solve sort start stop switch tell track translate turn update work""".split()
)
_QUESTION_FRAMES = ("Can you ", "Could you ", "Could you please ", "Would you ")
_STATEMENT_FRAMES = ("Please ", "Please ", "I need you to ", "I'd like you to ", "Go ahead and ")
_GREETINGS = ("Hi, ", "Hey, ", "Hello! ", "OK, ", "Quick question: ", "One more thing. ", "I need some help. ")
_CLOSINGS = (" Thanks.", " Thank you!", " Thanks in advance.", " That would help a lot.")
_CONNECTIVES = (" Also, ", " Then ", " And ", " After that, ", " ", " Next, ")
_POLITE_PREFIX = re.compile(r"(?:(?:can|could|would) you (?:please )?|please,? |i need you to )", re.IGNORECASE)
_DIGITS = re.compile(r"(-?)(\d{1,3}(?:,\d{3})+|[1-9]\d*|0)(?:\.(\d+))?( ?%| [a-z]+)?")
_SWAP_PROBABILITY = 0.7


def add_variants(tools: Sequence[ToolExamples], variant_count: int, rng: Random) -> list[ToolExamples]:
    """`tools` with up to `variant_count` variants of each single-tool request."""
    sampler = _ValueSampler(tools, rng)
    extended_tools = []
    for examples in tools:
        variants = [
            _vary_wording(sampler.swap_values(utterance, examples.tool), examples.tool, rng)
            for utterance in examples.utterances * variant_count
            if len(set(utterance.tool_names)) == 1
        ]
        variants = [variant for variant in variants if not is_excluded(variant.text)]
        extended_tools.append(examples._replace(utterances=list(dict.fromkeys(examples.utterances + variants))))
    return extended_tools


class _ValueSampler:
    def __init__(self, tools: Sequence[ToolExamples], rng: Random) -> None:
        self._rng = rng
        self._mentions: dict[tuple[str, Parameter], list[Mention]] = defaultdict(list)  # by tool name
        self._strings: dict[str, list[Mention]] = defaultdict(list)  # by parameter name
        for tool, utterances, _, _ in tools:
            for utterance in utterances:
                for mention in utterance.mentions:
                    if mention.text and utterance.tool_names[mention.targets[0].call_index] == tool.name:
                        parameter = resolve_path(tool, mention.targets[0].path)
                        self._mentions[tool.name, parameter].append(mention)
                        if parameter.type == "string":
                            self._strings[parameter.name].append(mention)

    def swap_values(self, utterance: Utterance, tool: Tool) -> Utterance:
        segments = list(utterance.segments)
        used_values = {mention.value for mention in utterance.mentions}
        for index, mention in enumerate(segments):
            if isinstance(mention, str) or not mention.text or self._rng.random() > _SWAP_PROBABILITY:
                continue
            parameters = [resolve_path(tool, target.path) for target in mention.targets]
            if len({(parameter.type, parameter.choices) for parameter in parameters}) > 1:
                continue
            before, after = (segments[index - 1] if index else " "), next(iter(segments[index + 1 :]), " ")
            if not isinstance(before, str) or not isinstance(after, str):
                continue
            is_separate_word = before.endswith(" ") and after.startswith(" ")
            if parameters[0].type in ("integer", "number"):
                replacement = _sample_number(mention, is_separate_word, self._rng)
            elif before[-1:].isalnum() or after[:1].isalnum():
                continue
            else:
                replacement = self._sample_mention(mention, tool, parameters[0])
            if replacement.value not in used_values:
                used_values.add(replacement.value)
                segments[index] = replacement._replace(targets=mention.targets)
        return Utterance(tuple(segments), utterance.tool_names)

    def _sample_mention(self, mention: Mention, tool: Tool, parameter: Parameter) -> Mention:
        rng = self._rng
        if parameter.type == "boolean":
            return mention
        if parameter.type == "enum":
            # A paraphrase, such as `as fast as possible`, fits only in its original context.
            if split_identifier(mention.text) != split_identifier(str(mention.value)):
                return mention
            choice = rng.choice(parameter.choices)
            return mention._replace(text=choice.replace("_", " "), value=choice)
        use_other_tools = parameter.name not in _GENERIC_NAMES and rng.random() < 0.55
        return rng.choice(self._strings[parameter.name] if use_other_tools else self._mentions[tool.name, parameter])


def _sample_number(mention: Mention, is_separate_word: bool, rng: Random) -> Mention:
    """A number of the same form and order of magnitude. 0 and 1 are unchanged, since the wording depends on them."""
    readings = list_readings(mention.text)
    if not readings or abs(readings[0]) in (0, 1):
        return mention
    digits = _DIGITS.fullmatch(mention.text)
    if digits:
        sign, whole, fraction, suffix = digits.groups("")
        magnitude = float(f"{whole.replace(',', '')}.{fraction}")
        if len(whole) == 4 and 1500 <= magnitude <= 2100 and not fraction:  # probably a year
            magnitude += rng.randint(-12, 5)
        else:
            scaled = magnitude * rng.uniform(0.4, 1.8) + (0 if fraction else rng.randint(0, 3))
            trailing_zeros = 0 if fraction else len(whole.replace(",", "")) - len(whole.replace(",", "").rstrip("0"))
            rounded = round(scaled, len(fraction) or -max(trailing_zeros - rng.randint(0, 1), 0))
            upper_bound = 1 if magnitude < 1 else 100 if magnitude <= 100 else float("inf")
            magnitude = rounded if (0 if fraction else 1) < rounded < upper_bound else magnitude
        text = f"{sign}{magnitude:{',' if ',' in whole else ''}.{len(fraction)}f}{suffix}"
        if is_separate_word and text.isdecimal() and magnitude <= 20 and rng.random() < 0.15:
            text = spell_number(int(magnitude))
    elif 1 < readings[0] < 100 and mention.text.lower().replace("-", " ") == spell_number(int(readings[0])):
        text = spell_number(rng.randint(2, min(2 * int(readings[0]) + 4, 99)))
    else:
        return mention
    number = list_readings(text)[readings.index(Decimal(str(mention.value)))]
    if isinstance(mention.value, int) and number != number.to_integral_value():
        return mention
    return mention._replace(text=text, value=convert_number(number))


def _vary_wording(utterance: Utterance, tool: Tool, rng: Random) -> Utterance:
    segments = list(utterance.segments)
    first = segments[0]
    if isinstance(first, str) and rng.random() < 0.35:
        if prefix := _POLITE_PREFIX.match(first):
            segments[0] = first[prefix.end() :][:1].upper() + first[prefix.end() + 1 :]
            if not first.lower().startswith(("please", "i ")):
                segments = _replace_terminator(segments, ".")
        elif first.partition(" ")[0].lower() in _IMPERATIVE_VERBS:
            frame = rng.choice(_QUESTION_FRAMES + _STATEMENT_FRAMES)
            segments[0] = frame + _lower_initial(first)
            segments = _replace_terminator(segments, "?" if frame in _QUESTION_FRAMES else ".")
        elif rng.random() < 0.4:
            greeting = rng.choice(_GREETINGS)
            segments[0] = greeting + (_lower_initial(first) if greeting.endswith(", ") else first)
    if rng.random() < 0.2:
        segments = _replace_terminator(segments, "")
    elif rng.random() < 0.06 and utterance.text.endswith((".", "?")):
        segments.append(rng.choice(_CLOSINGS))
    if rng.random() < 0.15:
        segments = [_lower_segment(segment, tool) for segment in segments]
    return Utterance(tuple(segment for segment in segments if segment), utterance.tool_names)


def _lower_initial(text: str) -> str:
    return text if text.startswith(("I ", "I'")) or text[1:2].isupper() else text[:1].lower() + text[1:]


def _lower_segment(segment: str | Mention, tool: Tool) -> str | Mention:
    if isinstance(segment, str):
        return segment.lower()
    types = {resolve_path(tool, target.path).type for target in segment.targets}
    text = segment.text.lower()
    if "string" not in types:
        return segment._replace(text=text)
    return segment._replace(text=text, value=text) if len(types) == 1 else segment


def _replace_terminator(segments: list[str | Mention], terminator: str) -> list[str | Mention]:
    last = segments[-1]
    return [*segments[:-1], last.rstrip(".?!") + terminator] if isinstance(last, str) else [*segments, terminator]


def join_utterances(first: Utterance, second: Utterance, rng: Random) -> Utterance:
    """A request with the calls of `first` and then those of `second`."""
    head, tail = list(first.segments), list(second.segments)
    if rng.random() < 0.35:
        head, connective = _replace_terminator(head, ""), rng.choice([" and ", ", and also ", ", then ", "; "])
    else:
        head = head if first.text.endswith((".", "?", "!")) else [*head, "."]
        connective = rng.choice(_CONNECTIVES)
    if isinstance(tail[0], str) and connective != " ":
        tail[0] = _lower_initial(tail[0])
    offset = len(first.tool_names)
    for index, segment in enumerate(tail):
        if isinstance(segment, Mention):
            targets = tuple(target._replace(call_index=target.call_index + offset) for target in segment.targets)
            tail[index] = segment._replace(targets=targets)
    return Utterance((*head, connective, *tail), first.tool_names + second.tool_names)
