"""Removing the rare words of the training requests from a learned CCG."""

from collections.abc import Sequence
from dataclasses import replace

from astgen.ccg import Lexicon, Parser
from astgen.ccg.categories import FILLER
from astgen.ccg.entries import Entry
from astgen.ccg.learner import Pair
from astgen.training.privacy import SecretDetector, find_rare_items

_CONTEXT_FEATURE_MARKS = "~·<>"  # the prefixes of the words in a context feature's name


def remove_rare_words(parser: Parser, pairs: Sequence[Pair], seed_lexicon: Lexicon, secrets: SecretDetector) -> Parser:
    """A parser that has a rare word only where the word carries meaning that a training pair needs.

    The lexicon is editable text, so its words cannot be hashed. The second pass skips a removed word.
    """
    seed_words = {word for entry in seed_lexicon for word in entry.words}
    rare_words = find_rare_items({pair.words for pair in pairs}) - seed_words
    reduced_parser = _remove_words(parser, rare_words, secrets)
    required_words: set[str] = set()
    for pair in dict.fromkeys(pairs):
        if rare_words.isdisjoint(pair.words):
            continue
        readings = reduced_parser.parse_words(pair.words, skip=True)
        if readings and readings[0].root.item.form == pair.form:
            continue
        if derivation := parser.derive(pair.words, pair.form):
            for item in derivation.root.items():
                if isinstance(item.step, Entry) and item.step.category is not FILLER:
                    required_words.update(item.step.words)
    removed_words = {word for word in rare_words if word not in required_words or secrets.contains_secret(word)}
    return _remove_words(parser, removed_words, secrets)


def _remove_words(parser: Parser, words: set[str], secrets: SecretDetector) -> Parser:
    """Removes the entries and context features of `words`, and every feature that contains a secret."""
    feature_words = {word.lstrip(_CONTEXT_FEATURE_MARKS) for word in words}

    def mentions_word(feature: str) -> bool:
        parts = (part.lstrip(_CONTEXT_FEATURE_MARKS) for part in feature.split())
        return (feature.startswith("~") and not feature_words.isdisjoint(parts)) or secrets.contains_secret(feature)

    lexicon = Lexicon((entry for entry in parser.lexicon if words.isdisjoint(entry.words)), parser.lexicon.typed)
    weights = {feature: weight for feature, weight in parser.weights.items() if not mentions_word(feature)}
    return replace(parser, lexicon=lexicon, weights=weights)
