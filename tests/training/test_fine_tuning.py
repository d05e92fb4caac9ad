import pytest

import astgen
from astgen import AstgenError

NEW_PAIRS = [(f"wipe {name}", f"{name}.truncate()") for name in ("log", "table", "disk", "sheet")]


def test_fine_tuning_grows_the_vocabulary_and_keeps_what_was_known(model, tiny_model_directory, pairs, tmp_path):
    data = NEW_PAIRS + pairs[:10]
    tuned = astgen.train(
        data=data, base=tiny_model_directory, out=tmp_path, steps=80, settings={"learning_rate": 0.003}, quiet=True
    )
    assert "wipe" in set(tuned.vocabulary.words) - set(model.vocabulary.words)
    assert tuned.vocabulary.pieces[: len(model.vocabulary.pieces)] == model.vocabulary.pieces
    assert tuned.generate("wipe journal").code == "journal.truncate()"
    assert astgen.evaluate(tuned, data=pairs).exact == 100


def test_before_it_learns_a_grown_model_answers_as_its_base(model, pairs, tmp_path):
    tuned = astgen.train(data=NEW_PAIRS, base=model, out=tmp_path, steps=1, settings={"learning_rate": 0}, quiet=True)
    texts = [pair["text"] for pair in pairs[:10]] + ["wipe journal"]
    expected = [best.code for best in model.generate_batch(texts, min_confidence=0)]
    assert [best.code for best in tuned.generate_batch(texts, min_confidence=0)] == expected


def test_a_built_in_language_is_compared_by_name(tmp_path):
    tuned = astgen.train(data=NEW_PAIRS, base="django", language="python", out=tmp_path, steps=1, quiet=True)
    assert tuned.language.grammar.text == astgen.load("django").language.grammar.text


def test_a_signature_keeps_its_predicates_and_takes_new_ones(tiny, tmp_path):
    options = {"steps": 2, "quiet": True}
    base = astgen.train(data=[("big", "big(A)")], language="prolog", out=tmp_path / "a", settings=tiny, **options)
    tuned = astgen.train(data=[("near", "near(A, B)")], base=base, out=tmp_path / "b", **options)
    assert (base.language.symbols, tuned.language.symbols) == (["big"], ["big", "near"])


def test_a_bundled_model_takes_a_new_name(tmp_path):
    form = "(lambda $0:e (next_to:<lo,<lo,t>> $0 atlantis:s))"
    tuned = astgen.train(data=[("what borders atlantis", form)], base="geo", out=tmp_path, steps=25, quiet=True)
    assert tuned.generate("what borders atlantis").code == form


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"width": 64}}, "width=64: it comes from the base model"),
        ({"language": "prolog"}, "another grammar"),
        ({"lexicon": [("a", "b")]}, "keeps the lexicon"),
    ],
)
def test_inherited_settings_cannot_be_overridden(model, tmp_path, options, message):
    with pytest.raises(AstgenError, match=message):
        astgen.train(data=NEW_PAIRS, base=model, out=tmp_path, **options)


def test_the_base_is_never_overwritten(tiny_model_directory):
    with pytest.raises(AstgenError, match="another directory"):
        astgen.train(data=NEW_PAIRS, base=tiny_model_directory, out=tiny_model_directory, overwrite=True)
