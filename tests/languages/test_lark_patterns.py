"""Python's `re` is the oracle for the translation to `regex` and for the prefix and substring tests."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astgen.languages.lark_grammar.matching import compile_regex
from astgen.languages.lark_grammar.pattern import Pattern

QUANTIFIERS = st.sampled_from(["?", "*", "+", "{2}", "{1,2}", "{,2}", "??", "*?", "+?"])
PATTERNS = st.recursive(
    st.sampled_from(["a", "b", "[ab]", "[^a]", ".", r"\w"]),
    lambda patterns: (
        st.builds("{}{}".format, patterns, patterns)
        | st.builds("({}|{})".format, patterns, patterns)
        | st.builds("(?:{}b){}".format, patterns, QUANTIFIERS)
        | st.builds("{}{}".format, st.sampled_from(["a", "[ab]"]), QUANTIFIERS)
    ),
    max_leaves=5,
)
TEXTS = ["".join(letters) for length in range(1, 7) for letters in product("ab", repeat=length)]


def get_span(match):
    return match and match.span()


@settings(max_examples=150)
@given(PATTERNS)
def test_every_prefix_and_substring_of_a_token_is_allowed(source):
    pattern = Pattern(source)
    for text in TEXTS:
        is_token = get_span(re.match(source, text)) == (0, len(text))
        assert pattern.matches(text) == is_token
        if is_token:
            assert all(pattern.can_begin(text[:end]) for end in range(1, len(text) + 1))
            assert pattern.can_contain(text[1:])


@pytest.mark.parametrize(
    ("source", "prefix", "expected"),
    [
        ("a|ab", "ab", False),
        ("ab|a", "ab", True),
        ("a(bc)?", "ab", True),
        ("a+?ba", "ac", False),
        (r"(?!if\b)\w+", "if", True),
        (r"<(\w+)></\1>", "<ab></a", True),
        (r"<(\w+)></\1>", "<ab></b", False),
        (r"(?=(a))(b|a)\2", "aa", True),
    ],
)
def test_prefix(source, prefix, expected):
    assert Pattern(source).can_begin(prefix) == expected


@pytest.mark.parametrize(
    "source",
    [
        r"\w+",
        r"\W+",
        r"(?i)[^\W\d]+",
        r"[\s\S]{2}",
        r"[^\S\n]+",
        r"(?a)\w+\b",
        r"(?a:\D)(?i:É|A)",
        r".\b.\B",
        r"a{e}|a{}|a{,}",
        r"[]a-]+|[^]-]",
        r"[\b\101\x61-\u0062\-]+|\N{DIGIT ONE}|\061|\.",
        "(?x) a + # comment\n [ ] ? \\  ?",
        r"(?#comment)a(?#comment)+$",
        r"(?P<x>a)?(?(x)(?P=x)|1)\z",
        r"(?s:.)(?<!a)(?>a|a1)1*+",
    ],
)
@given(text=st.text("aA1e{}]-. \n\x1cé\u0301न\u093e²\u03b9_", max_size=4))
def test_translation_matches_as_re_does(source, text):
    assert get_span(compile_regex(source).match(text)) == get_span(re.match(source, text))
