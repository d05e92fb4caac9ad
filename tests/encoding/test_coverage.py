import pytest

import astgen
from astgen.encoding.coverage import Coverage, measure_coverage
from astgen.encoding.tokens import Tokenizer

LARK_GRAMMAR = """
start: "move" SIGNED_NUMBER -> move | "back" "-" INT -> back | "say" ESCAPED_STRING -> say
%import common (SIGNED_NUMBER, INT, ESCAPED_STRING, WS)
%ignore WS
"""


def measure_code(language, text, code, tokenizer=None):
    return measure_coverage((tokenizer or Tokenizer())(text), language.parse(code), language)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("sort xs", "sorted(xs)"),
        ("divide total by -1.5", "total / -1.5"),
        ("multiply x by 1e3", "x * 1000"),
        ("the last 3 items of xs", "xs[-3:]"),
        ("the 3rd item of xs", "xs[2]"),
        ("15% of price", "price * 0.15"),
        ("x with 3 decimals", "f'{x:.3f}'"),
        ("print 'Hello {name}'", "print(f'Hello {name}')"),
        ("replace '-' with '' in s", "s.replace('-', '')"),
        ("the attribute 'size' of x", "x.size"),
        ("the date 2024-01-05", "date(2024, 1, 5)"),
        ("length of cafe\u0301", "len(caf\xe9)"),
    ],
)
def test_complete_coverage_has_no_penalty(python, text, code):
    assert measure_code(python, text, code) == Coverage()


@pytest.mark.parametrize(
    ("text", "code", "field", "value"),
    [
        ("add 37 to x", "x + y", "omitted", "37"),
        ("replace '-' with '' in s", "s.replace('-', ' ')", "omitted", ""),
        ("x is above .5", "x > -5", "altered", "0.5"),
        ("subtract -4 from x", "x - 4", "altered", "-4"),
        ("between 10-20", "randint(10, -20)", "altered", "20"),
        ("divide x by 7", "x / -7", "transformed", "7"),
        ("open ${HOME}/a.txt", "open('/a.txt')", "altered", "${HOME}/a.txt"),
        ("numbers up to 30", "range(31)", "transformed", "30"),
        ("set pin to 007", "pin = '7'", "transformed", "7"),
    ],
)
def test_mismatch_is_classified(python, text, code, field, value):
    coverage = measure_code(python, text, code)
    assert [literal.value for literal in getattr(coverage, field)] == [value]
    assert coverage.penalty > 0


def test_invented_literals_exclude_benign_constants(python):
    assert measure_code(python, "write x", "f(0, 1, 'w', 55, 'secret.txt')").invented == ("55", "secret.txt")


def test_penalties_are_ordered_by_severity(python):
    cases = [("two lists", "a"), ("up to 30", "f(31)"), ("add 1.5", "f(x)"), ("add 1.5", "f(55)")]
    penalties = [measure_code(python, text, code).penalty for text, code in cases]
    assert penalties == sorted(set(penalties))


def test_lark_values(tmp_path):
    (tmp_path / "robot.lark").write_text(LARK_GRAMMAR)
    language = astgen.language(grammar=tmp_path / "robot.lark")
    assert measure_code(language, "go -7", "move -7") == measure_code(language, "go -7", "back -7") == Coverage()
    assert measure_code(language, "go -7", "move 7").altered
    assert measure_code(language, "say 'big dog'", 'say "big"').altered
    assert measure_code(language, "say 'big dog'", 'say "Big Dog"', Tokenizer(spellings=["Title"])) == Coverage()


def test_typed_constants_and_lexicon_values():
    language = astgen.language("lambda-jia")
    tokenizer = Tokenizer(spellings=["clock"]).with_lexicon([("route 66", "main:_rd")])
    code = "( _f 600:_ti main:_rd 281:_fn )"
    assert measure_code(language, "flight 281 at 6am on route 66", code, tokenizer) == Coverage()
    assert measure_code(language, "flight 928 at 6am on route 66", code, tokenizer).altered
