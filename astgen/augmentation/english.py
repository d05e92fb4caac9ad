"""Stems and closed word classes of English."""

import re
from functools import lru_cache

ARTICLES = frozenset(["a", "an", "the", "some", "any"])
CONJUNCTIONS = frozenset(["and", "or", "nor", "but", "plus"])
PREPOSITIONS = frozenset("about at by for from in inside into near of on onto to with within".split())  # noqa: SIM905
NEGATIONS = frozenset("no not non without exclude excluded except negation negated negate".split())  # noqa: SIM905
SEQUENCE_WORDS = frozenset("after afterwards before beforehand finally first last once then until".split())  # noqa: SIM905
# What precedes a negated phrase.
NEGATION_CUES = (
    *("no ", "no ", "no ", "please no ", "with no ", "not ", "without ", "without ", "without any "),
    *("hold the ", "avoid ", "skip the ", "leave off the ", "leave out the ", "exclude "),
    *("don't add ", "do not add any ", "don't put any ", "don't include ", "i don't want ", "i do not want any "),
)
# Words that say nothing about the meaning of a request.
FUNCTION_WORDS = frozenset(
    """along also am are as be can could d did do does going have hello hey hi how i is it its just kindly let like ll
    lot m may me my need please s should thank thanks that them then there this too us want wanted was we well what
    will would you""".split()  # noqa: SIM905
).union(ARTICLES, CONJUNCTIONS, PREPOSITIONS)

_INFLECTION = re.compile(r"(?<=\w{3})(?:ies|ings?|ed|es|e|y|(?<!s)s)$")


@lru_cache(maxsize=65_536)
def stem_word(word: str) -> str:
    """Returns the lower-case `word` without its inflection, so that `olives` and `olive` have one stem."""
    return _INFLECTION.sub("", word, count=1)
