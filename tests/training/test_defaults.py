import pytest

from astgen.data.examples import BadRows, Example
from astgen.training.job import Job, build_user_job
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.defaults import choose_default_minutes, choose_default_settings
from astgen.training.neural.prepare import prepare_data


@pytest.fixture
def build_job(python):
    return lambda rows: build_user_job(python, [Example(*row, f"row {n}") for n, row in enumerate(rows)], [], BadRows())


def test_size_and_schedule_follow_the_data_and_the_budget(build_job, python):
    row = build_job([("call f", "f()")]).train

    def build_config(rows, minutes=None):
        job = Job(python, row * rows)
        return TrainingConfig.from_settings(
            choose_default_settings(job, minutes or choose_default_minutes(job), is_fine_tuning=False), {}
        )

    widths = [build_config(*case).network.width for case in ((3,), (16_000, 0.5), (16_000,), (1_000_000,))]
    assert widths == [128, 128, 192, 256]
    assert [build_config(rows).hold_out for rows in (3, 400)] == [0, 0.1]
    assert (
        build_config(3).recombine_entities
        > build_config(400).recombine_entities
        > build_config(16_000).recombine_entities
        == 0
    )


@pytest.mark.parametrize(
    ("text", "code", "spellings", "words"),
    [
        ("call f with 'a b c'", "f('a b c')", [], 1),
        ("greet New Delhi", "hi('New Delhi')", [], 3),
        ("set Top Speed to three", "top_speed = 3", ["digits", "snake_case"], 3),
        ("greet ana", "hi('Ana')", ["Title"], 1),
        ("the area", "select(AREA, from_table, ORDER)", [], 1),
    ],
)
def test_copying_is_widened_only_as_far_as_the_pairs_need(build_job, text, code, spellings, words):
    settings = choose_default_settings(build_job([(text, code)]), 1, is_fine_tuning=False)
    assert (settings["spellings"], settings["phrase_words"]) == (spellings, words)


def test_held_out_requests_are_not_trained_on_in_any_form(build_job):
    rows = [(f"word{n} word{n}", code) for n in range(100) for code in (f"x = {n}", f"y = {n}")]
    prepared = prepare_data(build_job(rows), TrainingConfig(hold_out=0.1, min_word_count=1), BadRows())
    assert (len(prepared.dev), len(prepared.examples)) == (20, 180)
    assert {row.text.split()[0] for row in prepared.dev}.isdisjoint(prepared.vocabulary.words)


def test_rows_beyond_the_sample_are_still_validated_and_encoded(build_job, monkeypatch):
    monkeypatch.setattr("astgen.training.neural.prepare._SAMPLE_SIZE", 5)
    rows = [(f"letter {n}", f"'{chr(0x3B1 + n)}'") for n in range(20)] + [("", "x"), ("twice", "f(a=1, a=2)")]
    prepared = prepare_data(build_job(rows), TrainingConfig(), bad_rows := BadRows())
    assert len(prepared.examples) == 20
    assert str(bad_rows).startswith("2 bad rows")
