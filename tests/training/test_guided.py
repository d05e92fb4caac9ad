import json

import pytest

import astgen
from astgen.errors import TrainingError

GRAMMAR = """
start: "(ORDER" shirt+ ")"
shirt: "(SHIRT" slot+ ")"  // unordered
slot: "(COUNT" INT ")" -> count
    | "(COLOUR" NAME ")" -> colour
    | "(SIZE" NAME ")" -> size
NAME: /[A-Z_]+/
INT: /[0-9]+/
%ignore " "
"""
LEXICON = {
    "colour": {"red": "RED", "blue": "BLUE", "green": "GREEN", "dark blue": "NAVY"},
    "size": {"small": "S", "large": "L", "extra large": "XL"},
}
ORDERS = [
    ("two red shirts in large", "(ORDER (SHIRT (COLOUR RED) (COUNT 2) (SIZE L)))"),
    ("I need 3 small blue shirts", "(ORDER (SHIRT (COLOUR BLUE) (COUNT 3) (SIZE S)))"),
    ("one large green shirt please", "(ORDER (SHIRT (COLOUR GREEN) (COUNT 1) (SIZE L)))"),
    ("4 red shirts and 5 blue shirts", "(ORDER (SHIRT (COLOUR RED) (COUNT 4)) (SHIRT (COLOUR BLUE) (COUNT 5)))"),
]
PARAMETERS = {"type": "object", "properties": {"bay": {"type": "integer"}, "note": {"type": "string"}}}
TOOLS = [{"name": "op_a", "parameters": PARAMETERS}, {"name": "op_b", "parameters": PARAMETERS}]
CALLS = [
    {"text": text.format(bay), "code": {"name": name, "arguments": {"bay": bay}}}
    for bay in (2, 5, 7)
    for text, name in (("open bay {}", "op_a"), ("lock bay {}", "op_b"))
]


@pytest.fixture(scope="module")
def grammar(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "shirts.lark"
    path.write_text(GRAMMAR)
    return path


@pytest.fixture(scope="module")
def shirts(grammar, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shirts")
    astgen.train(data=ORDERS, grammar=grammar, lexicon=LEXICON, out=directory, steps=25, quiet=True)
    return astgen.load(directory)


@pytest.fixture(scope="module")
def tuned_tools(tmp_path_factory):
    secret = {"text": "open bay 3 with note Hunter2Secret", "code": "op_a(bay=3, note='Hunter2Secret')"}
    directory = tmp_path_factory.mktemp("tools")
    astgen.train(tools=TOOLS, data=[*CALLS, secret], out=directory, steps=25, quiet=True)
    return directory


def test_lexicon_values_that_no_pair_shows_are_reachable(shirts):
    language = shirts.language
    expected = language.parse("(ORDER (SHIRT (COLOUR NAVY) (COUNT 6) (SIZE XL)))")
    assert language.canonical(shirts.generate("six extra large dark blue shirts").tree) == language.canonical(expected)


def test_lexicon_values_keep_to_their_field(shirts):
    with pytest.raises(astgen.CodeError, match="cannot choose"):
        shirts.score("a dark blue shirt", "(ORDER (SHIRT (SIZE NAVY)))")


def test_orders_of_an_unordered_list_are_one_candidate(shirts):
    keys = [shirts.language.canonical(candidate.tree) for candidate in shirts.candidates("2 large red shirts", 8)]
    assert len(set(keys)) == len(keys)


def test_fine_tuned_model_can_spell_any_value(shirts):
    assert shirts.score("a shirt", "(ORDER (SHIRT (COLOUR TAUPE)))") < -10


def test_pairs_teach_tools_with_meaningless_names(tuned_tools):
    answers = astgen.load(tuned_tools).generate_batch(["open bay 9", "lock bay 11", "what is the capital of Peru"])
    assert [answer.code for answer in answers] == ["op_a(bay=9)", "op_b(bay=11)", ""]


def test_fine_tuned_model_accepts_further_tools(tuned_tools):
    model = astgen.load(tuned_tools).with_tools([{"name": "ring_bell", "description": "Ring the bell."}, *TOOLS])
    assert [model.generate(text).code for text in ("lock bay 4", "ring the bell")] == ["op_b(bay=4)", "ring_bell()"]


def test_copied_secret_is_not_saved(tuned_tools):
    assert (
        "hunter"
        not in json.dumps(json.loads((tuned_tools / "model.json").read_text()) | {"subword_encoder": 0}).lower()
    )


def test_fine_tuning_again_keeps_what_was_learned(tuned_tools, tmp_path):
    model = astgen.train(base=tuned_tools, data=[("open bay 1", "op_a(bay=1)")], out=tmp_path, steps=1, quiet=True)
    assert model.generate("lock bay 11").code == "op_b(bay=11)"


def test_tools_need_no_pairs(tmp_path):
    astgen.train(tools=[{"name": "ring_bell", "description": "Ring the bell."}], out=tmp_path)
    assert astgen.load(tmp_path).generate("ring the bell").code == "ring_bell()"


def test_ensemble_is_saved(grammar, tmp_path):
    astgen.train(data=ORDERS, grammar=grammar, out=tmp_path, steps=1, settings={"ensemble": 2}, quiet=True)
    model = astgen.load(tmp_path)
    assert len(model.networks) == 2
    assert len(model.candidates("two red shirts")) > 1


def test_network_settings_select_training_from_the_start(grammar, tiny, tmp_path):
    model = astgen.train(data=ORDERS, grammar=grammar, out=tmp_path, steps=1, settings=tiny, quiet=True)
    assert model.network.config.decoder == "transformer"


def test_base_model_rejects_network_settings(grammar, tmp_path):
    with pytest.raises(TrainingError, match="width=64 does not apply"):
        astgen.train(data=ORDERS, grammar=grammar, base="tools", out=tmp_path, steps=1, settings={"width": 64})
