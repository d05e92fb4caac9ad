import astgen
from astgen.encoding.tokens import Tokenizer
from astgen.search.rescorers.alignment import AlignmentRescorer

ROWS = [
    ("cheap jobs", "job(A), low(A)"),
    ("remote jobs", "job(A), home(A)"),
    ("jobs", "job(A)"),
    ("jobs in pune", "job(A), at(A, pune)"),
]


def test_a_dropped_or_an_invented_condition_scores_lower():
    prolog, tokenize = astgen.language("prolog"), Tokenizer()
    rescorer = AlignmentRescorer.fit([(tokenize(text), prolog.parse(code)) for text, code in ROWS], weight=1.0)
    codes = ["job(A), low(A), home(A)", "job(A), low(A)", "job(A), low(A), home(A), at(A, pune)"]
    right, dropped, invented = (
        rescorer.compute_score(tokenize("cheap remote jobs"), prolog.parse(code)) for code in codes
    )
    assert right > max(dropped, invented)


def test_a_length_bonus_promotes_longer_code_and_survives_saving(create_random_model, python, tmp_path):
    model = create_random_model(python, "f(x)", max_steps=14)
    plain = {candidate.code: candidate.score for candidate in model.candidates("call g", beam=8)}
    model.rescorers = [AlignmentRescorer.fit([], weight=0.0, length_bonus=50.0)]
    model.save(tmp_path)
    candidates = astgen.load(tmp_path).candidates("call g", beam=8)
    gains = [round((candidate.score - plain[candidate.code]) / 50) for candidate in candidates]
    assert gains == sorted(gains, reverse=True)
    assert gains[0] > gains[-1] > 0
