"""An invalid field of `model.json` is a ModelError that names the field."""

import json
import re
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen.errors import ModelError

SAVED_MODELS = Path(__file__).parents[1] / "model" / "format_3"


@pytest.fixture(scope="module")
def load_edited(tmp_path_factory):
    """Loads a saved model with the field at a dotted path set to a value."""
    root = tmp_path_factory.mktemp("edited")
    for name in ("ensemble", "ccg"):
        astgen.load(SAVED_MODELS / name).save(root / name)
        shutil.copy(root / name / "model.json", root / f"{name}.json")

    def load(name, path, value):
        description = json.loads((root / f"{name}.json").read_text())
        *parents, key = path.split(".")
        reduce(getitem, parents, description)[key] = value
        (root / name / "model.json").write_text(json.dumps(description))
        return astgen.load(root / name)

    return load


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("format_version", "4"),
        ("format_version", 99),
        ("kind", "other"),
        ("language", "cobol"),
        ("grammar", "a = ("),
        ("signature.arities", {"park": 3}),
        ("network.width", 16_384),
        ("network.width", "16"),
        ("network.heads", 0),
        ("network.heads", 4),
        ("network.expansion", 10**6),
        ("network.pointer_width", 10**8),
        ("network.encoder_layers", 10**6),
        ("network.decoder_layers", 10**6),
        ("network.encoder", "lstm"),
        ("network.decoder", "gru"),
        ("advisers", 100_000),
        ("advisers", -1),
        ("max_steps", 10**9),
        ("words", ["one"]),
        ("pieces", [["a", True]]),
        ("pieces", [["a"]]),
        ("tokenizer.rewrites", [["(", ""]]),
        ("tokenizer.rewrites", [["a", r"\9"]]),
        ("tokenizer.components", [{"name": "a", "rewrites": [["*", ""]]}]),
        ("tokenizer.spellings", ["loud"]),
        ("tokenizer.phrase_words", 0),
        ("calibration.slope", float("nan")),
        ("reranker.words", {"a": {"b": -1}}),
        ("pretrained_encoder", {"config": {"model_type": "bert", "hidden_size": 16_384}, "tokenizer": {}}),
        ("files.weights", "../weights.safetensors"),
        ("files.weights", "/dev/zero"),
        ("files", {}),
    ],
)
def test_an_invalid_neural_field_is_named(load_edited, path, value):
    with pytest.raises(ModelError, match=rf"(damaged: .*|has )\b{re.escape(path)}\b"):
        load_edited("ensemble", path, value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("settings.beam", 0),
        ("settings.rewrites", [["(", ""]]),
        ("settings.without", ["no-such-rule"]),
        ("weights", {"a": "heavy"}),
        ("missing_words", {":c": [["(((", 1]]}),
        ("files.lexicon", "notes.txt"),
        ("files.lexicon", "lexicon-9.lex"),
    ],
)
def test_an_invalid_ccg_field_is_named(load_edited, path, value):
    with pytest.raises(ModelError, match=f"damaged: .*{path.replace('.', '.+')}"):
        load_edited("ccg", path, value)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text(max_size=3), values, max_size=2),
    max_leaves=4,
)
FIELDS = json.loads((SAVED_MODELS / "ensemble" / "model.json").read_text())
PATHS = [*FIELDS, *(f"{parent}.{key}" for parent in ("network", "tokenizer", "reranker") for key in FIELDS[parent])]


@given(st.sampled_from(PATHS), JSON_VALUES)
def test_any_value_gives_a_working_model_or_a_model_error(load_edited, path, value):
    try:
        model = load_edited("ensemble", path, value)
    except ModelError:
        return
    assert model.language.is_well_formed(model.candidates("parks in oslo", top=2)[0].code)
