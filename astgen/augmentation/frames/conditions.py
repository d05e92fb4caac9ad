"""Row conditions: predicates on columns, joined by and, or and not."""

import re
from functools import cache
from typing import NamedTuple

from astgen.augmentation.frames.rules import Rule, Step, instantiate_rule, read_rules
from astgen.augmentation.frames.schemas import Column
from astgen.augmentation.frames.slots import COLUMN_KINDS, sample_column
from astgen.augmentation.frames.state import RequestState, Slot, Value
from astgen.augmentation.frames.templates import UnsatisfiableError, sample_item

_BINARY_OPERATOR = re.compile(r" (?:[=!<>]=|[<>&|]) ")
_PREDICATE_ATTEMPTS = 12


class Condition(NamedTuple):
    """A boolean mask. `operator` is `&`, `|` or `~`, or empty for a predicate."""

    code: str
    text: str
    operator: str = ""
    operands: tuple[Condition, ...] = ()


def sample_condition(state: RequestState, predicate_count: int, mode: str = "") -> Condition:
    """Samples a condition of `predicate_count` predicates.

    Args:
        state: The request's state.
        predicate_count: The number of predicates.
        mode: The grammatical form: a clause ("age is above 30") if it is empty, `attribute` ("age above 30") or
            `implied` ("older than 30").
    """
    return _ConditionSampler(state, mode).sample_tree(predicate_count)


def sample_predicate_count(state: RequestState) -> int:
    """Samples the number of predicates in a condition."""
    if state.is_brief:
        return 1 if state.rng.random() < 0.85 else 2
    return sample_item(state.rng, (1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4) if state.is_formal else (1,) * 8 + (2,) * 5 + (3,))


def negate_condition(condition: Condition, text: str = "") -> Condition:
    """Returns the complement of `condition`, described by `text`."""
    return Condition(f"~{_format_operand(condition)}", text, "~", (condition,))


def _format_operand(condition: Condition) -> str:
    needs_parentheses = condition.operator != "~" and _BINARY_OPERATOR.search(condition.code)
    return f"({condition.code})" if needs_parentheses else condition.code


def join_conditions(operator: str, operands: list[Condition], text: str) -> Condition:
    """Returns `operands` joined by `operator`, described by `text`."""
    codes = [operand.code if operand.operator == operator else _format_operand(operand) for operand in operands]
    return Condition(f" {operator} ".join(codes), text, operator, tuple(operands))


@cache
def _list_implied_rules() -> list[Rule]:
    return [rule for rule in read_rules()["predicate"] if rule.implied]


@cache
def _list_rules_with_leading_subject(column_kind: str) -> list[Rule]:
    """Returns the predicates on a column of `column_kind` whose phrases all start with the subject."""
    return [
        rule
        for rule in read_rules()["predicate"]
        if column_kind in COLUMN_KINDS.get(rule.subject, ())
        and all(
            phrase.startswith("$subject <") and "|" not in re.sub(r"\(.*\)|\[.*\]|\|\$subject ", "", phrase)
            for phrase in rule.say
        )
    ]


class _ConditionSampler:
    def __init__(self, state: RequestState, mode: str) -> None:
        self._state, self._rng, self._mode = state, state.rng, mode
        self._excluded: list[Column] = []

    def sample_tree(self, predicate_count: int) -> Condition:
        state, draw = self._state, self._rng.random()
        if predicate_count == 1:
            return self._sample_predicate()
        if predicate_count == 2 and draw < 0.3 and self._mode != "implied":
            return self._sample_pair()
        if predicate_count == 2 and draw < 0.34 and not self._mode:
            operands = [self._sample_predicate(), self._sample_predicate()]
            first, second = (operand.text for operand in operands)
            if draw < 0.32:
                return negate_condition(join_conditions("|", operands, ""), f"neither {first} nor {second}")
            text = f"{first} {state.expand_phrase('<and_not>')} {second}"
            return join_conditions("&", [operands[0], negate_condition(operands[1])], text)
        operator = "&" if self._rng.random() < 0.68 else "|"
        if predicate_count == 2 or draw < 0.35 or self._mode == "implied":
            return self._join_operands(operator, [self._sample_predicate() for _ in range(predicate_count)])
        sizes = [2, 2] if predicate_count == 4 and draw < 0.8 else [2] + [1] * (predicate_count - 2)
        self._rng.shuffle(sizes)
        return self._join_operands(operator, [self._sample_operand(size, operator) for size in sizes])

    def _sample_operand(self, predicate_count: int, outer_operator: str) -> Condition:
        if predicate_count == 1:
            return self._sample_predicate()
        if self._rng.random() < 0.45:
            return self._sample_pair()
        operator = "|" if outer_operator == "&" else "&"
        operands = [self._sample_predicate(), self._sample_predicate()]
        text = f" {'or' if operator == '|' else 'and'} ".join(operand.text for operand in operands)
        # Without parentheses, "and" binds more tightly than "or", and "either" opens a disjunction.
        if self._rng.random() < 0.45:
            text = f"({text})"
        elif operator == "|":
            text = f"either {text}"
        return join_conditions(operator, operands, text)

    def _join_operands(self, operator: str, operands: list[Condition]) -> Condition:
        conjunction = self._state.expand_phrase("<and>" if operator == "&" else "<or>")
        *leading, last = (operand.text for operand in operands)
        is_flat = not any(operand.operator for operand in operands)
        separator = (
            ", " if is_flat and conjunction in ("and", "or") and self._rng.random() < 0.5 else f" {conjunction} "
        )
        comma = "," if not is_flat and self._rng.random() < (0.8 if leading[-1].startswith("either") else 0.3) else ""
        text = f"{separator.join(leading)}{comma} {conjunction} {last}"
        if operator == "|" and is_flat and self._rng.random() < 0.15:
            text = f"either {text}"
        return join_conditions(operator, operands, text)

    def _sample_predicate(self) -> Condition:
        step = self._instantiate_predicate("predicate")
        return Condition(step.code, step.text)

    def _sample_pair(self) -> Condition:
        """Samples two predicates that share a subject or a value."""
        if self._rng.random() < 0.8:
            step = self._instantiate_predicate("predicate_pair")
            return Condition(step.code, step.text)
        # The second predicate omits its subject: "name starts with A and is not null".
        column = sample_column(self._state, sample_item(self._rng, ("num", "str")), self._excluded)
        slot = self._state.bind_column(column)
        rules = _list_rules_with_leading_subject(column.spec.kind)
        first_rule, second_rule = self._rng.sample(rules, 2)
        if first_rule is second_rule:
            raise UnsatisfiableError(f"the rule {first_rule.code!r} was sampled twice")
        values: dict[str, list[Value]] = {}
        first, second = (
            instantiate_rule(
                self._state, rule, {"subject": subject}, mode=self._mode, excluded=self._excluded, values=values
            )
            for rule, subject in ((first_rule, slot), (second_rule, slot._replace(text=" ")))
        )
        is_disjunction = any(re.search(r" == |isna|isin", step.code) for step in (first, second))
        operator, conjunction = ("|", "or") if is_disjunction else ("&", "and")
        operands = [Condition(step.code, step.text) for step in (first, second)]
        return join_conditions(operator, operands, f"{first.text} {conjunction} {second.text}")

    def _instantiate_predicate(self, group: str) -> Step:
        for _ in range(_PREDICATE_ATTEMPTS):
            rule = sample_item(self._rng, _list_implied_rules() if self._mode == "implied" else read_rules()[group])
            if self._state.is_brief and self._rng.random() * 2 > rule.weight and self._mode != "implied":
                continue
            excluded = list(self._excluded)
            try:
                slots: dict[str, Slot] = {}
                if rule.subject:
                    slots["subject"] = self._state.bind_column(sample_column(self._state, rule.subject, excluded))
                step = instantiate_rule(self._state, rule, slots, mode=self._mode, excluded=excluded)
            except UnsatisfiableError:
                continue
            self._excluded = excluded
            return step
        raise UnsatisfiableError(f"no rule of the group {group!r} applies")
