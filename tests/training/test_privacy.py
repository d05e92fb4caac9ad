"""Rare text that is only read or copied is not stored in a model."""

import pytest

import astgen

CITIES = ["oslo", "lima", "cairo", "perth"]
CCG_PAIRS = [
    (f"{noun}s in {city}", f"(lambda $0 e (and ({noun} $0) (in $0 {city}:c)))")
    for noun in ("park", "school", "museum")
    for city in CITIES
]


def read_saved_text(directory):
    return b"".join(path.read_bytes() for path in directory.iterdir()).lower()


@pytest.mark.parametrize("settings", [{}, {"min_word_count": 1, "lower_case": True}, {"decoder": "seq2seq"}])
def test_a_neural_model_stores_no_rare_request_text(pairs, tiny, tmp_path, settings):
    private_pairs = [
        ('set token to "Hunter2Secret"', "token = 'Hunter2Secret'"),
        ("log in with HUNTER2SECRET", "login('keyhunter2secret', 'Hunter')"),
        ('set phrase to "swordfish"', "phrase = 'swordfish'"),
        *(("call f with swordfish", code) for code in ("f(swordfish)", "g(swordfish)", "h(swordfish)")),
        ("call f for wilhelmina", "f()"),
        ("call g for Wilhelmina", "g()"),
    ]
    data = [*((pair["text"], pair["code"]) for pair in pairs), *private_pairs]
    settings = {**tiny, "rerank": 0.5, "recombine_entities": 1, **settings}
    astgen.train(data=data, language="python", out=tmp_path, steps=2, settings=settings, quiet=True)
    saved_text = read_saved_text(tmp_path)
    assert [word for word in (b"hunter", b"secret", b"swordfish", b"wilhelmina") if word in saved_text] == []


def test_hashed_words_are_still_told_apart_and_survive_fine_tuning(tiny, tmp_path):
    # The requests differ in one rare word, and not in its prefix, suffix or shape.
    data = [("contraction", "shrink()"), ("connection", "connect()"), ("conversion", "convert()")]
    settings = {**tiny, "min_word_count": 1, "word_dropout": 0, "learning_rate": 0.02, "recombine_entities": 0}
    base = astgen.train(data=data, language="python", out=tmp_path / "base", steps=80, settings=settings, quiet=True)
    tuned = astgen.train(data=data, base=tmp_path / "base", out=tmp_path / "tuned", steps=1, quiet=True)
    assert [tuned.generate(text).code for text, _ in data] == [code for _, code in data]
    assert tuned.vocabulary.words == base.vocabulary.words
    assert b"contraction" not in read_saved_text(tmp_path / "tuned")


def test_a_ccg_stores_a_rare_word_only_if_it_carries_meaning(tmp_path):
    parks = "(lambda $0 e (and (park $0) (in $0 {}:c)))"
    data = [
        *CCG_PAIRS,
        ("parks in oslo Hunter2Secret", parks.format("oslo")),
        ("parks in Tr0ub4dor", parks.format("tr0ub4dor")),
        ("Tr0ub4dor parks", parks.format("tr0ub4dor")),
        ("swordfish parks in lima", parks.format("lima")),
        ("parks in swordfish cairo", parks.format("cairo")),
        ("zoos in lima", "(lambda $0 e (and (zoo $0) (in $0 lima:c)))"),
    ]
    model = astgen.train(data=data, language="lambda", decoder="ccg", out=tmp_path, quiet=True)
    saved_text = read_saved_text(tmp_path)
    assert [word for word in (b"hunter", b"tr0ub4dor", b"swordfish") if word in saved_text] == []
    assert "( zoo $0 )" in model.generate("zoos in lima").code
    assert model.generate("swordfish parks in lima").code == model.generate("parks in lima").code
