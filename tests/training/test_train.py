import json
from pathlib import Path

import pytest

import astgen
from astgen import AstgenError
from astgen.errors import ModelError, TrainingError
from astgen.evaluation import Prediction, score_predictions
from astgen.training.confidence import Validation
from astgen.training.neural import loop

ROWS = [("call f", "f()"), ("return x", "return x"), ("set a to 1", "a = 1")]


@pytest.fixture
def train(tiny, tmp_path):
    def run(name="model", data=ROWS, settings=(), **options):
        options = {"steps": 20, "language": "python", "device": "cpu", "quiet": True, **options}
        return astgen.train(data=data, out=tmp_path / name, settings={**tiny, **dict(settings)}, **options)

    return run


def read_weights(directory):
    return (directory / "weights.safetensors").read_bytes()


def test_three_rows_train_with_the_default_settings(tmp_path):
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"text": text, "code": code}) for text, code in ROWS))
    model = astgen.train(data=tmp_path / "rows.jsonl", language="python", out=tmp_path / "model", steps=40, quiet=True)
    assert [model.generate(text).code for text, _ in ROWS] == [code for _, code in ROWS]
    assert model.generate("set total to 250").code == "total = 250"


def test_every_bad_row_is_reported_before_training(train, tmp_path):
    rows = [*ROWS, ("open", "x = ("), ("", "pass"), ("twice", "f(a=1, a=2)"), ("none", None), ("twice", "f(a=1, a=2)")]
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"text": text, "code": code}) for text, code in rows))
    with pytest.raises(
        AstgenError,
        match=r"(?s)rows.jsonl, line 4: .*never closed.*line 5: .*empty.*line 6: .*repeated.*line 7: .*line 8: ",
    ):
        train(data=tmp_path / "rows.jsonl")
    assert not (tmp_path / "model").exists()


def test_bad_rows_are_skipped_only_on_request_and_never_in_silence(train, capsys):
    dev = [("call g", "g()"), ("broken", "g(")]
    model = train(data=[*ROWS, ("open", "x = (")], dev=dev, skip_bad_rows=True)
    assert "skipping 2 bad rows" in capsys.readouterr().err
    with pytest.raises(AstgenError, match=r"(?s)row 2: .*skip.bad.rows"):
        astgen.evaluate(model, data=dev)
    assert astgen.evaluate(model, data=dev, skip_bad_rows=True).examples == 1
    assert "row 2: " in capsys.readouterr().err
    with pytest.raises(AstgenError, match="1 bad row"):
        train("none", [("open", "x = (")], skip_bad_rows=True)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_seed_and_a_step_count_fix_the_weights(train, tmp_path, pairs, precision):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(name, pairs, {"precision": precision}, seed=seed, steps=8)
    assert read_weights(tmp_path / "a") == read_weights(tmp_path / "b") != read_weights(tmp_path / "c")


@pytest.mark.parametrize(("steps", "learning_rate"), [(40, 50), (1, 1e9)])
def test_divergence_keeps_the_earlier_model(train, tmp_path, pairs, steps, learning_rate):
    train(steps=2)
    expected = read_weights(tmp_path / "model")
    with pytest.raises(TrainingError, match=r"diverged.*learning_rate="):
        train(data=pairs, settings={"learning_rate": learning_rate}, steps=steps, overwrite=True)
    assert read_weights(tmp_path / "model") == expected


def test_a_loaded_base_survives_a_failed_run_in_its_directory(train, tmp_path, pairs):
    expected = train().candidates("call f")
    options = {"out": tmp_path / "model", "overwrite": True, "steps": 40, "quiet": True}
    with pytest.raises(TrainingError, match="diverged"):
        astgen.train(data=pairs, base=astgen.load(tmp_path / "model"), settings={"learning_rate": 50}, **options)
    assert astgen.load(tmp_path / "model").candidates("call f") == expected


def test_untrained_weights_never_load(train, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.Optimizer, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train()
    with pytest.raises(ModelError, match=r"unfinished training run.*`resume=True`$"):
        astgen.load(tmp_path / "model")
    assert not list(tmp_path.rglob("model.json"))


def test_an_interrupted_overwrite_keeps_the_earlier_model_and_resumes(train, tmp_path, monkeypatch):
    train("uninterrupted", seed=1)
    expected = train().candidates("call f")
    save_checkpoint = loop.save_checkpoint

    def save_and_interrupt(*arguments):
        save_checkpoint(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "save_checkpoint", save_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(seed=1, overwrite=True)
    assert astgen.load(tmp_path / "model").candidates("call f") == expected
    train(seed=1, resume=True)
    assert read_weights(tmp_path / "model") == read_weights(tmp_path / "uninterrupted")


def test_import_paths_are_searched_for_a_grammars_imports(train, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "units.lark").write_text("AMOUNT: /[0-9]+/")
    (tmp_path / "wait.lark").write_text('start: "wait" AMOUNT\n%import units.AMOUNT\n%ignore " "')
    options = {"grammar": tmp_path / "wait.lark", "import_paths": [tmp_path / "library"]}
    assert train(data=[("pause 5", "wait 5")], language=None, **options).generate("pause 5").code == "wait 5"


def test_a_run_killed_while_saving_resumes_to_the_same_weights(train, tmp_path, pairs, monkeypatch):
    train("unbroken", pairs, {"batch_size": 200})
    replace, saves = Path.replace, []

    def interrupt_third_checkpoint(partial, path):
        saves.append(path.name)
        if saves.count("checkpoint.safetensors") == 3:
            partial.write_bytes(partial.read_bytes()[:99])
            raise KeyboardInterrupt
        return replace(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt_third_checkpoint)
        with pytest.raises(KeyboardInterrupt):
            train("broken", pairs, {"batch_size": 200})
    with pytest.raises(ModelError, match=r"`resume=True`, or load its best model so far from .*astgen-unfinished"):
        astgen.load(tmp_path / "broken")
    assert astgen.load(tmp_path / "broken" / "astgen-unfinished").generate("call f").code
    with pytest.raises(AstgenError, match="`resume=True`"):
        train("broken", pairs, {"batch_size": 200})
    with pytest.raises(AstgenError, match="other data, settings or seed"):
        train("broken", pairs[1:], {"batch_size": 200}, resume=True)
    train("broken", pairs, {"batch_size": 200}, resume=True, steps=None)
    assert read_weights(tmp_path / "broken") == read_weights(tmp_path / "unbroken")
    assert sorted(path.name for path in (tmp_path / "broken").iterdir()) == ["model.json", "weights.safetensors"]


def test_existing_files_require_overwrite(train, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "notes.txt").write_text("mine")
    with pytest.raises(AstgenError, match="not an empty directory"):
        train()
    train(overwrite=True)
    finished = read_weights(tmp_path / "model")
    for options in ({}, {"resume": True}):
        with pytest.raises(AstgenError, match="finished model"):
            train(seed=1, **options)
    assert read_weights(tmp_path / "model") == finished
    assert (tmp_path / "model" / "notes.txt").read_text() == "mine"


def test_the_schedule_fits_itself_to_the_minutes(train, monkeypatch):
    clock, rates = [0.0], []

    def step(_, rate_factor, _workers):
        clock[0] += 1.0
        rates.append(rate_factor)

    monkeypatch.setattr(loop, "monotonic", lambda: clock[0])
    monkeypatch.setattr(loop.Optimizer, "step", step)
    train(steps=None, minutes=1, started=-10.0)
    assert 45 <= clock[0] <= 50
    assert max(rates) > 0.9
    assert rates[-1] < 0.05


def test_weights_that_got_worse_on_dev_are_not_kept(train, tmp_path, pairs, monkeypatch):
    answers = iter([[Prediction([pair["code"]]) for pair in pairs]] + [[Prediction(["pass"])] * len(pairs)] * 3)
    saved_weights, staging_directory = [], tmp_path / "model" / "astgen-unfinished"

    def validate_model(model, dev):
        saved_weights.append(read_weights(staging_directory) if (staging_directory / "model.json").exists() else None)
        return Validation(score_predictions(model.language, dev, next(answers)), [])

    monkeypatch.setattr(loop, "validate_model", validate_model)
    train(dev=pairs)
    assert saved_weights[0] is None
    assert saved_weights[1] == saved_weights[3] == read_weights(tmp_path / "model")


def test_a_users_own_components_and_grammar(train, tmp_path):
    (tmp_path / "pet.asdl").write_text("pet = Pet(identifier name, int legs)")
    names = ["big cat", "old red hen", "sea crab", "tiny ant", "grey wolf", "blue jay", "fat toad", "wild boar"]
    rows = [({"Name": name, "legs": n}, f"Pet({name.title().replace(' ', '')}, {n})") for n, name in enumerate(names)]
    model = train(data=rows, language=None, grammar=tmp_path / "pet.asdl", steps=80, settings={"learning_rate": 0.02})
    assert model.generate({"name": "dire moth", "legs": 66}).code == "Pet(DireMoth, 66)"


def test_without_copying_nothing_is_copied(train, pairs):
    model = train(data=pairs, decoder="seq2seq", settings={"copy": False})
    assert not any(isinstance(action, astgen.Copy) for action in model.generate("call f with x").actions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"widht": 8}}, "unknown setting 'widht'; the settings are: .*width"),
        ({"settings": {"dropout": 1}}, "dropout=1: should be less than 1"),
        ({"settings": {"width": 30}}, "width=30 must be an even multiple of heads=2"),
        ({"decoder": "gru"}, "choose from: transformer, asn"),
        ({"language": None}, "a language or a grammar"),
        ({"language": "cobol"}, "unknown language"),
        ({"minutes": 0}, "`minutes=0` must be above 0"),
        ({"device": "toaster"}, "device='toaster'` is unknown"),
    ],
)
def test_a_bad_option_is_a_clear_error(train, options, message):
    with pytest.raises(AstgenError, match=message):
        train(**options)


def test_conala_trains_and_scores(benchmark_data, tiny, tmp_path):
    settings = {**tiny, "learning_rate": 0.02, "recombine_entities": 0, "rerank": 0, "length_bonus": 0}
    model = astgen.train("conala", out=tmp_path, steps=150, settings=settings, quiet=True)
    assert "descriptor" in model.vocabulary.words  # from the API documentation
    report = astgen.evaluate(model, "conala", "dev", beam=1)
    assert (report.examples, report.ill_formed) == (len(benchmark_data("conala").examples("dev")), 0)
    assert report.bleu > 6.5  # 8.0 when measured


def test_by_character_takes_a_component_in_any_case_and_rejects_another(tiny, tmp_path):
    def train_by_character(name):
        data, settings = [({"Name": "Big Cat"}, "Cat()")], {**tiny, "by_character": name}
        return astgen.train(data=data, language="python", out=tmp_path / name, steps=1, settings=settings, quiet=True)

    assert train_by_character("Name").begin({"name": "Elk"}).tokens == ["E", "l", "k"]
    with pytest.raises(TrainingError, match="names 'title'; the components are: name"):
        train_by_character("title")
