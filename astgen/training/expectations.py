"""Finding the words of a request that predict symbols of its code, as `not` predicts `not` or `!=`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import log

from astgen.confidence.estimator import Expectation
from astgen.training.privacy import MAX_RARE_COUNT

_MIN_WORD_COUNT = 5
_MAX_REQUESTS_PER_WORD = 200
_MAX_SYMBOLS = 4
_MIN_LIFT = 3.0  # how many times likelier a symbol must be with the word than overall
_MAX_MISS_RATE = 0.25


def fit_expectations(requests: Sequence[Collection[str]], codes: Sequence[set[str]]) -> dict[str, Expectation]:
    """Takes the words of distinct `requests` and the symbols of their `codes`. The result names no rare one."""
    symbol_counts = Counter([*symbols for symbols in codes])
    codes_by_word = defaultdict[str, list[set[str]]](list)
    for words, symbols in zip(requests, codes, strict=True):
        for word in set(words):
            codes_by_word[word].append(symbols)
    expectations = {}
    for word, word_codes in sorted(codes_by_word.items()):
        if len(word_codes) < _MIN_WORD_COUNT:
            continue
        sample = word_codes[:: 1 + len(word_codes) // _MAX_REQUESTS_PER_WORD]
        lifts = {
            symbol: count / len(sample) / (symbol_counts[symbol] / len(codes))
            for symbol, count in Counter([*symbols for symbols in sample]).items()
        }
        predicted_symbols = {symbol for symbol, lift in lifts.items() if lift >= _MIN_LIFT}
        if expectation := _cover_codes([symbols & predicted_symbols for symbols in sample], lifts):
            expectations[word] = expectation
    return expectations


def _cover_codes(codes: list[set[str]], lifts: Mapping[str, float]) -> Expectation | None:
    """Greedily chooses a few symbols, preferring specific ones, such that nearly each of `codes` has one."""
    chosen_symbols: list[str] = []
    uncovered_codes = codes
    while len(chosen_symbols) < _MAX_SYMBOLS:
        counts = Counter([*symbols for symbols in uncovered_codes])
        gains = [(count * log(lifts[symbol]), symbol) for symbol, count in counts.items() if count > MAX_RARE_COUNT]
        if not gains:
            break
        _, symbol = max(gains)
        chosen_symbols.append(symbol)
        uncovered_codes = [symbols for symbols in uncovered_codes if symbol not in symbols]
    miss_rate = (len(uncovered_codes) + 1) / (len(codes) + 2)
    return Expectation(round(-log(miss_rate), 1), chosen_symbols) if miss_rate <= _MAX_MISS_RATE else None
