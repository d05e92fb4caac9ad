from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astgen.encoding.components import Component
from astgen.encoding.spellings import SPELLINGS
from astgen.encoding.tokens import KINDS, MAX_CHARACTERS, MAX_TOKENS, PHRASE, Tokenizer
from astgen.errors import RequestError


def list_span_texts(request, **options):
    return {span.text for span in Tokenizer(**options)(request).spans}


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("call self.cache.get with _key.", {"self.cache.get", "self.cache", "cache.get", "get", "_key"}),
        ("add 3.14, 1e-5 and 1_000", {"3.14", "1e-5", "1_000"}),
        ('set city to "São Tomé"', {"São Tomé"}),
        ("it's the string 'don't  stop', isn't it", {"don't  stop"}),
        (r"split `line` on '\t' or r'\d+'", {"line", "\t", r"\t", r"\d+"}),
        ("""join ["a", 'b c'] with “x y”""", {"a", "b c", "x y"}),
        ("open /tmp/a.txt as utf-8.", {"/tmp/a.txt", "utf-8"}),
        ("strip '.' and ' '", {".", " "}),
    ],
)
def test_spans_include_names_strings_and_chunks(request_text, expected):
    assert list_span_texts(request_text) >= expected


def test_name_is_offered_in_each_spelling():
    offered = list_span_texts({"name": "Dire Wolf's Alpha"}, components=[Component("name")], spellings=list(SPELLINGS))
    assert offered >= {"Dire Wolf's Alpha", "DireWolfsAlpha", "DIRE_WOLFS_ALPHA", "dire_wolfs_alpha"}


def test_typed_text_is_restyled_and_times_are_offered():
    options = {"lower_case": True, "rewrites": [[r"(\d) ([ap]m)", r"\1\2"]], "spellings": ["clock"]}
    assert list_span_texts("After 6 PM or 1230am", **options) >= {"6pm", "1800", "30"}


def test_partial_name_is_completed():
    names = ["ale_river", "mount_tuft", *(f"{name}_river" for name in "bcde")]
    assert list_span_texts("the ale river near tuft", names=names) & set(names) == {"ale_river", "mount_tuft"}


FRAGMENTS = [
    *"ab1 .,'\"`\\/_-é\n火\u0301()$~%",
    " ",
    " ",
    "000",
    "one ",
    "between ",
    "s",
    "C:\\",
    ".txt",
    "minus ",
    "file ",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join).filter(str.strip) | st.text().filter(str.strip))
def test_offsets_are_consistent(text):
    request = Tokenizer(phrase_words=3, spellings=["digits"])(text)
    assert request.tokens
    for items in (request.tokens, request.literals):
        assert all(left.start <= left.end <= right.start for left, right in pairwise(items))
    for span in request.spans:
        assert 0 <= span.first <= span.last < len(request.tokens)
        assert request.tokens[span.first].start <= span.start <= span.end <= request.tokens[span.last].end
        typed = text[span.start : span.end]
        is_in_literal = any(literal.start <= span.start and span.end <= literal.end for literal in request.literals)
        if span.kind < KINDS and not is_in_literal:
            assert span.text == (" ".join(typed.split()) if span.kind == PHRASE else typed)


@pytest.mark.parametrize(
    ("text", "tokens", "offered", "fragments"),
    [
        ("by 10,000", "by 10000", {"10000"}, {"10", "000"}),
        ("above .5", "above 0.5", {"0.5"}, {"5"}),
        ("times twenty five", "times 25", {"25", "twenty five"}, {"twenty", "five", "5", "20"}),
        ("by \N{MINUS SIGN}1.5", "by - 1.5", {"-1.5", "1.5"}, {"1", "5"}),
        ("between 10-20", "between 10 and 20", {"10", "20"}, {"-20"}),
        ("pause 45s", "pause 45 s", {"45", "s", "45s"}, set()),
        ("by one", "by one", {"one", "1"}, set()),
        ("open ${HOME}/a.txt", "open $ { HOME } / a txt", {"${HOME}/a.txt"}, {"/a.txt", "a.txt", "HOME"}),
        (r'open "C:\temp\n.txt"', r'open " C : \ temp \ n txt "', {r"C:\temp\n.txt"}, {"C:\temp\n.txt"}),
        ("with ''", "with ' x '", {""}, {"x"}),
        ("length of नाम", "length of नाम", {"नाम"}, {"न", "म"}),
        ("sort cafe\u0301", "sort caf\xe9", {"caf\xe9", "cafe\u0301"}, {"cafe"}),
        ("sort 名前", "sort 名前", {"名前"}, {"名"}),
        ("带我去昆明吧", "带 我 去 昆 明 吧", {"昆明", "带我去昆明吧"}, set()),
        ("带 我 去 昆明", "带 我 去 昆明", {"昆明"}, {"昆"}),
        ("ไปเชียงใหม่", "ไ ป เ ชี ย ง ใ ห ม่", {"เชียงใหม่"}, {"ช"}),
    ],
)
def test_literal_is_offered_whole(text, tokens, offered, fragments):
    request = Tokenizer()(text)
    assert " ".join(token.text for token in request.tokens) == tokens
    assert list_span_texts(text) >= offered
    assert not list_span_texts(text) & fragments


def test_rewrites_do_not_split_a_number():
    assert "1000.5" in list_span_texts("fares, under 1,000.5.", rewrites=[["[,.]", " "]])
    assert list_span_texts("by 1,000", rewrites=[[r"(\d),(\d)", r"\1, \2"]]) >= {"1", "000"}


def test_lexicon_matches_text_as_typed():
    tokenizer = Tokenizer().with_lexicon([("twenty one pilots", "band:x"), ("昆明", "kmg:city")])
    assert "band:x" in {span.text for span in tokenizer("play Twenty One Pilots").spans}
    assert "kmg:city" in {span.text for span in tokenizer("带我去昆明吧").spans}


def test_ambiguity_is_recorded():
    assert "quotes" in Tokenizer()("delete /home/me/My Documents").ambiguity
    assert Tokenizer()('delete "/home/me/My Documents"').ambiguity is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n\t", "empty"),
        ("x " * (MAX_TOKENS + 1), "1,001 tokens; the limit is 1,000"),
        ("x" * (MAX_CHARACTERS + 1), "the limit is 20,000"),
        (None, "text or a mapping"),
        ({"name": "x"}, "plain text"),
    ],
)
def test_invalid_request_is_rejected(text, message):
    with pytest.raises(RequestError, match=message):
        Tokenizer()(text)


def test_phrase_whitespace_is_normalized():
    assert "red box lid" in [span.text for span in Tokenizer(phrase_words=3)("red\xa0box  lid").spans]
