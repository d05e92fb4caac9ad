"""Whether a request resembles a model's training requests, judged by its words."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

from astgen.encoding.literals import LiteralKind
from astgen.encoding.spans import Tokenized

PLAIN_WORD, NON_ASCII_WORD, IDENTIFIER = WORD_CLASSES = ("<word>", "<non-ASCII word>", "<identifier>")
_PLACEHOLDERS: dict[LiteralKind, str] = {
    kind: f"<{kind}>" for kind in LiteralKind if kind not in (LiteralKind.NAME, LiteralKind.COUNT)
}
_MIN_ANCHOR_WEIGHT = 3.0  # of a word that is strong evidence of being in scope

NEGATED_VERB = re.compile(r"\b(?:do not|don['\u2019]?t|never|(?:must|should)(?: not|n['\u2019]t))\b", re.IGNORECASE)
# Matches at the start of a request whose main clause forbids an action.
PROHIBITION = re.compile(
    r"\W*+(?:(?:please|now|just|ok|okay|no|but|and|so|also|really|i|we|you|try|remember|(?:make|be) sure|to)\W+)*+"
    rf"(?:{NEGATED_VERB.pattern}|(?:let['\u2019]s not|not to|no need to|refrain from)\b)",
    re.IGNORECASE,
)


def list_words(request: Tokenized) -> list[str]:
    """The tokens of `request` in lower case, with one placeholder for each literal."""
    words, index, tokens = [], 0, request.tokens
    for literal in request.literals:
        if placeholder := _PLACEHOLDERS.get(literal.kind):
            while index < len(tokens) and tokens[index].start < literal.end:
                if tokens[index].start < literal.start:
                    words.append(tokens[index].text.lower())
                index += 1
            words.append(placeholder)
    return words + [token.text.lower() for token in tokens[index:]]


def find_linked_words(request: Tokenized, code: str) -> set[str]:
    """The words that mention a name or a column of the context which `code` uses, in whatever spelling."""
    links = request.linked_context.links if request.linked_context else []
    used_links = [link for link in links if link.entry.name in code]
    return {token.text.lower() for link in used_links for token in request.tokens[link.first : link.last + 1]}


def classify_word(word: str) -> str:
    """The member of `WORD_CLASSES` that stands for `word` if it has no weight of its own."""
    if not word.isascii():
        return NON_ASCII_WORD
    return PLAIN_WORD if word.isalpha() else IDENTIFIER


@dataclass(frozen=True)
class Scope:
    """A naive Bayes classifier between training requests and unrelated ones.

    Attributes:
        weights: The log-likelihood ratio of each word, and of each of `WORD_CLASSES`.
        threshold: A request with a lower score is out of scope.
        slope: Converts a score's margin over `threshold` to the log-odds of being in scope.
    """

    weights: Mapping[str, float]
    threshold: float = 0.0
    slope: float = 1.0

    def get_weight(self, word: str) -> float:
        weight = self.weights.get(word)
        return self.weights.get(classify_word(word), 0.0) if weight is None else weight

    def compute_score(self, words: Sequence[str]) -> float:
        """The sum is divided by the square root of the length, because the words of a request are correlated."""
        return sum(map(self.get_weight, words)) / sqrt(max(len(words), 1))

    def compute_log_odds(self, words: Sequence[str]) -> float:
        return self.slope * (self.compute_score(words) - self.threshold)

    def mask_copied_words(self, words: Sequence[str], symbols: Container[str]) -> Sequence[str]:
        """Beside a typical word, one that the answer copies is a value: `print hello world` is no greeting."""
        if max(map(self.get_weight, words), default=0.0) < _MIN_ANCHOR_WEIGHT:
            return words
        return [max(word, classify_word(word), key=self.get_weight) if word in symbols else word for word in words]
