"""Schema linking: finds the mentions of a context's variables, columns and keys in a request."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from astgen.encoding.context_index import ContextIndex, compute_name_keys
from astgen.encoding.context_records import Entry, Link, Role, Strength
from astgen.encoding.literals import LiteralKind
from astgen.encoding.name_matching import STOP_WORDS, fold_name, stem_word
from astgen.encoding.spans import DOT, QUOTED, Tokenized

_MAX_MENTION_TOKENS = 16
_MAX_LINKS_PER_MENTION = 4
_MAX_ENTRIES_PER_WORD = 64  # that are considered, of those whose names contain the word
_MAX_GAP_TOKENS = 2  # between the words of one mention, as in `name of the city`
_ACRONYM_LENGTHS = (3, 4)
_JOINERS = frozenset("-_'\u2019")
_OPAQUE_KINDS = frozenset([LiteralKind.STRING, LiteralKind.PATH, LiteralKind.URL, LiteralKind.FILE_NAME])


@dataclass(slots=True)
class _PartialMention:
    entry: Entry
    first: int
    last: int
    stems: set[str]  # of the parts of the name that are mentioned
    is_approximate: bool

    @property
    def coverage(self) -> float:
        return len(self.stems) / len(compute_name_keys(self.entry.name).part_stems)

    @property
    def strength(self) -> Strength:
        return Strength(Strength.PARTIAL + (self.coverage == 1) - self.is_approximate)


def find_links(request: Tokenized, index: ContextIndex) -> list[Link]:
    """The links of `request`, strongest first."""
    words = [fold_name(token.text) for token in request.tokens]
    links = _weaken_nested_links(list(_find_whole_links(request, words, index)))
    links += _find_partial_links(request, words, index, links)
    links = [link for link in links if link.entry.role != Role.VARIABLE or request.tokens[link.first].joint != DOT]
    if request.literals:
        links = _drop_links_in_literals(request, words, links)
    links.sort(key=lambda link: (-link.strength, link.first - link.last))
    counts: Counter[tuple[int, int]] = Counter()
    kept_links = []
    for link in links:
        counts[link.first, link.last] += 1
        if counts[link.first, link.last] <= _MAX_LINKS_PER_MENTION:
            kept_links.append(link)
    return kept_links


def _find_whole_links(request: Tokenized, words: list[str], index: ContextIndex) -> Iterator[Link]:
    """Links each sequence of tokens that equals a name after folding and stemming."""
    tokens, quoted_spans = request.tokens, [span for span in request.spans if span.kind == QUOTED]
    quoted_texts = {span.text for span in quoted_spans}
    for span in quoted_spans:  # a quoted name may start or end with punctuation
        for entry in index.by_stem.get(stem_word(fold_name(span.text)), ()):
            if entry.name == span.text and span.last - span.first > 1:
                yield Link(entry, span.first + 1, span.last - 1, Strength.EXACT)
    for first, phrase in enumerate(words):
        last, punctuation = first, ""
        while phrase:
            if words[last]:
                for entry in index.by_stem.get(stem_word(phrase), ()):
                    is_exact = request.text[tokens[first].start : tokens[last].end] == entry.name
                    is_quoted = entry.name in quoted_texts and any(
                        span.text == entry.name and span.first < first < span.last for span in quoted_spans
                    )
                    if not is_quoted and all(char in _JOINERS or char in entry.name for char in punctuation):
                        yield Link(entry, first, last, Strength.EXACT if is_exact else Strength.NORMALIZED)
            last += 1
            if last == len(words) or last - first == _MAX_MENTION_TOKENS or not index.has_longer_name(phrase):
                break
            phrase += words[last]
            punctuation += "" if words[last] else tokens[last].text


def _weaken_nested_links(links: list[Link]) -> list[Link]:
    """In `unit price`, the link to `price` is only partial if there is also a link to `unit_price`."""
    extents: dict[int, list[range]] = {}  # by token index: the mentions of several tokens that contain it
    for _, first, last, _ in links:
        if last > first:
            for token_index in range(first, last + 1):
                extents.setdefault(token_index, []).append(range(first, last + 1))
    return (
        [
            link._replace(strength=Strength.PARTIAL)
            if any(
                link.last in extent and len(extent) > link.last - link.first + 1
                for extent in extents.get(link.first, ())
            )
            else link
            for link in links
        ]
        if extents
        else links
    )


def _find_partial_links(
    request: Tokenized, words: list[str], index: ContextIndex, whole_links: list[Link]
) -> list[Link]:
    """Links the names of which the request has some words, or all words in another order or spelling."""
    links_by_token: dict[int, list[Link]] = {}
    for link in whole_links:
        for token_index in range(link.first, link.last + 1):
            links_by_token.setdefault(token_index, []).append(link)

    mentions: list[_PartialMention] = []
    open_mentions: dict[Entry, _PartialMention] = {}
    for token_index, word in enumerate(words):
        if not word or word in STOP_WORDS:
            continue
        if token_index in links_by_token and not request.tokens[token_index].text.isalnum():
            continue  # an identifier that names an entry
        for entry, stems, is_approximate in _match_word(word, index, token_index not in links_by_token):
            mention = open_mentions.get(entry)
            if mention and mention.last == token_index:
                continue
            if mention and not mention.stems.issuperset(stems) and _is_gap(request, words, mention.last, token_index):
                mention.last = token_index
                mention.stems.update(stems)
                mention.is_approximate |= is_approximate
            else:
                open_mentions[entry] = _PartialMention(entry, token_index, token_index, set(stems), is_approximate)
                mentions.append(open_mentions[entry])

    links = list(_find_acronym_links(words, index))
    for mention in sorted(mentions, key=lambda mention: (mention.first - mention.last, -mention.coverage)):
        link = Link(mention.entry, mention.first, mention.last, mention.strength)
        if not all(map(str.isdigit, mention.stems)) and not _is_subsumed(link, links_by_token.get(link.first, [])):
            links.append(link)
            if link.last > link.first:
                for token_index in range(link.first, link.last + 1):
                    links_by_token.setdefault(token_index, []).append(link)
    return links


def _match_word(word: str, index: ContextIndex, allows_approximation: bool) -> list[tuple[Entry, frozenset[str], bool]]:
    """Each entry whose name contains `word`, with the stems that match, and whether they match only approximately."""
    stem = stem_word(word)
    matches = []
    if entries := index.by_part_stem.get(stem):
        stems = frozenset([stem])
        matches += [(entry, stems, False) for entry in entries[:_MAX_ENTRIES_PER_WORD]]
    if allows_approximation and len(word) > 2 and word.isalpha():
        for stem in map(stem_word, index.find_similar_words(word)):
            stems = frozenset([stem])
            matches += [(entry, stems, True) for entry in index.by_part_stem.get(stem, [])[:_MAX_ENTRIES_PER_WORD]]
            for entry in index.by_stem.get(stem, [])[:_MAX_ENTRIES_PER_WORD]:
                keys = compute_name_keys(entry.name)
                # A misspelling of a name with several words, and not just its first word.
                if keys.part_stems and abs(len(keys.folded) - len(word)) <= 1:
                    matches.append((entry, keys.part_stems, True))
    return matches


def _is_gap(request: Tokenized, words: list[str], left: int, right: int) -> bool:
    """Whether only a few function words separate the tokens at the indices `left` and `right`."""
    return right - left - 1 <= _MAX_GAP_TOKENS and all(
        (words[index] in STOP_WORDS and words[index] not in ("and", "or", "by", "to", "with"))
        or request.tokens[index].text in _JOINERS
        for index in range(left + 1, right)
    )


def _is_subsumed(link: Link, other_links: list[Link]) -> bool:
    """Whether a better link covers the tokens of `link`. One word can still be both a variable and a column."""
    for other in other_links:
        is_longer = other.last - other.first > link.last - link.first
        is_same_role = (other.entry.role == Role.VARIABLE) == (link.entry.role == Role.VARIABLE)
        is_better = other.strength > link.strength and (is_longer or is_same_role)
        if other.last >= link.last and (is_better or other.entry is link.entry):
            return True
    return False


def _find_acronym_links(words: list[str], index: ContextIndex) -> Iterator[Link]:
    """Links `date of birth` to the column `dob`."""
    initials = "".join([word[:1] or " " for word in words])
    for length in _ACRONYM_LENGTHS:
        for first in range(len(words) - length + 1):
            for entry in index.by_stem.get(initials[first : first + length], ()):
                last = first + length - 1
                if entry.role != Role.VARIABLE and STOP_WORDS.isdisjoint((words[first], words[last])):
                    yield Link(entry, first, last, Strength.APPROXIMATE)


def _drop_links_in_literals(request: Tokenized, words: list[str], links: list[Link]) -> list[Link]:
    """A string or a path is linked only as a whole. A string may also name variables, as a template does."""
    starts = [token.start for token in request.tokens]
    for literal in request.literals:
        if literal.kind in _OPAQUE_KINDS:
            extent = range(bisect_left(starts, literal.start), bisect_left(starts, literal.end))
            if word_indices := [index for index in extent if words[index]]:
                first, last, is_string = word_indices[0], word_indices[-1], literal.kind == LiteralKind.STRING
                links = [
                    link
                    for link in links
                    if link.last < first
                    or link.first > last
                    or (link.first, link.last) == (first, last)
                    or (is_string and link.strength == Strength.EXACT and link.entry.role == Role.VARIABLE)
                ]
    return links
