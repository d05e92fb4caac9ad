from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen.encoding.literals import LiteralKind, read_literals, spell_number


def list_values(text):
    literals = read_literals(text)
    assert [literal.ambiguity for literal in literals if literal.ambiguity] == []
    return [literal.value for literal in literals]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("above .5 or -.25.", ["0.5", "-0.25"]),
        ("by 10,000 or 1,234.5 or 10 000 or 1,00,000 or 1_000", ["10000", "1234.5", "10000", "100000", "1000"]),
        ("pay $1,250.50 and -$5", ["1250.50", "-5"]),
        ("1e-5 or 2.5E+3 or 0x1F or 007", ["1e-5", "2.5E+3", "31", "7"]),
        ("x - 5, a[-1], 3*-2", ["5", "-1", "3", "-2"]),
        ("x minus 5 times minus 3 plus negative two", ["5", "-3", "-2"]),
        ("between 10-20 or 1.5\N{EN DASH}2.5 or -5-5 or 3..9", ["10", "20", "1.5", "2.5", "-5", "5", "3", "9"]),
        ("45s, 2.5kg, 10k, 1.5 million", ["45", "2.5", "10000", "1500000"]),
        ("multiply by 1/2 or 1½", ["0.5", "1.5"]),
        ("暂停４５秒 or ٣٧", ["45", "37"]),
        ("[100,200,300] and (0,1) and move to 50,200", ["100", "200", "300", "0", "1", "50", "200"]),
        ("Twenty-Five, two hundred and five, a dozen, half a million", ["25", "205", "12", "500000"]),
        ("one point five or two and a half", ["1.5", "2.5"]),
        ("between one hundred and two hundred", ["100", "200"]),
        ("someone often sent tens", []),
    ],
)
def test_numbers(text, expected):
    assert list_values(text) == expected


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "{:_}"]), st.sampled_from(["", "-"]), st.integers(0, 99))
def test_formatted_number_round_trip(whole, number_format, sign, fraction):
    [value] = list_values(f"divide x by {sign}{number_format.format(whole)}.{fraction}.")
    assert Decimal(value) == Decimal(f"{sign}{whole}.{fraction}")


@given(st.integers(1, 99), st.integers(1, 9), st.integers(1, 99))
def test_number_words_round_trip(thousands, hundreds, rest):
    words = f"{spell_number(thousands)} thousand {spell_number(hundreds)} hundred and {spell_number(rest)}"
    assert list_values(f"add {words} to x") == [str(1000 * thousands + 100 * hundreds + rest)]


@pytest.mark.parametrize("text", ["2024-01-05", "10:30", "7pm", "192.168.0.1", "555-123-4567", "seven thirty"])
def test_compound_is_read_as_typed(text):
    [literal] = read_literals(f"at {text}")
    assert (literal.kind, literal.value, literal.substitutes) == (LiteralKind.COMPOUND, text, ())


@pytest.mark.parametrize("text", ["increment n by one", "the second one", "two lists", "call f with 3 arguments"])
def test_ordinary_number_word_is_a_count(text):
    [literal] = read_literals(text)
    assert (literal.kind, literal.substitutes) == (LiteralKind.COUNT, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("replace '-' with ''", ["-", ""]),
        (r"replace '\' with '/'", ["\\", "/"]),
        (r'"\n" "a\tb" r"\n" "\x41\\"', ["\n", "a\tb", r"\n", "A\\"]),
        (r'"C:\temp\new.txt" "C:\temp\" "\\host\new"', [r"C:\temp\new.txt", "C:\\temp\\", r"\\host\new"]),
        (r'"C:\\temp\\new" "logs\new.txt" the folder "a\new"', [r"C:\temp\new", r"logs\new.txt", r"a\new"]),
        (r'"\2\1" "\bcat\b" "\d\t" "\g<1>\n"', [r"\2\1", r"\bcat\b", r"\d\t", r"\g<1>\n"]),
        ('"""a "b" c""" and "\'" and \'y\'', ['a "b" c', "'", "y"]),
        ("it's `df`'s column 'A 5'", ["df", "A 5"]),
        ("说「你好」吧", ["你好"]),
    ],
)
def test_strings(text, expected):
    assert list_values(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("does ${HOME}/notes.txt exist?", ["${HOME}/notes.txt"]),
        ("copy ~/a-1 to ../b.", ["~/a-1", "../b"]),
        (r"open C:\temp\new.txt, then %APPDATA%\x", [r"C:\temp\new.txt", r"%APPDATA%\x"]),
        (r"delete /home/me/My\ Documents please", ["/home/me/My Documents"]),
        ("read report-2024.csv and data/2024/a.json", ["report-2024.csv", "data/2024/a.json"]),
        ("see (https://a.org/x_(y)?q=1), or me@a.org.", ["https://a.org/x_(y)?q=1", "me@a.org"]),
        ("删除/tmp/文档/a.txt文件", ["/tmp/文档/a.txt"]),
        ("list /tmp sorted by size", ["/tmp"]),
        ("total/count and/or <b>x</b>", []),
        ("is the folder logs empty", []),
    ],
)
def test_paths_and_urls(text, expected):
    assert list_values(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("delete the folder /home/me/My Documents", '"/home/me/My" or "/home/me/My Documents"; put it in quotes'),
        (r"run C:\Program Files\a.exe now", r'"C:\Program Files\a.exe"'),
        ("list /docs/Terms and Conditions", '"/docs/Terms and Conditions"'),
        ("delete the file my notes.txt", '"notes.txt" or "my notes.txt"'),
        ("delete the folder My Documents", '"My" or "My Documents"'),
        ("delete the folder old photos", '"old" or "old photos"'),
        ("sum of [1,234, 56]", "write 1234 or 1, 234"),
        ("max of 100,200,300", "write 100200300 or 100, 200, 300"),
        ("multiply x by 1,5", "decimal point"),
        ("add 1.234,56", "decimal point"),
    ],
)
def test_ambiguous_literal_has_a_message(text, message):
    assert message in read_literals(text)[0].ambiguity
