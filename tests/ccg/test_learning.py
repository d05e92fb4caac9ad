import json
import shutil
import subprocess
import sys

import pytest

import astgen
from astgen import AstgenError, Refusal
from astgen.ccg import parse_category
from astgen.ccg.genlex import generate_triggers
from astgen.errors import RequestError
from astgen.semantics.normal import normalize_term

UNSEEN_PAIRS = {
    "Buses from Lima to San Juan.": "( lambda $0 e ( and ( bus $0 ) ( from $0 lima:ci ) ( to $0 san_juan:ci ) ) )",
    "show me the cheapest buses from quito": "( argmin $0 ( and ( bus $0 ) ( from $0 quito:ci ) ) ( fare $0 ) )",
    "count trains quito to oslo": "( count $0 ( and ( train $0 ) ( from $0 quito:ci ) ( to $0 oslo:ci ) ) )",
}


@pytest.mark.parametrize(
    ("category", "meaning"),
    [
        ("NP", "utah"),
        ("N", "(lambda $x (state $x))"),
        ("N/N", "(lambda $f:<e,t> (lambda $x (and ($f $x) (state $x))))"),
        (r"(S\NP)/NP", "(lambda $y (lambda $x (borders $x $y)))"),
        (r"(N\N)/NP", "(lambda $y (lambda $f:<e,t> (lambda $x (and ($f $x) (borders $x $y)))))"),
        ("NP/N", "(lambda $f:<e,t> (argmax (lambda $x ($f $x)) (lambda $x (size $x))))"),
        ("NP/NP", "(lambda $x (capital $x))"),
    ],
)
def test_genlex_triggers(category, meaning):
    form = normalize_term("(capital (argmax (lambda $x (and (state $x) (borders $x utah))) (lambda $x (size $x))))")
    assert (parse_category(category), normalize_term(meaning)) in generate_triggers(form)


@pytest.mark.parametrize("update", ["perceptron", "likelihood"])
def test_compositional_generalization(train_ccg, tmp_path, update):
    model = train_ccg(tmp_path, settings={"update": update})
    assert {text: model.generate(text).code for text in UNSEEN_PAIRS} == UNSEEN_PAIRS


def test_candidate_has_tree_actions_and_derivation(learned_model):
    best = learned_model.generate("count trains quito to oslo")
    assert learned_model.language.replay(best.actions) == best.tree
    assert "missing-word" in best.derivation.relaxed
    assert str(learned_model.explain("count trains quito to oslo")) == str(best.derivation)
    assert learned_model.score("count trains quito to oslo", best.code) == pytest.approx(best.score)


def test_explain_derivable_form(learned_model):
    other = learned_model.explain(
        "trains quito to oslo", "(lambda $0 e (and (train $0) (to $0 quito:ci) (to $0 oslo:ci)))"
    )
    assert other.score < learned_model.generate("trains quito to oslo").score
    with pytest.raises(AstgenError, match="no derivation"):
        learned_model.explain("trains to oslo", "(lambda $0 e (bus $0))")


def test_unknown_words_are_skipped_or_inferred(learned_model):
    plain, padded = learned_model.generate("trains to oslo"), learned_model.generate("trains yonder to oslo")
    assert (padded.code, padded.derivation.skipped) == (plain.code, ["yonder"])
    assert padded.confidence < plain.confidence
    assert learned_model.generate("train to oslo").code == plain.code
    assert "( line $0 77:ln )" in learned_model.generate("trains on line 77").code


def test_declines_unparsable_and_low_confidence_requests(learned_model):
    answered, *refusals = learned_model.generate_batch(["trains to oslo", "good morning", "", "trains " * 51])
    assert answered
    assert [type(result) for result in refusals] == [Refusal] * 3
    assert "lacks: good, morning" in refusals[0].error
    assert "the limit is 50" in refusals[2].error
    with pytest.raises(RequestError, match=r"declined: the best answer has confidence .*, below 0.9"):
        learned_model.changed(decline_below=0.9).generate("trains yonder to oslo")


def test_precision_excludes_declined_requests(learned_model):
    rows = [
        *list(UNSEEN_PAIRS.items())[:2],
        *((text, "(lambda $0 e (bus $0))") for text in ("trains to oslo", "hello")),
    ]
    report = astgen.evaluate(learned_model, data=[{"text": text, "code": code} for text, code in rows])
    assert [report.scores()[name] for name in ("precision", "recall", "f1")] == pytest.approx([200 / 3, 50, 400 / 7])
    assert (report.ill_formed, report.outcomes[-1].miss) == (0, "declined")
    assert "precision" in str(report)


def test_edited_lexicon_is_loaded(ccg_directory, tmp_path):
    path = shutil.copytree(ccg_directory, tmp_path / "edited") / "lexicon.lex"
    remaining_lines = [line for line in path.read_text().splitlines() if not line.startswith("quito")]
    path.write_text("\n".join([*remaining_lines, "Coaches :- N : (lambda $0 (bus $0))", "big apple :- NP : nyc:ci"]))
    model = astgen.load(path.parent)
    assert model.generate("coaches to big apple").code == "( lambda $0 e ( and ( bus $0 ) ( to $0 nyc:ci ) ) )"
    assert not model.generate_batch(["quito"])[0]
    path.write_text("coaches = bus")
    with pytest.raises(AstgenError, match=r"lexicon\.lex, line 1"):
        astgen.load(path.parent)


def test_form_outside_signature_is_declined(ccg_directory, tmp_path):
    path = shutil.copytree(ccg_directory, tmp_path / "edited") / "lexicon.lex"
    path.write_text("boats :- N : (lambda $0 (boat $0))")
    with pytest.raises(RequestError, match="declined: no parse gives a form that the language admits"):
        astgen.load(path.parent).generate("boats")


def test_names_are_learned_without_lexicon(tmp_path):
    typed = "(lambda $0:e (and:<t*,t> ({}:<e,t> $0) (in:<e,<c,t>> $0 {}:c)))"
    for language, code in {
        "lambda-typed": typed,
        "lambda-jia": "( _count $0 ( _and ( _{} $0 ) ( _in $0 {}:_c ) ) )",
    }.items():
        new, *pairs = [
            {"text": f"{noun}s in {city}", "code": code.format(noun, city)}
            for noun in ("park", "museum", "school")
            for city in ("oslo", "lima", "perth")
        ]
        model = astgen.train(data=pairs, language=language, decoder="ccg", out=tmp_path / language, quiet=True)
        assert model.generate(new["text"]).code == new["code"]


def test_ontology_supplies_unseen_names(tmp_path):
    rivers = ["red", "blue", "snake", "pearl", "white", "gila", "rock", "powder", "pecos", "long_green"]
    (tmp_path / "names.ont").write_text(" ".join(["len:<r,i>", *(f"{name}_river:r" for name in rivers)]))
    pairs = [{"text": f"length of the {name} river", "code": f"(len:<r,i> {name}_river:r)"} for name in rivers[:3]]
    options = {"language": "lambda-typed", "ontology": [tmp_path / "names.ont"], "decoder": "ccg", "quiet": True}
    model = astgen.train(data=pairs, out=tmp_path / "model", **options)
    assert model.generate("length of the Long Green").code == "(len:<r,i> long_green_river:r)"


def test_saved_model_keeps_equality_features(train_ccg, travel_pairs, tmp_path):
    code = "(lambda $0 e (exists $1 (and (to $1 {}:ci) (= (fare $1) $0))))"
    fares = [{"text": f"fares to {city}", "code": code.format(city)} for city in ("oslo", "lima", "cairo")]
    model = train_ccg(tmp_path, data=travel_pairs + fares, settings={"new_entry_cost": 0})
    best = model.generate("fares to quito")
    assert model.language.pretty(best.tree) == "λx. ∃y. to(y, quito) ∧ fare(y) = x"
    assert set(model.parser.meanings.analyze(best.derivation.root.item.form).features) <= set(model.parser.weights)


def test_words_with_lexicon_delimiters_round_trip(train_ccg, travel_pairs, tmp_path):
    unusual_pairs = [{**pair, "text": f"see http://a.b :-) {pair['text']}"} for pair in travel_pairs[:7]]
    assert not train_ccg(tmp_path, data=unusual_pairs).generate(unusual_pairs[0]["text"]).derivation.skipped


def test_training_is_deterministic_given_seed(train_ccg, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_ccg(tmp_path / name, steps=20, seed=seed)
    first, repeated, other = ((tmp_path / name / "lexicon.lex").read_text() for name in "abc")
    assert first == repeated != other


def test_time_budget_stops_training_and_logs_to_stderr(train_ccg, tmp_path, capsys):
    train_ccg(tmp_path, minutes=1e-6, quiet=False)
    out, err = capsys.readouterr()
    assert not out
    assert "epoch 1" in err
    assert "the budget ended" in err


def test_validation_set_calibrates_confidence(train_ccg, learned_model, travel_pairs, tmp_path):
    wrong = [{**pair, "code": "(lambda $0 e (bus $0))"} for pair in travel_pairs]
    calibrated, uncalibrated = (
        model.generate("trains to oslo") for model in (train_ccg(tmp_path, dev=wrong), learned_model)
    )
    assert calibrated.confidence < uncalibrated.confidence - 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"width": 64}}, "unknown setting 'width'; the settings are: epochs"),
        ({"settings": {"epochs": 0}}, "epochs=0: should be greater than or equal to 1"),
        ({"settings": {"decline_below": 2}}, "decline_below=2: should be less than 1"),
        ({"settings": {"without": "magic"}}, "unknown rule"),
        ({"settings": {"lexicons": "absent.lex"}}, "cannot read absent.lex"),
        ({"language": "python", "data": [{"text": "one", "code": "1"}], "lexicon": None}, "not python"),
        ({"data": [{"text": "so " * 60, "code": "a"}]}, "60 words"),
    ],
)
def test_invalid_training_options(train_ccg, tmp_path, options, message):
    with pytest.raises(AstgenError, match=message):
        train_ccg(tmp_path, **options)


def test_commands_do_not_import_torch(travel_pairs, tmp_path):
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, travel_pairs[:14])))
    script = """
import shlex, sys
from astgen.cli import app
for line in (
    "train --data pairs.jsonl --language lambda --decoder ccg --set epochs=2 --out model",
    "generate --model model --input pairs.jsonl",
    "generate --model model 'trains yonder to oslo'",
    "evaluate model --data pairs.jsonl --json",
):
    app(shlex.split(line), standalone_mode=False)
assert "torch" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert "note: skipped yonder" in run.stderr
    assert json.loads(run.stdout.splitlines()[-1])["recall"] > 80


def test_saved_model_omits_seed_lexicon_path(train_ccg, tmp_path):
    (tmp_path / "private.lex").write_text("coaches :- N : (lambda $x (bus $x))")
    model = train_ccg(tmp_path / "model", steps=5, settings={"lexicons": str(tmp_path / "private.lex")})
    assert model.lexicon.lookup(("coaches",))
    assert "private" not in (tmp_path / "model" / "model.json").read_text()


def test_overwrite_with_other_decoder_replaces_only_model_files(train_ccg, tiny, tmp_path):
    def list_files():
        return {path.name for path in tmp_path.iterdir()}

    neural = {"decoder": "lstm", "steps": 1, "settings": tiny, "overwrite": True}
    (tmp_path / "lexicon.lex").write_text("// the user's own")
    train_ccg(tmp_path, **neural)
    train_ccg(tmp_path, **neural)
    assert list_files() == {"model.json", "weights.safetensors", "lexicon.lex"}
    train_ccg(tmp_path, steps=5, overwrite=True)
    assert list_files() == {"model.json", "lexicon.lex", "lexicon-2.lex"}
    train_ccg(tmp_path, **neural)
    assert list_files() == {"model.json", "weights.safetensors", "lexicon.lex"}
    assert (tmp_path / "lexicon.lex").read_text() == "// the user's own"


def test_refusal_distinguishes_declined_from_invalid(learned_model):
    declined, invalid = learned_model.changed(second_pass=False).generate_batch(["trains yonder", ""])
    assert declined.declined == "the sentence has no parse; the lexicon lacks: yonder"
    assert (invalid.error, invalid.declined) == ("the request is empty", None)
