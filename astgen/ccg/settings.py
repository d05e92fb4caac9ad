"""The settings of a CCG training run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from astgen.ccg.rules import validate_rule_groups
from astgen.errors import AstgenError
from astgen.settings import (
    Boolean,
    Fraction,
    Names,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    Rewrites,
    reject_unknown_settings,
    validate_settings,
)


@dataclass(frozen=True)
class CcgSettings:
    epochs: PositiveInt = 4
    update: Literal["perceptron", "likelihood"] = "likelihood"
    learning_rate: NonNegativeFloat = 0.3
    context_rate: NonNegativeFloat = 0.3  # the learning rate of context features, as a multiple of `learning_rate`
    margin: NonNegativeFloat = 1.0  # by which the correct form should outscore the others
    window: NonNegativeInt = 3  # words on each side that context features read
    entry_words: PositiveInt = 3  # the longest phrase that GENLEX proposes
    new_entry_cost: NonNegativeFloat = 1.0
    beam: PositiveInt = 8  # items per category in a chart cell
    beam_margin: NonNegativeFloat = 8.0
    second_pass: Boolean = True
    skip_cost: NonNegativeFloat = 4.0
    without: Names = ()  # disabled rules
    lexicons: Names = ()  # paths of seed lexicons
    hold_out: Fraction = 0.2  # the fraction of pairs that calibrates the confidence if there is no validation set
    decline_below: Fraction = 0.0  # the confidence threshold
    rewrites: Rewrites = ()

    def __post_init__(self) -> None:
        try:
            validate_rule_groups(self.without)
        except AstgenError as error:
            raise AstgenError(f"without={list(self.without)}: {error}") from None

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> CcgSettings:
        """Raises TrainingError for an unknown name or an invalid value."""
        reject_unknown_settings(values, [field.name for field in fields(cls)])
        return validate_settings(cls, values)
