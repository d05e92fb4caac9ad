from hypothesis import given
from hypothesis import strategies as st

from astgen.confidence.calibration import Calibration
from astgen.confidence.estimator import ConfidenceEstimator, find_symbols
from astgen.confidence.scope import WORD_CLASSES, list_words
from astgen.encoding.coverage import Coverage
from astgen.encoding.tokens import Tokenizer
from astgen.training.expectations import fit_expectations
from astgen.training.privacy import find_rare_items
from astgen.training.scope import fit_scope

REQUESTS = st.lists(st.lists(st.text("abc", min_size=1, max_size=2), min_size=1, max_size=5), min_size=1, max_size=30)
BUNDLED = [["hello"], ["good", "morning"], ["hello", "there"]]


def estimate_confidence(estimator, text, code, coverage=None):
    request = estimator.assess_request(Tokenizer()(text), code)
    evidence, doubts = estimator.assess_answer(request, code, coverage or Coverage(), 0.99)
    return estimator.compute_confidence(evidence, Calibration()), doubts


def test_literals_are_not_read_as_words():
    words = list_words(Tokenizer()('Write "how is the weather" 10,000 times'))
    assert words == ["write", "<string>", "<number>", "times"]


@given(REQUESTS, REQUESTS)
def test_scope_names_no_rare_word(requests, supplied):
    scope = fit_scope(requests, [], BUNDLED, supplied)
    common_words = {*({*words for words in group} - find_rare_items(group)) for group in (requests, supplied)}
    assert scope.weights.keys() <= {*common_words, *WORD_CLASSES, "hello", "good", "morning", "there"}


def test_bundled_requests_that_resemble_training_requests_are_dropped():
    requests = [["switch", state, room] for state in ("on", "off") for room in ("hall", "attic", "porch")] * 3
    bundled = [*BUNDLED * 3, ["switch", "off", "hall", "please"]]
    scope = fit_scope(requests, [], bundled, [])
    assert "please" not in scope.weights
    assert scope.compute_log_odds(["hello"]) < 0 < scope.compute_log_odds(["switch", "off", "hall", "please"])


def test_ignored_negation_lowers_confidence():
    pairs = [("x is not y", "x != y")] * 10 + [("x is y", "x == y")] * 30
    expectations = fit_expectations([text.split() for text, _ in pairs], [find_symbols(code) for _, code in pairs])
    estimator = ConfidenceEstimator(expectations=expectations)
    confidence, doubts = estimate_confidence(estimator, "a is not b", "a == b")
    assert confidence < estimate_confidence(estimator, "a is not b", "a != b")[0]
    assert doubts == ("it seems to ignore 'not'",)


def test_altered_literal_is_never_confident():
    text = "divide total by 10,000"
    coverage = Coverage(altered=tuple(Tokenizer()(text).literals), penalty=1.0)
    confidence, doubts = estimate_confidence(ConfidenceEstimator(), text, "total / 10", coverage)
    assert confidence < 0.5
    assert doubts == ("it alters '10000'",)
