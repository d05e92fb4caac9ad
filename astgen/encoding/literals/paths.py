"""Paths, URLs, email addresses and file names that are typed without quotes."""

import re
from collections.abc import Iterator

from astgen.encoding.literals.records import CLAIMED, PATH_NOUNS, Literal, LiteralKind, get_words_before
from astgen.encoding.literals.scripts import CAPITAL, UNSPACED_LETTER, UNSPACED_MARK

_UNSPACED = UNSPACED_LETTER + UNSPACED_MARK
_EXTENSIONS = """
7z avi bak bat bin bmp bz2 cfg conf cpp css csv dat db doc docx exe gif gz htm html ini ipynb jar java jpeg jpg js json
jsonl log md mov mp3 mp4 npy npz parquet pdf pickle pkl png ppt pptx py rar rs rst sh sql sqlite svg tar tgz tmp toml ts
tsv txt wav webp xls xlsx xml yaml yml zip"""
_EXTENSION = rf"\.(?i:{'|'.join(_EXTENSIONS.split())})"
MAY_HOLD_PATH = re.compile(rf"[/\\@~]|{_EXTENSION}\b|www\.")
# `the folder My Documents`, and `the folder old photos` at the end of a request.
_BARE_NAME = re.compile(
    rf"(?:folder|directory) (?:called |named )?([A-Z{CAPITAL}][^\W_]*(?: [A-Z{CAPITAL}\d][^\W_]*){{1,5}}(?![\w/\\-])"
    r"|[a-z]+ [a-z]+(?=\.?\Z))"
)
MAY_HOLD_BARE_NAME = re.compile("folder |directory ")
# Characters up to a space or a list separator. A space that is escaped as in a shell continues a POSIX path.
_RUN = re.compile(rf"(?:/[\w.-]+(?:\\ [\w.()-]+)+|[^\s,;{CLAIMED}，。、]|[,;](?=[\w=]))+")  # noqa: RUF001
_LEADING_CONTEXT = re.compile(rf"(?:[\w.-]*[=(]|[(\[]|<(?!/)|[{_UNSPACED}]+(?=[/~$a-zA-Z]))?")
_UNSPACED_SUFFIX = re.compile(rf"(?<=\.)[A-Za-z0-9]+(?=[{_UNSPACED}]+\Z)")
_URL = re.compile(r"[A-Za-z][\w+]*://.+|www\.[\w-]+\..+|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_ROOT = re.compile(
    rf"/(?![\d.]+\Z)[\w.~$*{{{_UNSPACED}]|[A-Za-z]:[\\/]|\\\\\w|(?:\.\.?|~\w*|\$\w*[A-Za-z]\w*|\$\{{\w+\}}|%\w+%)[\\/]"
)
_RELATIVE_PATH = re.compile(rf"[\w.*{_UNSPACED}-]+(?:[\\/][\w.*${{}}{_UNSPACED}-]+)+[\\/]?")
_FILE_NAME = re.compile(rf"[\w*{_UNSPACED}][\w.*+{_UNSPACED}-]*{_EXTENSION}")
_HAS_KNOWN_EXTENSION = re.compile(rf"{_EXTENSION}\Z")
_IS_COMPLETE = re.compile(r"(?:\w\.[A-Za-z]\w{0,6}|[\\/*])\Z")
_FOLLOWING_WORD = re.compile(rf" ([\w(][^\s,;{CLAIMED}]*)")
_CLOSING_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
_ATTRIBUTE_NOUNS = frozenset(["contents", "empty", "part", "path", "tree", "variable"])  # `the folder logs empty`
_MAX_PATH_WORDS = 6
# The words that can be next to a path without being part of it.
_SENTENCE_WORDS = frozenset(
    """
    a about after again against all already along an and any are as at be because before but by called can contain
    contains does each else end ends every except excluding exist exists first for from has have here holds i if in
    including inside instead into is it its like line matching me name named next not now of off on once only onto or
    out over per please plus really recursively so start starts still than that the then there this through to too
    containing ending filtered grouped ordered sorted starting
    twice under unless until up use using via was when where whether which while whose with within without
    """.split()  # noqa: SIM905
)


def read_paths(text: str, skeleton: str) -> Iterator[Literal]:
    previous_end = 0
    for run in _RUN.finditer(skeleton):
        if run.start() < previous_end or not MAY_HOLD_PATH.search(run[0]):
            continue
        context = _LEADING_CONTEXT.match(run[0])
        start = run.start() + (context.end() if context else 0)
        end = start + len(_strip_punctuation(skeleton[start : run.end()]))
        words_before = get_words_before(skeleton, start)
        kind = _classify_run(skeleton[start:end], words_before)
        if kind is None:
            continue
        literal = Literal(kind, text[start:end].replace("\\ ", " "), start, end)
        if kind != LiteralKind.URL:
            literal = _extend_over_spaces(literal, text, skeleton, previous_end)
        previous_end = literal.end
        yield literal


def read_bare_names(text: str, skeleton: str) -> Iterator[Literal]:
    """Directory names of several words, which may also be a name of one word and the rest of the sentence."""
    for match in _BARE_NAME.finditer(skeleton):
        words = match[1].split()
        if _SENTENCE_WORDS.isdisjoint(words) and _ATTRIBUTE_NOUNS.isdisjoint(words):
            start, end = match.span(1)
            message = _describe_readings(text[start : start + len(words[0])], text[start:end])
            yield Literal(LiteralKind.PATH, text[start:end], start, end, ambiguity=message)


def _describe_readings(short_path: str, long_path: str) -> str:
    return f'the path may be "{short_path}" or "{long_path}"; put it in quotes'


def _strip_punctuation(run: str) -> str:
    """`run` without the punctuation, brackets and unspaced words that belong to the sentence."""
    if extension := _UNSPACED_SUFFIX.search(run):
        return run[: extension.end()]
    if run.endswith(("/..", "/.", "\\..")):
        return run
    run = run.rstrip(".:?!")
    opening = _CLOSING_BRACKETS.get(run[-1:])
    return run[:-1] if opening and run.count(opening) < run.count(run[-1]) else run


def _classify_run(run: str, words_before: list[str]) -> LiteralKind | None:
    follows_noun = not PATH_NOUNS.isdisjoint(words_before[-1:])
    if _URL.fullmatch(run):
        return LiteralKind.URL
    if _ROOT.match(run) or (run == "~" and follows_noun):
        return LiteralKind.PATH
    # Without an extension or a noun before it, `total/count` is a division.
    if _RELATIVE_PATH.fullmatch(run) and (follows_noun or _HAS_KNOWN_EXTENSION.search(run)):
        return LiteralKind.PATH
    if _FILE_NAME.fullmatch(run):
        # `response.json` can be an attribute, and `my-notes.txt` cannot.
        return LiteralKind.FILE_NAME if run.replace(".", "").isidentifier() else LiteralKind.PATH
    return None


def _extend_over_spaces(literal: Literal, text: str, skeleton: str, min_start: int) -> Literal:
    """The longer reading of a path whose neighbouring words may be part of it, marked as ambiguous."""
    start, end = max(_find_start(skeleton, literal.start), min_start), _find_end(skeleton, literal.start, literal.end)
    if (start, end) == (literal.start, literal.end):
        return literal
    extended = text[start:end]
    return Literal(LiteralKind.PATH, extended, start, end, ambiguity=_describe_readings(literal.value, extended))


def _find_start(skeleton: str, start: int) -> int:
    """Moves `start` back to the noun in `the file my notes.txt`."""
    if _ROOT.match(skeleton, start):
        return start
    words = get_words_before(skeleton, start)
    for word_count, word in enumerate(reversed(words)):
        if word in PATH_NOUNS and word_count:
            prefix = " ".join(words[-word_count:]) + " "
            return start - len(prefix) if skeleton[start - len(prefix) : start].lower() == prefix else start
        if word in _SENTENCE_WORDS or word in PATH_NOUNS or not word.isalnum():
            break
    return start


def _find_end(skeleton: str, start: int, end: int) -> int:
    """Moves `end` past the words in `/home/me/My Documents` and `/docs/Terms and Conditions`."""
    for _ in range(_MAX_PATH_WORDS):
        following = _FOLLOWING_WORD.match(skeleton, end)
        if following is None or _IS_COMPLETE.search(skeleton, max(start, end - 10), end):
            break
        if following[1].islower() and _strip_punctuation(following[1]) in _SENTENCE_WORDS:
            is_title = re.split(r"[\\/ ]", skeleton[start:end])[-1].istitle()
            is_conjunction = following[1] in ("and", "of")
            following = _FOLLOWING_WORD.match(skeleton, following.end())
            if not (following and is_title and is_conjunction and following[1][0].isupper()):
                break
        if _ROOT.match(following[1]) or _URL.match(following[1]):
            break
        end = following.start(1) + len(_strip_punctuation(following[1]))
    return end
