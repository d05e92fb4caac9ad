import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen.confidence.calibration import Calibration

CHANCES = st.floats(0, 1)


def test_an_overconfident_model_is_corrected():
    random = np.random.default_rng(0)
    odds = random.normal(2, 4, 5_000)
    right = random.random(5_000) < 1 / (1 + np.exp(1 - odds / 2))
    fitted = Calibration.fit(1 / (1 + np.exp(-odds)), right)
    assert (fitted.slope, fitted.bias) == pytest.approx((0.5, -1), abs=0.1)


@given(st.lists(st.tuples(CHANCES, st.booleans()), min_size=1), CHANCES, CHANCES)
def test_any_dev_data_gives_probabilities_in_order(outcomes, first, second):
    fitted = Calibration.fit(*zip(*outcomes, strict=True))
    assert 0 <= fitted(min(first, second)) <= fitted(max(first, second)) <= 1


def test_the_confidences_of_a_request_fall_and_add_up_to_at_most_one(model):
    for text in ("call f with x", "purple monkey dishwasher"):
        confidences = [one.confidence for one in model.candidates(text)]
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1 + 1e-9
        assert model.generate(text, min_confidence=0).confidence == pytest.approx(confidences[0], abs=0.01)


def test_training_calibrates_on_the_dev_data_and_saves_it(pairs, tiny, tmp_path):
    half_wrong = [{**pair, "code": "pass"} if number % 2 else pair for number, pair in enumerate(pairs)]
    settings = {**tiny, "learning_rate": 0.02, "label_smoothing": 0}
    astgen.train(data=pairs, dev=half_wrong, language="python", out=tmp_path, steps=60, settings=settings, quiet=True)
    answers = astgen.load(tmp_path).generate_batch(pair["text"] for pair in pairs)
    assert np.mean([np.exp(best.score) for best in answers]) > 0.8
    assert np.mean([best.confidence for best in answers]) == pytest.approx(0.5, abs=0.1)
