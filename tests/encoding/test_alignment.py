import pytest

from astgen.encoding.alignment import align_words

OCCURRENCES = [("CAT", ["the", "cat"]), ("DOG", ["the", "dog"]), ("CAT", ["a", "cat"]), ("DOG", ["a", "dog"])]


def test_target_aligns_with_the_source_that_always_cooccurs():
    probabilities = align_words(OCCURRENCES)
    assert probabilities["CAT", "cat"] == pytest.approx(1)
    assert probabilities["CAT", "the"] == probabilities["DOG", "the"] == pytest.approx(0.5)


def test_prior_weights_break_ties_between_sources():
    probabilities = align_words([("CAT", ["the", "cat"])], prior_weights=[1, 5], source_counts={"the": 2, "cat": 2})
    assert probabilities["CAT", "cat"] == pytest.approx(0.5, abs=0.001)
    assert probabilities["CAT", "the"] < 0.001


def test_empty_input():
    assert align_words([]) == {}
