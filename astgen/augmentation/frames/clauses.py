"""The wording that surrounds a step: the mention of its input, its filter, and the order of clauses."""

import re
from typing import NamedTuple

from astgen.augmentation.frames.conditions import Condition, join_conditions, sample_condition, sample_predicate_count
from astgen.augmentation.frames.slots import sample_column
from astgen.augmentation.frames.state import RequestState
from astgen.augmentation.frames.templates import UnsatisfiableError, sample_item
from astgen.augmentation.idiom_noise import add_wording_noise

QUESTION = re.compile(r"(?:what|which|how|is|are|does|do|who|when|where)\b")
_INPUT_SLOT = re.compile(r"\$(rows|df|in|subjects)\b")
_HINTS = ("in pandas", "using pandas", "with pandas", "pandas")
_PREPOSITION = re.compile(r"(?:in|from|for|on|at|during|before|after|since|by) ")
_QUOTED_OR_EXTRA_SPACE = re.compile(r"""((?<!\w)'[^']*'|"[^"]*")| +(?=[ ,;:]|\. |$)""")
_EXTRA_ARTICLE = re.compile(r"\b(the|a|an|each|every|per|its|their|whose|which|no|many|much) the ")


class RowFilter(NamedTuple):
    """A mask and its wording.

    Attributes:
        code: The mask.
        suffix: The words after the noun for rows: "older than 30".
        verb_phrase: The same as the predicate of a sentence: "are older than 30".
        prefix: The word before the noun for rows: "female".
    """

    code: str
    suffix: str
    verb_phrase: str
    prefix: str = ""


def sample_row_filter(state: RequestState, prefers_verb: bool = False) -> RowFilter:
    """Samples a filter. If `prefers_verb` is true, forms that have a verb phrase are more probable."""
    rng = state.rng
    predicate_count = sample_predicate_count(state)
    can_imply = state.has_context and not state.is_formal and state.table.row_noun
    if not can_imply or rng.random() > 0.14:
        return _sample_filter_suffix(state, predicate_count, prefers_verb)[1]
    column = sample_column(state, "cat", [])
    value = sample_item(rng, column.spec.values)
    if len(value) < 3 or value.lower() == "yes":
        raise UnsatisfiableError(f"the value {value!r} does not identify its column")
    modifier = Condition(f"{state.frame}[{state.bind_column(column).code}] == {value!r}", value)
    if predicate_count == 1:
        return RowFilter(modifier.code, "", "", value)
    state.columns.remove(column)
    condition, row_filter = _sample_filter_suffix(state, predicate_count - 1, prefers_verb)
    return row_filter._replace(code=join_conditions("&", [modifier, condition], "").code, prefix=value)


def _sample_filter_suffix(state: RequestState, predicate_count: int, prefers_verb: bool) -> tuple[Condition, RowFilter]:
    rng = state.rng
    if state.has_context and not state.is_formal and state.table.row_noun and rng.random() < 0.4:
        condition = sample_condition(state, predicate_count, "implied")
        phrases = [operand.text for operand in condition.operands or [condition]]
        conjunction = " or " if condition.operator == "|" else " and "
        verb_phrase = conjunction.join(_conjugate_phrase(state, phrase) for phrase in phrases)
        suffix = (" " if condition.operator == "&" and rng.random() < 0.4 else conjunction).join(phrases)
        if rng.random() < 0.25:
            suffix = f"{state.expand_phrase('that|that|who|which')} {verb_phrase}"
        return condition, RowFilter(condition.code, suffix, verb_phrase)
    if rng.random() < (0.65 if prefers_verb else 0.15 if state.is_formal else 0.35):
        condition = sample_condition(state, predicate_count, "attribute")
        suffix = f"{state.expand_phrase('<attribute_link>')} {condition.text}"
        return condition, RowFilter(condition.code, suffix, f"{state.expand_phrase('<have>')} {condition.text}")
    condition = sample_condition(state, predicate_count)
    suffix = f"{state.expand_phrase('<clause_link>')} {condition.text}"
    if condition.operator in ("&", "|") and all(operand.text for operand in condition.operands) and rng.random() < 0.05:
        link = state.expand_phrase("<condition_list_and>" if condition.operator == "&" else "<condition_list_or>")
        suffix = f"{link} {sample_item(rng, (', ', '; ')).join(operand.text for operand in condition.operands)}"
    return condition, RowFilter(condition.code, suffix, f"{state.expand_phrase('|are there')} {suffix}")


def _conjugate_phrase(state: RequestState, phrase: str) -> str:
    """Returns the modifier `phrase` ("with no email") as a verb phrase ("have no email")."""
    first_word, _, remainder = phrase.partition(" ")
    if first_word in ("that", "who"):
        return remainder
    if first_word in ("with", "without"):
        return f"{'have' if first_word == 'with' else 'do not have'} {remainder}"
    is_past = first_word.endswith("ed") or first_word in ("born", "built", "made", "written")
    return f"{'were' if is_past and state.rng.random() < 0.7 else 'are'} {phrase}"


def add_verb(state: RequestState, text: str, is_whole_request: bool) -> str:
    """Turns `text` into a request, if it is a noun phrase, which starts with "the"."""
    if not text.startswith("the "):
        return text
    draw = state.rng.random()
    if is_whole_request and draw < (0.1 if state.is_formal else 0.35):
        return text.removeprefix("the ")
    if is_whole_request and draw > (0.93 if state.is_formal else 0.8):
        is_plural = re.match(r"the (?:\S+ )?(?:\$rows|\d+|\w+s)\b", text)
        return f"{state.expand_phrase('what are' if is_plural else '<what_is>')} {text}"
    is_selection = re.match(r"the (?:\S+ ){0,2}(?:\$rows|rows?|columns?)\b", text)
    verb = state.expand_phrase("<show>" if is_selection else "<get>")
    return f"{verb} {text.removeprefix('the ') if state.rng.random() < 0.3 else text}"


def format_first_input(state: RequestState, text: str, row_filter: RowFilter | None) -> str:
    """Replaces the input slots of `text`, the first clause, with mentions of the frame and of `row_filter`."""
    rng = state.rng
    frame = format_frame(state, state.frame) if state.is_frame_named else ""
    if not frame and rng.random() < (0.07 if state.is_brief else 0.15):
        frame = state.expand_phrase("<unnamed_frame>")
    opening = ""
    if frame and rng.random() < 0.14:
        opening, frame = state.expand_phrase("<frame_opening>").replace("$df", frame), ""
    if not _INPUT_SLOT.search(text):
        text += " $in"
    match = _INPUT_SLOT.search(text)
    assert match is not None
    slot, head, tail = match[1], text[: match.start()], text[match.end() :]
    location = f"{state.expand_phrase('<in>')} {frame}" if frame else ""
    if row_filter is None:
        mentions = {"rows": f"{state.format_row_noun()} {location}", "in": location}
        mention = mentions[slot] if slot in mentions else frame or state.expand_phrase("<frame_object>")
        return format_later_input(state, f"{opening} {head}{mention}{tail}")

    rows, suffix = f"{row_filter.prefix} {state.format_row_noun()}", row_filter.suffix
    if slot == "subjects":
        if not suffix and (rng.random() < 0.6 or "how many" not in head):
            return f"{opening} {head}{state.format_row_noun()} {location} are {row_filter.prefix}{tail}"
        return f"{opening} {head}{rows} {location} {row_filter.verb_phrase or 'are there'}{tail}"
    if slot == "in":
        if not opening and rng.random() < 0.12:
            opening = f"{state.expand_phrase('<filter_opening>')} {rows} {location} {suffix},"
            return format_later_input(state, f"{opening} {head}{tail}")
        if not suffix and rng.random() < 0.4:  # "total sales for Toys"
            return format_later_input(state, f"{opening} {head}{location}{tail} for {row_filter.prefix}")
        needs_noun = row_filter.prefix or not (suffix.startswith(("where", "when", "if")) or _PREPOSITION.match(suffix))
        rows = f"{state.expand_phrase('<among>')} {rows}" if needs_noun or rng.random() < 0.3 else ""
        if tail.strip():
            return format_later_input(state, f"{opening} {head}{location}{tail} {rows} {suffix}")
    is_location_last = location and rng.random() < 0.2 and not tail.strip()
    mention = f"{rows} {suffix} {location}" if is_location_last else f"{rows} {location} {suffix}"
    return format_later_input(state, f"{opening} {head}{mention}{tail}")


def format_later_filter(state: RequestState, text: str, row_filter: RowFilter) -> str:
    """Replaces the input slot of `text`, which is not the first clause, with the rows that `row_filter` selects."""
    rows = f"{row_filter.prefix} {'ones' if state.rng.random() < 0.2 else state.format_row_noun()}"
    return _INPUT_SLOT.sub(lambda _: f"{rows} {row_filter.suffix}", text, count=1)


def format_later_input(state: RequestState, text: str) -> str:
    """Replaces the input slots of `text` with references to the previous step's result."""

    def format_reference(match: re.Match[str]) -> str:
        if match[1] == "rows":
            return state.format_row_noun()
        return state.expand_phrase("<previous_result>" if match[1] == "df" else "|||||||||in the result")

    return _INPUT_SLOT.sub(format_reference, text)


def format_frame(state: RequestState, name: str) -> str:
    """Returns a mention of the frame `name`."""
    template = "<frame_mention>" if state.rng.random() < (0.65 if state.is_formal else 0.25) else "$name"
    return state.expand_phrase(template).replace("$name", state.quote_name(name))


def join_clauses(state: RequestState, clauses: list[str]) -> str:
    """Joins `clauses` in order, and removes the spaces and articles that empty or decorated slots leave."""
    text, *remaining = clauses
    for index, clause in enumerate(remaining, 1):
        if clause.startswith(("~", ",")):
            text += f" {clause.removeprefix('~')}"
        else:
            text += state.expand_phrase("<then>" if index == len(remaining) else "<then>|, ") + clause
    text = _QUOTED_OR_EXTRA_SPACE.sub(lambda match: match[1] or "", text).strip()
    text = _EXTRA_ARTICLE.sub(r"\1 ", text).replace("only only", "only")
    return re.sub(r"\bnot (who|that) ", r"\1 do not ", text)


def vary_wording(state: RequestState, text: str, code: str) -> str:
    """Returns `text` with random synonyms, typos, case and punctuation. The words of `code` keep their spelling."""
    rng = state.rng
    protected_words = {"index", "indices", *re.findall(r"\w+", code)}
    if rng.random() < (0.25 if state.is_brief else 0.5):
        protected_words.update(word for column in state.used_columns for word in column.words.split())
        return add_wording_noise(text, rng, _HINTS, protected_words)
    first_word = text.partition(" ")[0]
    if rng.random() < (0.7 if state.is_formal else 0.3) and first_word.isalpha() and first_word not in protected_words:
        return text[0].upper() + text[1:]
    return text
