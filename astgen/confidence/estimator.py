"""Estimates an answer's confidence, and finds the reasons to decline its request."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, sumprod
from typing import Any, NamedTuple, Self

from astgen.confidence.calibration import Calibration, compute_sigmoid
from astgen.confidence.evidence import Evidence, Penalties
from astgen.confidence.scope import PROHIBITION, Scope, find_linked_words, list_words
from astgen.encoding.coverage import Coverage
from astgen.encoding.spans import Tokenized

DEFAULT_WEIGHTS = Penalties(literals=0.25, ignored_words=0.2, unknown_words=0.2)

_SYMBOL = re.compile(r"\w+|[!<>=]=|[^\w\s'\"(),]")
_MAX_PENALTY = 10.0  # of each kind, so that a long request is not dominated by one of them
_MAX_UNKNOWN_WORDS = 4
_CERTAIN_LOG_ODDS = 5.0  # of being in scope; above this, masking copied words would change little
_MAX_ALTERED_CONFIDENCE = 0.4  # for an answer that holds a wrong value in place of a literal
_SEVERE_PENALTY = 8.0  # of an omitted string, path or unusual number, which counts as a wrong value
_MAX_PROHIBITED_PROBABILITY = 0.01
_MAX_LISTED_WORDS = 4
_MAX_UNTYPICAL_WEIGHT = -1.0


def find_symbols(code: str) -> set[str]:
    """The names, numbers and operators of `code`, in lower case."""
    return set(_SYMBOL.findall(code.lower()))


class Expectation(NamedTuple):
    """What the training code contains when its request has a certain word."""

    surprise: float  # in nats, of code that has none of `symbols`
    symbols: Sequence[str]


class RequestAssessment(NamedTuple):
    words: list[str]
    scope: Scope | None  # the one that fits best
    scope_probability: float
    objection: str | None
    linked_words: set[str]  # for the best answer


class AnswerAssessment(NamedTuple):
    evidence: Evidence
    doubts: tuple[str, ...]


@dataclass(frozen=True)
class ConfidenceEstimator:
    """The statistics of a model's training pairs, and what was fitted to its validation pairs.

    Attributes:
        scopes: A request is in scope if any of these admits it, or if there is none. Fine-tuning adds one.
        expectations: By the word of a request.
        accepts_prohibitions: Whether the training requests include some that say what not to do.
        weights: What one unit of each penalty subtracts from an answer's log-odds.
        min_confidence: The default threshold for declining.
    """

    scopes: Sequence[Scope] = ()
    expectations: Mapping[str, Expectation] = field(default_factory=dict)
    accepts_prohibitions: bool = True
    weights: Penalties = DEFAULT_WEIGHTS
    min_confidence: float = 0.0

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(
            [Scope(**fields) for fields in config["scopes"]],
            {word: Expectation(*fields) for word, fields in config["expectations"].items()},
            config["accepts_prohibitions"],
            Penalties(**config["weights"]),
            config["min_confidence"],
        )

    def to_config(self) -> dict[str, Any]:
        return {**vars(self), "scopes": list(map(vars, self.scopes)), "weights": self.weights._asdict()}

    def assess_request(self, request: Tokenized, best_code: str) -> RequestAssessment:
        words, best_scope, log_odds = list_words(request), None, inf
        linked_words = find_linked_words(request, best_code)
        for scope in self.scopes:
            scope_log_odds = scope.compute_log_odds(words)
            if scope_log_odds < _CERTAIN_LOG_ODDS:
                masked_words = scope.mask_copied_words(words, find_symbols(best_code) | linked_words)
                scope_log_odds = scope.compute_log_odds(masked_words)
            if best_scope is None or scope_log_odds > log_odds:
                best_scope, log_odds = scope, scope_log_odds
        probability, objection = compute_sigmoid(log_odds), None
        if best_scope and log_odds < 0:
            objection = _describe_out_of_scope(best_scope, words)
        elif not self.accepts_prohibitions and PROHIBITION.match(request.text):
            probability = min(probability, _MAX_PROHIBITED_PROBABILITY)
            objection = "the request says what not to do, and the model was trained only on what to do"
        return RequestAssessment(words, best_scope, probability, objection, linked_words)

    def assess_answer(
        self, request: RequestAssessment, code: str, coverage: Coverage, probability: float
    ) -> AnswerAssessment:
        """`probability` is the model's own for `code`."""
        lower_code, symbols = code.lower(), None
        ignored_words, surprise, unknown_count = [], 0.0, 0
        for word in dict.fromkeys(request.words):
            if word in request.linked_words:
                continue
            if expectation := self.expectations.get(word):
                if len(word) > 2 and word in lower_code:
                    continue
                symbols = symbols or find_symbols(code)
                if symbols.isdisjoint(expectation.symbols):
                    ignored_words.append(word)
                    surprise += expectation.surprise
            elif request.scope and word not in request.scope.weights and word not in lower_code:
                unknown_count += 1
        penalties = Penalties(
            min(coverage.penalty, _MAX_PENALTY),
            min(surprise, _MAX_PENALTY),
            min(unknown_count, _MAX_UNKNOWN_WORDS),
        )
        doubts = []
        if coverage.omitted:
            doubts.append(f"it omits {_format_words(literal.value for literal in coverage.omitted)}")
        if coverage.altered:
            doubts.append(f"it alters {_format_words(literal.value for literal in coverage.altered)}")
        if any(map(str.isalpha, ignored_words)):
            doubts.append(f"it seems to ignore {_format_words(filter(str.isalpha, ignored_words))}")
        max_confidence = _MAX_ALTERED_CONFIDENCE if coverage.altered or coverage.penalty >= _SEVERE_PENALTY else 1.0
        evidence = Evidence(probability, penalties, request.scope_probability, max_confidence)
        return AnswerAssessment(evidence, tuple(doubts))

    def compute_confidence(self, evidence: Evidence, calibration: Calibration) -> float:
        """The probability that the request is in scope and the answer is correct."""
        in_scope_confidence = calibration(evidence.probability, -sumprod(self.weights, evidence.penalties))
        return min(evidence.scope_probability * in_scope_confidence, evidence.max_confidence)


def _describe_out_of_scope(scope: Scope, words: Iterable[str]) -> str:
    unusual_words = [
        word for word in dict.fromkeys(words) if word.isalnum() and scope.get_weight(word) < _MAX_UNTYPICAL_WEIGHT
    ]
    unusual_words.sort(key=scope.get_weight)
    detail = f" (untypical words: {_format_words(unusual_words)})" if unusual_words else ""
    return f"the request is out of scope: it is unlike the model's training requests{detail}"


def _format_words(words: Iterable[str]) -> str:
    return ", ".join(map(reprlib.repr, list(words)[:_MAX_LISTED_WORDS]))
