import json
from random import Random

import pytest

import astgen

SYLLABLES = ["ka", "lo", "mi", "ru", "ten", "vo", "zan", "pe", "du", "shi"]
TEMPLATES = [
    ("average {0} by {1}", "{frame}.groupby({1!r})[{0!r}].mean()"),
    ("total {0}", "{frame}[{0!r}].sum()"),
    ("reverse the list", "{items}.reverse()"),
]
CONTEXT = {
    "staff": {"$type": "DataFrame", "columns": {"Salary": "float", "team": "str"}},
    "queue": [1, 2],
    "sales": {"$type": "DataFrame", "columns": {"id": "int", "Price": "float", "city_name": "str"}},
}


def generate_row(rng):
    words = rng.sample([first + second + third for first in SYLLABLES for second in SYLLABLES for third in "nrt"], 9)
    frame, other_frame, items, *mentions = words
    labels = [rng.choice([mention.title(), mention.upper(), f"{mention}_name"]) for mention in mentions]
    symbols = [
        (frame, {"$type": "DataFrame", "columns": rng.sample(labels[:3], 3)}),
        (other_frame, {"$type": "DataFrame", "columns": labels[3 : rng.randint(4, 6)]}),
        (items, [1]),
    ]
    text, code = rng.choice(TEMPLATES)
    return {
        "text": text.format(*mentions),
        "code": code.format(*labels, frame=frame, items=items),
        "context": dict(rng.sample(symbols, len(symbols))),
    }


@pytest.fixture(scope="module")
def context_model(tiny, tmp_path_factory):
    rng, directory = Random(0), tmp_path_factory.mktemp("context_model")
    rows = [generate_row(rng) for _ in range(400)]
    settings = {**tiny, "learning_rate": 0.01, "batch_size": 600, "word_dropout": 0.2}
    astgen.train(data=rows, language="python", out=directory, steps=200, settings=settings, device="cpu", quiet=True)
    return astgen.load(directory)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("average price by city", "sales.groupby('city_name')['Price'].mean()"),
        ("total salaries", "staff['Salary'].sum()"),
        ("reverse the list", "queue.reverse()"),
    ],
)
def test_unmentioned_variables_and_respelled_columns_are_copied(context_model, text, expected):
    candidate = context_model.generate(text, context=CONTEXT)
    assert (candidate.code, candidate.request) == (expected, text)


def test_names_in_contexts_are_not_learned_as_pieces(context_model):
    pieces = [text.lower() for text, _ in context_model.vocabulary.pieces]
    assert not [piece for piece in pieces if piece.startswith(tuple(SYLLABLES))]


def test_every_method_accepts_a_context(context_model):
    text, code = "total price", "sales['Price'].sum()"
    best = context_model.candidates(text, context=CONTEXT)[0]
    assert best.code == context_model.begin(text, context=CONTEXT).finish().code == code
    assert context_model.sample(text, temperature=0.01, seed=0, context=CONTEXT)[0].code == code
    assert context_model.score(text, code, context=CONTEXT) == pytest.approx(best.score, abs=1e-3)


def test_derivation_shows_context_tokens(context_model):
    derivation = context_model.explain("total price", context=CONTEXT)
    assert derivation.tokens[:5] == ["total", "price", "staff", "queue", "sales"]
    assert [row["copied"] for row in derivation.rows() if row["copied"]] == ["sales", "price"]
    assert {len(step.attention) for step in derivation.steps if step.attention} == {len(derivation.tokens)}


def test_batch_has_one_context_for_each_request(context_model):
    contexts = [CONTEXT, {"x": {"$type": 1}}, {"stack": [1]}, None]
    first, invalid, third, last = context_model.generate_batch(
        ["reverse the list"] * 4, contexts=contexts, min_confidence=0
    )
    assert (first.code, third.code) == ("queue.reverse()", "stack.reverse()")
    assert invalid.error.startswith("context['x']")
    assert last.code == context_model.generate("reverse the list", min_confidence=0).code


@pytest.mark.parametrize(
    ("contexts", "message"),
    [(CONTEXT, "one context for each request"), ([CONTEXT], "has 1 items"), (iter([None] * 3), "has 2 items")],
)
def test_contexts_must_match_texts(context_model, contexts, message):
    with pytest.raises(astgen.AstgenError, match=message):
        context_model.generate_batch(["total price", "total id"], contexts=contexts)


def test_evaluate_reads_the_context_of_each_row(context_model, tmp_path):
    rows = [
        {"text": "reverse the list", "code": "queue.reverse()", "context": CONTEXT},
        {"text": "reverse the list", "code": "stack.reverse()", "context": '{"stack": [1]}'},
    ]
    assert astgen.evaluate(context_model, data=rows, predictions=tmp_path / "out.jsonl").exact == 100
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["text"] == "reverse the list"


@pytest.mark.parametrize("decoder", ["transformer", "lstm", "asn", "seq2seq"])
def test_every_decoder_reads_context_tokens(create_random_model, python, decoder):
    model = create_random_model(python, "x = 1", decoder=decoder, use_context=True)
    scores = [model.score("a request", "x = 1", context=context) for context in (None, {"x": 1}, {"x": 1, "y": []})]
    assert len(set(scores)) == len(scores)


def test_structured_request_accepts_a_context():
    model, card = astgen.load("hearthstone"), {"name": "Wisp", "type": "Minion", "cost": 0, "attack": 1, "health": 1}
    assert model.candidates(card, top=1, context={})[0].request == model.candidates(card, top=1)[0].request


def test_fine_tuning_adds_context_features_and_keeps_the_answers_of_the_base(model, tmp_path):
    rng, settings = Random(0), {"learning_rate": 1e-6}
    rows = [generate_row(rng) for _ in range(20)]
    tuned = astgen.train(data=rows, base=model, out=tmp_path, steps=1, settings=settings, device="cpu", quiet=True)
    assert tuned.vocabulary.tokenizer.use_context
    assert not model.vocabulary.tokenizer.use_context
    assert tuned.candidates("append thing to others")[0].code == "others.append(thing)"
    assert "sales" in tuned.begin("total price", context=CONTEXT).tokens
