"""Composition of steps into a request, its code and its context."""

import re
from random import Random

from astgen.augmentation.frames.clauses import (
    QUESTION,
    RowFilter,
    add_verb,
    format_first_input,
    format_frame,
    format_later_filter,
    format_later_input,
    join_clauses,
    sample_row_filter,
    vary_wording,
)
from astgen.augmentation.frames.conditions import sample_condition, sample_predicate_count
from astgen.augmentation.frames.contexts import add_second_frame, build_context
from astgen.augmentation.frames.rules import Rule, Step, instantiate_rule, read_rules, sample_rule
from astgen.augmentation.frames.slots import bind_new_column
from astgen.augmentation.frames.state import RequestState, Slot
from astgen.augmentation.frames.templates import UnsatisfiableError, sample_item
from astgen.augmentation.idioms import IdiomPair
from astgen.context.records import ContextualRequest

# The group of a request's first step, repeated by weight.
_FIRST_GROUPS = (
    *["filter"] * 26,
    *["query"] * 26,
    *["grouping"] * 15,
    *["transform"] * 19,
    *["derived"] * 13,
    *["statement"] * 6,
    *["combination"] * 4,
    *["inspection"] * 7,
)
_FRAME_GROUPS = ("query", "query", "grouping", "grouping", "transform", "projection", "projection", "projection")
_FILTER_CODES = ("$INPUT[$MASK]", "$INPUT[~($MASK)]")
_FRAME_TYPES = ("frame", "rows", "table")
_MAX_STEP_COUNT = 4
_STEP_ATTEMPTS = 8
# Without a context, a request needs one of these words. Otherwise its names are variables, not columns.
_FRAME_EVIDENCE = re.compile(r"df|frame|pandas|dataset|\b(?:columns?|col|rows?|groupby|pivot)\b", re.IGNORECASE)
_COLUMN_ACCESS = re.compile(r"\$INPUT\[(\[[^\]]*\]|'[^']*'|\w+)\]")


def generate_frame_pairs(count: int, seed: int) -> list[IdiomPair]:
    """Generates pandas requests with their code. The result depends only on the arguments.

    Args:
        count: The number of pairs.
        seed: The random seed.

    Returns:
        The pairs. About six in seven requests are a `ContextualRequest`, and the others a `str`.
    """
    rng = Random(seed)
    pairs = []
    for index in range(count):
        state, text, code = sample_request(rng)
        request = ContextualRequest(text, build_context(state, text, code)) if state.has_context else text
        pairs.append(IdiomPair(request, code, f"frames:{seed}:{index}"))
    return pairs


def sample_request(rng: Random) -> tuple[RequestState, str, str]:
    """Returns the state, the text and the code of a random request."""
    group = sample_item(rng, _FIRST_GROUPS)
    while True:
        state = RequestState(rng)
        try:
            text, code = _PipelineBuilder(state).build_request(group)
        except UnsatisfiableError:
            continue
        if state.has_context or _FRAME_EVIDENCE.search(text):
            return state, text, code


def _replace_variable(code: str, name: str, new_name: str) -> str:
    """Returns `code` with the variable `name` renamed. String literals and attributes are unchanged."""
    pattern = rf"""('[^']*'|"[^"]*")|(?<![\w.]){name}(?![\w=])"""
    return re.sub(pattern, lambda match: match[1] or new_name, code)


class _PipelineBuilder:
    """Appends steps to an expression, whose type selects the rules that can follow."""

    def __init__(self, state: RequestState) -> None:
        self._state, self._rng = state, state.rng
        self._statements: list[str] = []
        self._clauses: list[str] = []
        self._expression, self._type = state.frame, "frame"
        self._mask = ""  # not empty while the expression is exactly the frame indexed by this mask
        self._step_count = sample_item(
            self._rng, (1, 1, 1, 1, 2, 2, 3) if state.is_formal else (1,) * 7 + (2, 2, 2, 2, 3)
        )
        if self._step_count == 3 and self._rng.random() < 0.3:
            self._step_count = _MAX_STEP_COUNT
        self._is_assigned = self._rng.random() < (0.45 if state.is_formal and not state.uses_variables else 0.1)
        if state.is_brief:
            self._step_count, self._is_assigned = 1, False

    def build_request(self, group: str) -> tuple[str, str]:
        step = self._append_step(group)
        for _ in range(self._step_count - 1):
            if (
                step.rule.final
                or (step.rule.keeps and self._rng.random() < 0.6)
                or len(self._clauses) >= self._step_count
            ):
                break
            if self._type == "frame" and step.rule.inplace and not self._mask and self._rng.random() < 0.12:
                step = self._append_column_update()
            elif self._statements and self._expression == self._state.frame and self._rng.random() < 0.35:
                step = self._append_step(sample_item(self._rng, ("derived", "derived", "statement")))
            elif self._type == "frame":
                is_filter = self._rng.random() < (0.3 if self._statements else 0.22) and not self._mask
                step = self._append_step("filter" if is_filter else sample_item(self._rng, _FRAME_GROUPS))
            elif f"after_{self._type}" in read_rules() and (self._type != "scalar" or self._rng.random() < 0.3):
                step = self._append_step(f"after_{self._type}")
        if self._expression != self._state.frame:
            self._append_output(step)
        elif self._is_assigned:
            self._append_frame_output()
        code = "\n".join(self._statements)
        return vary_wording(self._state, join_clauses(self._state, self._clauses), code), code

    def _append_column_update(self) -> Step:
        """Assigns the expression to the frame, so that a step that writes a column can follow."""
        self._statements.append(f"{self._state.frame} = {self._expression}")
        self._expression = self._state.frame
        return self._append_step("derived")

    def _append_step(self, group: str) -> Step:
        state = self._state
        rule = self._sample_applicable_rule(group)
        row_filter = None
        is_first = not self._clauses
        filter_probability = {"query": 0.3, "grouping": 0.13, "transform": 0.04}.get(group, 0)
        if "$MASK" in rule.code:
            row_filter = sample_row_filter(state, prefers_verb=any("$subjects" in phrase for phrase in rule.say))
        elif is_first and "$INPUT" in rule.code and self._rng.random() < filter_probability and not rule.inplace:
            row_filter = sample_row_filter(state)
            self._expression, self._mask = f"{state.frame}[{row_filter.code}]", row_filter.code
        step = instantiate_rule(state, rule, self._bind_external_slots(rule))
        code, text = self._apply_code(step, row_filter), step.text
        if group == "derived":
            code, text = self._assign_column(step, code)
        is_sole_value = is_first and self._step_count == 1 and text.startswith("the ") and rule.gives != "none"
        if is_sole_value and self._is_assigned and self._rng.random() < 0.25:
            template = "<leading_frame_target>" if rule.gives == "frame" else "<leading_target>"
            text = f"{state.expand_phrase(template)} {text}"
        text = add_verb(state, text, self._step_count == 1 and not self._is_assigned)
        if QUESTION.match(text) and (self._step_count > 1 or self._is_assigned):
            raise UnsatisfiableError(f"the question {text!r} cannot be one of several clauses")
        if not is_first and row_filter:
            text = format_later_filter(state, text, row_filter)
        self._clauses.append(
            format_first_input(state, text, row_filter) if is_first else format_later_input(state, text)
        )

        is_plain_filter = rule.code == "$INPUT[$MASK]" and self._expression == state.frame
        self._mask = row_filter.code if row_filter and is_plain_filter else ""
        if group == "statement" or (group == "derived" and "] = " in code):
            self._statements.append(code)
        else:
            self._expression, self._type = code, rule.gives
        if ".merge(" in rule.code and "shared" in rule.slot_names:
            state.columns += state.other_frames[step.slots["other"].code][1:]
        if rule.keeps:
            state.columns = list(step.slots[rule.keeps].columns)
        if rule.removes:
            state.columns = [column for column in state.columns if column not in step.slots[rule.removes].columns]
        return step

    def _sample_applicable_rule(self, group: str) -> Rule:
        for _ in range(_STEP_ATTEMPTS):
            rule = sample_rule(self._state, group)
            if self._expression == self._state.frame or rule.code in _FILTER_CODES:
                return rule
            reads_frame = "$FRAME" in rule.code or "@" in rule.code or rule.code.count("$INPUT") > 1
            has_condition = "$MASK" in rule.code or "cond" in rule.slot_names
            if "$INPUT" in rule.code and not has_condition and (not reads_frame or self._mask):
                return rule
        raise UnsatisfiableError(f"no rule of the group {group!r} applies to {self._expression!r}")

    def _bind_external_slots(self, rule: Rule) -> dict[str, Slot]:
        state, slots = self._state, {}
        if "cond" in rule.slot_names:
            condition = sample_condition(state, min(sample_predicate_count(state), 3))
            slots["cond"] = Slot(condition.code, condition.text)
        if "other" in rule.slot_names:
            slots |= add_second_frame(state, rule.slot_names)
            slots["other"] = slots["other"]._replace(text=format_frame(state, slots["other"].code))
        return slots

    def _apply_code(self, step: Step, row_filter: RowFilter | None) -> str:
        """Returns the code of `step` applied to the current expression."""
        frame, code = self._state.frame, step.code
        if row_filter and "$MASK" in code:
            if self._expression != frame:
                mask = code.removeprefix("$INPUT[").removesuffix("]").replace("$MASK", row_filter.code)
                mask = _replace_variable(mask, frame, "x")
                return f"{self._expression}.loc[lambda x: {mask}]"
            code = code.replace("$MASK", row_filter.code)
        if self._mask:
            code = _COLUMN_ACCESS.sub(lambda match: f"{frame}.loc[{self._mask}, {match[1]}]", code)
        is_operand = self._type != "frame" and re.search(r" [-+*/] \S+$", self._expression)
        return code.replace("$INPUT", f"({self._expression})" if is_operand else self._expression)

    def _assign_column(self, step: Step, code: str) -> tuple[str, str]:
        """Stores the series `code` in a new column, in the column that it updates, or nowhere."""
        state, is_noun = self._state, step.text.startswith("the ")
        draw = self._rng.random()
        is_updating = step.rule.updates and not is_noun
        if not is_updating and not self._statements and draw < 0.3:
            self._step_count = 1
            return code, step.text
        if is_updating and (draw < 0.9 or self._statements):
            slot = step.slots[step.rule.updates]
            state.preferred_column = slot.columns[0]
            suffix = f" {state.expand_phrase('<update>')}" if self._rng.random() < 0.08 else ""
            return f"{state.frame}[{slot.code}] = {code}", step.text + suffix
        new_column = bind_new_column(state)
        template = state.expand_phrase("<new_column_noun>" if is_noun else "<new_column_verb>")
        text = step.text.replace("$in", "") if "$in" in template or "$df" in template else step.text
        if is_noun and self._rng.random() < 0.35:
            text = text.removeprefix("the ")
        if step.rule.gives == "numbers":
            state.columns.append(new_column.columns[0])
            state.preferred_column = new_column.columns[0]
        text = template.replace("$new", new_column.text).replace("$value", text)
        return f"{state.frame}[{new_column.code}] = {code}", text

    def _append_frame_output(self) -> None:
        """Names the destination of statements that write to the frame: the frame itself, or a copy of it."""
        state = self._state
        if state.is_frame_named and self._rng.random() < 0.4:
            clause = state.expand_phrase("<assign>|<assign_to_source>")
            self._clauses.append(clause.replace("$name", state.quote_name(state.frame)))
        elif self._rng.random() < 0.7:
            name = state.sample_name("<frame_result_name>")
            statements = [_replace_variable(statement, state.frame, name) for statement in self._statements]
            self._statements = [f"{name} = {state.frame}.copy()", *statements]
            clause = state.expand_phrase("<assign>|<assign>|<assign_frame>")
            self._clauses.append(clause.replace("$name", state.quote_name(name)))

    def _append_output(self, last_step: Step) -> None:
        """Appends the statement that shows the expression, assigns it, or applies it in place."""
        state, code = self._state, self._expression
        is_single_step = len(self._clauses) == 1 and not QUESTION.match(self._clauses[0])
        if "$target" in self._clauses[0]:
            name = state.sample_name("<frame_result_name>" if self._type in _FRAME_TYPES else "<result_name>")
            self._clauses[0] = self._clauses[0].replace("$target", state.quote_name(name))
            code = f"{name} = {code}"
        elif is_single_step and last_step.rule.inplace and self._rng.random() < 0.12:
            code = f"{state.frame} = {code}"  # pandas deprecates the `inplace` parameter
            self._clauses.append(state.expand_phrase("<in_place>"))
        elif self._is_assigned and self._type != "none":
            if self._type in _FRAME_TYPES and self._rng.random() < 0.27:
                name = state.frame
                template = (
                    "<assign>|<assign>|<assign_back>|<assign_to_source>" if state.is_frame_named else "<assign_back>"
                )
            else:
                name = state.sample_name("<frame_result_name>" if self._type in _FRAME_TYPES else "<result_name>")
                template = "<assign>"
            clause = state.expand_phrase(template).replace("$name", state.quote_name(name))
            if self._type in _FRAME_TYPES and self._rng.random() < 0.2 and name != state.frame:
                clause = state.expand_phrase("<assign_frame>").replace("$name", state.quote_name(name))
            self._clauses.append(clause)
            code = f"{name} = {code}"
        elif self._type != "none" and any(re.search(r"\bprint ", clause) for clause in self._clauses):
            code = f"print({code})"
        self._statements.append(code)
