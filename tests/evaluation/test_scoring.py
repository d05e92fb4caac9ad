import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.bleu import BLEU

from astgen.data.examples import BadRows, Example
from astgen.evaluation import Prediction, score_predictions
from astgen.evaluation.bleu import compute_corpus_bleu, compute_sentence_bleu, tokenize_code

EXAMPLES = [
    Example("poll while busy", "while busy:\n    poll()"),
    Example("split on '\\t'", "parts = line . split ( '\\t' )"),
    Example("one", "x = 1"),
]


def score_codes(language, examples, codes, confidences=None, **options):
    predictions = list(map(Prediction, codes, confidences or [1.0] * len(codes), strict=False))
    return score_predictions(language, BadRows().parse_examples(examples, language), predictions, **options)


def test_a_reference_scores_100_against_itself(python):
    report = score_codes(python, EXAMPLES, [[example.code] for example in EXAMPLES])
    assert (report.exact, report.bleu, report.within_beam, report.ill_formed) == (100, 100, 100, 0)
    assert score_codes(python, [Example("x", "x")], [["x"]]).bleu == 100


def test_a_wrong_body_is_a_miss_and_later_rows_stay_aligned(python):
    report = score_codes(python, EXAMPLES, [["while busy: pass"], ['parts = line.split("\\t")'], ["x = 1"]])
    assert [outcome.correct for outcome in report.outcomes] == [False, True, True]


def test_literals_count_and_later_candidates_count_within_the_beam(python):
    predictions = [["while busy"], ["f(a=1, a=2)"], ["x = 1.0", "x = 1"]]
    report = score_codes(python, EXAMPLES, predictions)
    assert (report.exact, round(report.within_beam), report.ill_formed) == (0, 33, 2)


def test_unseen_scores_exclude_training_pairs(python):
    report = score_codes(python, EXAMPLES, [["pass"], [EXAMPLES[1].code], ["x = 1"]], training=EXAMPLES[2:])
    assert (report.unseen_examples, report.unseen_exact) == (2, 50)


def test_paper_protocol_compares_quoted_strings_by_placeholder(python):
    report = score_codes(
        python, EXAMPLES[1:2], [["parts = line.split('\\\\t')"]], protocol={"bleu": "corpus", "placeholders": True}
    )
    assert (report.exact, report.papers["exact"]) == (0, 100)


def test_misses_are_classified_and_shown_side_by_side(python):
    examples = [*EXAMPLES, Example("twice\x1b[2J", "f(a=1, a=2)"), Example("two", "y = 2")]
    codes = [["pass"], ["parts", "parts = line.split('\\t')"], ["x = 7"], ["f(a=1)"], ["y = 2"]]
    report = score_codes(python, examples, codes, [0.9, 0.2, 0.6, 0.1, 1.0])
    assert [outcome.miss for outcome in report.misses] == ["wrong shape", "wrong value", "ranked lower", "excluded"]
    explanation = report.explain(count=2, width=35)
    assert "  while busy:     | pass\n      poll()      |\n" in explanation
    assert "x = 1           | x = 7" in explanation
    assert "parts" not in explanation
    assert "\x1b" not in report.explain()


def test_the_calibration_error_against_a_worked_example(python):
    # Three answers at 0.9, of which two are correct, and an incorrect one at 0.1.
    report = score_codes(python, [EXAMPLES[2]] * 4, [["x = 1"], ["x = 1"], ["x"], ["x"]], [0.9, 0.9, 0.9, 0.1])
    assert report.calibration_error == pytest.approx(3 / 4 * (0.9 - 2 / 3) + 1 / 4 * 0.1)


def test_tokenize_code_splits_symbols_and_camel_case():
    assert " ".join(tokenize_code("myList_2.get('a', \"B\")")) == "my List_2 . get ( ` a ` , ` B ` )"


def test_bleu_against_a_worked_example():
    # The precisions are 4/5, 3/4, 2/3 and 1/2, and the prediction is one token short.
    assert compute_corpus_bleu(["a b c d x"], ["a b c d e f"]) == pytest.approx(
        100 * 0.2**0.25 * 2.718281828 ** (1 - 6 / 5)
    )
    assert compute_corpus_bleu(["a b c x e"], ["a b c d e"]) == 0
    assert compute_sentence_bleu(["a b c x e"], ["a b c d e"]) == pytest.approx(
        100 * (4 / 5 * 2 / 4 * 1 / 3 * 1 / 4) ** 0.25
    )


@given(st.lists(st.tuples(st.text("ab (", max_size=12), st.text("ab (", max_size=12), st.booleans()), min_size=1))
def test_corpus_bleu_equals_sacrebleu(rows):
    references = [reference for reference, _, _ in rows]
    predictions = [reference if is_exact else prediction for reference, prediction, is_exact in rows]
    hypotheses, targets = ([" ".join(tokenize_code(code)) for code in codes] for codes in (predictions, references))
    expected = BLEU(tokenize="none", smooth_method="none", effective_order=True).corpus_score(hypotheses, [targets])
    assert compute_corpus_bleu(predictions, references) == pytest.approx(expected.score)


@pytest.mark.parametrize("bleu", ["corpus", "sentence"])
def test_paper_bleu_scores_the_astor_reprint(python, bleu):
    # astor omits the redundant parentheses that ast.unparse prints.
    reference = "x = 1, 2\ny = sum(a for a in b)"
    report = score_codes(
        python, [Example("a", reference)], [["x = (1, 2)\ny = sum((a for a in b))"]], protocol={"bleu": bleu}
    )
    assert report.papers == {"exact": 100, "bleu": 100}


@pytest.mark.parametrize(
    ("expected", "produced", "exact"),
    [
        ('print( f"{a} b" )', "print(f'{a} b')", 100),
        ("match x:\n case 1: pass", "match x:\n    case 1:\n        pass", 100),
        ("import csv", "lazy import csv", 0),
        ("x = 1", "x = 1.0", 0),
        ("x = 1", "x = (", 0),
    ],
)
def test_paper_exact_match_handles_syntax_newer_than_astor(python, expected, produced, exact):
    report = score_codes(python, [Example("a", expected)], [[produced]], protocol={"bleu": "corpus"})
    assert report.papers["exact"] == exact


def test_scores_are_the_same_with_and_without_trees(python):
    codes = [["pass"], ["parts", "parts = line.split('\\t')"], ["x = 1"]]
    predictions = [Prediction(beam, 1.0, [python.parse(code) for code in beam]) for beam in codes]
    report = score_predictions(python, BadRows().parse_examples(EXAMPLES, python), predictions)
    assert report == score_codes(python, EXAMPLES, codes)
