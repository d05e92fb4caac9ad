"""Variation of a request's wording: synonyms, sentence frames, hints, typos, case and punctuation.

The functions take finished text or a template. They never change a `$slot`, quoted text, or a word that has a digit or
an underscore.
"""

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cache
from random import Random
from string import ascii_lowercase

from astgen.augmentation.idiom_tables import read_slot_tables, sample_wording, split_phrases, split_words

QUESTION = re.compile(r"(?:what|which|how|is|are|does|do|did|has|have|can|where|when|who|why)\b", re.IGNORECASE)
_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)"""
_ARTICLE = re.compile(rf"{_QUOTED}|(?<![\w$])(?P<article>the |an? (?=[a-z]{{4}}))(?!with |from |into |then )")
_INDEFINITE_ARTICLE = re.compile(rf"{_QUOTED}|(?<!\S)an? (?P<word>[a-z]+)")
_LONG_WORD = re.compile(rf"{_QUOTED}|(?<!\S)(?P<word>[a-z]{{5,}})(?!\S)")
_DOUBLING_VERBS = frozenset(
    [
        "get",
        "set",
        "put",
        "drop",
        "split",
        "strip",
        "swap",
        "map",
        "zip",
        "flip",
        "trim",
        "pad",
        "cut",
        "run",
        "plot",
        "pop",
        "wrap",
        "clip",
    ]
)


@cache
def _build_synonym_table() -> tuple[re.Pattern[str], dict[str, list[str]]]:
    synonyms: dict[str, list[str]] = defaultdict(list)
    for group in map(split_phrases, read_slot_tables()["wording"]["synonyms"]):
        for phrase in group:
            synonyms[phrase] += group
    phrases = "|".join(map(re.escape, sorted(synonyms, key=len, reverse=True)))
    return re.compile(rf"{_QUOTED}|(?<![\w$.-])(?:{phrases})(?![\w(-])"), dict(synonyms)


@cache
def get_verbs() -> frozenset[str]:
    return frozenset(split_words(read_slot_tables()["wording"]["verbs"]))


def is_imperative(text: str) -> bool:
    """Returns whether `text` starts with a known verb in the imperative."""
    verb, _, rest = text.partition(" ")
    return verb in get_verbs() and not rest.startswith("of ")


def inflect_verb(text: str, suffix: str) -> str:
    """Returns the imperative `text` with its first word inflected. `suffix` is "ing" or "s"."""
    verb, space, rest = text.partition(" ")
    if suffix == "ing":
        verb = verb + verb[-1] if verb in _DOUBLING_VERBS else re.sub(r"(?<!e)e$", "", verb)
    else:
        verb = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|sh|ch|x)$", r"\1e", verb))
    return f"{verb}{suffix}{space}{rest}"


def replace_synonyms(text: str, rng: Random, protected_words: Container[str] = ()) -> str:
    """Replaces about a quarter of the phrases that have synonyms, except those in `protected_words`."""
    pattern, synonyms = _build_synonym_table()

    def fix_article(match: re.Match[str]) -> str:
        word = match["word"] or ""
        return f"{'an' if word[0] in 'aeio' else 'a'} {word}" if word in synonyms and word[0] != "u" else match[0]

    def sample_synonym(match: re.Match[str]) -> str:
        phrase = match[0]
        if phrase in synonyms and rng.random() < 0.25 and not any(word in protected_words for word in phrase.split()):
            return rng.choice(synonyms[phrase])
        return phrase

    return _INDEFINITE_ARTICLE.sub(fix_article, pattern.sub(sample_synonym, text))


def add_typo(text: str, rng: Random, protected_words: Container[str] = ()) -> str:
    """Deletes, repeats, replaces or transposes a letter of one long word that is not in `protected_words`."""
    matches = [match for match in _LONG_WORD.finditer(text) if match["word"] and match[0] not in protected_words]
    if not matches:
        return text
    match = rng.choice(matches)
    index = rng.randrange(match.start() + 1, match.end() - 1)
    first, second = text[index], text[index + 1]
    letters = rng.choice([second, second, second + first, second + first, first + first + second])
    if rng.random() < 0.15:
        letters = rng.choice(ascii_lowercase) + second
    return text[:index] + letters + text[index + 2 :]


def _add_sentence_frame(text: str, rng: Random) -> str:
    uniform = rng.random()
    if not is_imperative(text) or uniform > 0.3:
        return text
    if uniform < 0.19:
        return f"{sample_wording('before', rng)} {text}"
    if uniform < 0.26:
        return inflect_verb(text, "ing")
    return f"{sample_wording('before_third_person', rng)} {inflect_verb(text, 's')}".lstrip()


def add_wording_noise(
    text: str, rng: Random, hints: Sequence[str] = (), protected_words: Container[str] = (), preamble: str = ""
) -> str:
    """Returns `text` as a person might write it.

    Args:
        text: A request that starts in lower case and has no final punctuation.
        rng: The source of randomness.
        hints: Phrases that are true of the code and can follow the request, such as "in pandas".
        protected_words: Unquoted names, labels and values in `text`, which must keep their spelling.
        preamble: Text that precedes the request, such as "given a list xs, ".
    """
    text = replace_synonyms(text, rng, protected_words)
    if rng.random() < 0.15:
        text = _ARTICLE.sub(lambda match: "" if match["article"] and rng.random() < 0.8 else match[0], text)
    text = _add_sentence_frame(text, rng)
    is_question = bool(QUESTION.match(text))
    if hints and rng.random() < 0.14:
        text = f"{text} {rng.choice(hints)}"
    elif rng.random() < (0.25 if is_question else 0.04):
        text = f"{text} {sample_wording('after', rng)}"
    if rng.random() < 0.05:
        text = add_typo(text, rng, protected_words)
    text = preamble + text
    first_word = re.split(r"\W", text, maxsplit=1)[0]
    if rng.random() < 0.5 and first_word.isalpha() and first_word not in protected_words:
        text = text[0].upper() + text[1:]
    if rng.random() < (0.6 if is_question else 0.28):
        text += "?" if is_question else "."
    return text
