"""The signals from which an answer's confidence is estimated."""

from typing import NamedTuple


class Penalties(NamedTuple):
    """Signs that an answer is wrong, none of them negative. The same record holds their weights."""

    literals: float = 0.0  # the coverage penalty, for omitted, altered and invented literals
    ignored_words: float = 0.0  # for words whose usual code is missing from the answer, such as a negation
    unknown_words: float = 0.0  # for words that the training requests lack and the answer does not copy


class Evidence(NamedTuple):
    probability: float  # the model's own, before calibration
    penalties: Penalties
    scope_probability: float  # that the request is in scope
    max_confidence: float = 1.0
