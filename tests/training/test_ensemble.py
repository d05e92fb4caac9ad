from statistics import fmean

import pytest

import astgen
from astgen.confidence.calibration import Calibration


@pytest.fixture(scope="module")
def train(pairs, tiny):
    def train_model(directory, seed=0, base=None, **settings):
        settings = {**({} if base else tiny), "learning_rate": 0.02, "recombine_entities": 1, **settings}
        options = {"language": "python", "steps": 12, "quiet": True, "overwrite": True}
        return astgen.train(
            data=pairs, dev=pairs[:5], out=directory, seed=seed, base=base, settings=settings, **options
        )

    return train_model


def test_an_ensemble_scores_by_the_mean_of_models_with_consecutive_seeds(train, tmp_path):
    train(tmp_path / "both", seed=3, ensemble=2)
    both = astgen.load(tmp_path / "both")
    members = [train(tmp_path / str(seed), seed) for seed in (3, 4)]
    candidates = both.candidates("call f with x")
    assert len(candidates) > 1
    assert [candidate.score for candidate in candidates] == sorted(
        (candidate.score for candidate in candidates), reverse=True
    )
    for candidate in candidates:
        scores = [member.explain("call f with x", candidate).score for member in members]
        assert scores[0] != scores[1]
        assert candidate.score == pytest.approx(fmean(scores), abs=1e-3)


def test_fine_tuning_keeps_every_network_and_overwriting_leaves_none_behind(train, tmp_path):
    base = train(tmp_path / "base", ensemble=2)
    assert "2 networks" in repr(train(tmp_path / "tuned", base=base))
    train(tmp_path / "tuned")
    assert {path.name for path in (tmp_path / "tuned").iterdir()} == {"model.json", "weights.safetensors"}


def test_without_dev_data_a_fine_tuned_ensemble_keeps_the_calibration(train, pairs, tmp_path):
    base = train(tmp_path / "base", ensemble=2)
    tuned = astgen.train(data=pairs, base=base, out=tmp_path / "tuned", steps=1, quiet=True)
    assert tuned.calibration == base.calibration != Calibration()
