"""Default settings, chosen from the data and the budget."""

from collections import Counter
from collections.abc import Container
from contextlib import suppress
from typing import Any, NamedTuple

from astgen.context.records import ContextualRequest
from astgen.data.examples import ParsedExample
from astgen.encoding.spellings import CASES, SPELLINGS
from astgen.encoding.tokens import KINDS, PHRASE, Span, Tokenizer
from astgen.errors import RequestError
from astgen.training.job import Job

_DEFAULT_MINUTES = 5.0
_DEFAULT_GUIDED_MINUTES, _GUIDED_PAIRS_PER_MINUTE = 2.0, 1_000
_PAIRS_PER_MINUTE = 20_000  # enough to prepare them, and to see each about twice
_HIGH_PAIR_RATE = 15_000  # pairs per minute of budget
_SMALL_DATASET_SIZE = 3_000  # pairs; recombination augments a smaller dataset towards this size
_SAMPLE_SIZE = 500  # pairs
_MAX_PHRASE_WORDS = 8
_SPELLING_PRIORITY = ("lower", "Title", "digits", *CASES, "clock")


class _Value(NamedTuple):
    constructor: str
    text: str


def choose_default_minutes(job: Job, is_guided: bool = False) -> float:
    if is_guided:
        return max(_DEFAULT_GUIDED_MINUTES, len(job.train) / _GUIDED_PAIRS_PER_MINUTE)
    return max(_DEFAULT_MINUTES, len(job.train) / _PAIRS_PER_MINUTE)


def choose_default_settings(job: Job, minutes: float, is_fine_tuning: bool) -> dict[str, Any]:
    """The settings of a dataset spec override those chosen here, except in fine-tuning."""
    pair_count = len(job.train)
    has_contexts = any(isinstance(row.text, ContextualRequest) for row in job.train)
    context_settings = {"use_context": True} if has_contexts else {}
    if is_fine_tuning:
        # A short run at a low learning rate limits catastrophic forgetting.
        rate = 0.0003 if pair_count < 200 else 0.001
        return {
            **_choose_augmentation(job),
            "learning_rate": rate,
            **context_settings,
            "max_epochs": 10,
            "min_steps": 100,
            "min_word_count": 1,
        }
    data_settings = {**_choose_augmentation(job), **choose_copy_settings(job)} if job.settings is None else job.settings
    # Two or three epochs do not overfit, so dropout would only slow convergence.
    dropout_settings = {"dropout": 0.0, "word_dropout": 0.03} if pair_count >= _HIGH_PAIR_RATE * minutes else {}
    return {**_choose_network_size(pair_count, minutes), **dropout_settings, **context_settings, **data_settings}


def _choose_network_size(pair_count: int, minutes: float) -> dict[str, Any]:
    if pair_count < _SMALL_DATASET_SIZE or minutes < 2:
        return {"width": 128, "learning_rate": 0.007}
    if pair_count < 50_000 or minutes < 20:
        return {}
    return {"width": 256, "encoder_layers": 3, "learning_rate": 0.003, "batch_size": 4_800, "max_words": 20_000}


def _choose_augmentation(job: Job) -> dict[str, Any]:
    pair_count = max(len(job.train), 1)
    settings: dict[str, Any] = {"hold_out": 0.1 if pair_count >= 200 else 0.0}
    if pair_count < _SMALL_DATASET_SIZE:
        multiple = min(_SMALL_DATASET_SIZE / pair_count - 1, 20)
        settings |= {"recombine_entities": multiple, "invent_entities": 0.5, "label_smoothing": 0.03, "max_epochs": 40}
    return settings


def choose_copy_settings(job: Job) -> dict[str, Any]:
    """The respellings and the phrase length that are needed to copy the values of the pairs."""
    sample = job.train[:: max(len(job.train) // _SAMPLE_SIZE, 1)]
    tokenizer = Tokenizer(job.components, _SPELLING_PRIORITY, _MAX_PHRASE_WORDS)
    row_spans, symbols = [], {*job.language.symbols, *(entry.value for entry in job.lexicon_entries)}
    for row in sample:
        with suppress(RequestError):
            row_spans.append(_find_simplest_spans(tokenizer, row, symbols))
    # A value belongs in the vocabulary if requests often omit it, or omit most values of its constructor, as with
    # column names. Offering respellings of such a value would only invite invented ones.
    uses = Counter(key for spans in row_spans for value in spans for key in (value, value.constructor))
    mentioned_values = (value for spans in row_spans for value, span in spans.items() if span)
    mentions = Counter(key for value in mentioned_values for key in (value, value.constructor))

    def is_copied(value: _Value) -> bool:
        return mentions[value] > 0.9 * uses[value] and mentions[value.constructor] >= 0.5 * uses[value.constructor]

    copied_spans = [[span for value, span in spans.items() if span and is_copied(value)] for spans in row_spans]
    band_counts = Counter(band for spans in copied_spans for band in {span.kind // KINDS for span in spans})
    lengths = [
        max((span.last - span.first + 1 for span in spans if span.kind % KINDS == PHRASE), default=1)
        for spans in copied_spans
    ]
    outlier_count = len(sample) // 100
    spellings = [name for name in _SPELLING_PRIORITY if band_counts[SPELLINGS[name].band] > outlier_count]
    if job.components:
        spellings += CASES
    word_count = sorted(lengths)[-1 - outlier_count] if len(lengths) > outlier_count else 1
    return {
        "spellings": list(dict.fromkeys(spellings)),
        "phrase_words": word_count + 1 if word_count > 1 else 1,  # a new name may be longer than those seen
    }


def _find_simplest_spans(
    tokenizer: Tokenizer, row: ParsedExample, symbols: Container[str]
) -> dict[_Value, Span | None]:
    """For each value of `row`, the span that copies it with the least respelling, if any does."""
    ranks = {0: 0} | {SPELLINGS[name].band: rank for rank, name in enumerate(_SPELLING_PRIORITY, 1)}
    spans = sorted(tokenizer(row.text).spans, key=lambda span: (ranks[span.kind // KINDS], span.kind % KINDS == PHRASE))
    simplest = {span.text: span for span in reversed(spans)}
    return {
        _Value(node.constructor, item): simplest.get(item) or simplest.get(item.partition(":")[0])
        for node in row.tree.nodes()
        for item in node.items()
        if isinstance(item, str) and item not in symbols
    }
