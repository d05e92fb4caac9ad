import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astgen import AstgenError, Tree
from astgen.errors import RequestError
from astgen.grammar import read_grammar
from astgen.languages.notation import Notation
from astgen.nn.modules import FieldModule
from astgen.nn.network import create_random_network

REQUESTS = [
    "define class 2nd-try",
    "return 007 and 1e5 if None else __debug__",
    'say "São Tomé" to os.path',
    "?",
    "lambda import from global",
]


@pytest.fixture(scope="module")
def pair_language():
    return Notation(read_grammar("pair = Pair(bit a, bit? b, bit c)\nbit = On | Off"))


def test_a_grammar_with_two_trees_gives_two_candidates(create_random_model, asdl):
    candidates = create_random_model(asdl("bit = On | Off"), "On").candidates("switch", beam=10)
    assert sorted(candidate.code for candidate in candidates) == ["Off", "On"]
    assert sum(math.exp(candidate.score) for candidate in candidates) == pytest.approx(1)


def test_a_grammar_with_no_choice_needs_no_network(create_random_model, asdl):
    assert create_random_model(asdl("a = A(b b)\nb = B"), "A(B)").generate("go").code == "A(B)"


def test_a_wide_beam_finds_every_tree_in_order(create_random_model, pair_language):
    model = create_random_model(pair_language, "Pair(On, None, On)")
    scores = [candidate.score for candidate in model.candidates("go", beam=20)]
    assert len(scores) == 12
    assert scores == sorted(scores, reverse=True)
    assert sum(map(math.exp, scores)) == pytest.approx(1)
    assert model.generate("go", beam=20).score == pytest.approx(scores[0])


@pytest.mark.parametrize("beam", [1, 5])
def test_a_model_that_never_reduces_still_finishes(create_random_model, python, monkeypatch, beam):
    model = create_random_model(python, "pass")
    never_reduce = np.array([[-40.0, 40.0]], np.float32)
    monkeypatch.setattr(FieldModule, "__call__", lambda _, states, *__: never_reduce.repeat(len(states), 0))
    best = model.generate("go on", beam, max_steps=12)
    assert len(best.actions) <= 12
    assert best.closed_early
    assert python.replay(best.actions) == best.tree
    assert python.is_well_formed(best.code)


def test_a_budget_below_the_smallest_tree_is_an_error(create_random_model, asdl):
    with pytest.raises(AstgenError, match="in 2 actions"):
        create_random_model(asdl("a = A(int x, int y)"), "A(1, 2)").generate("go", max_steps=2)


@pytest.mark.parametrize("decoder", ["transformer", "asn", "lstm"])
@pytest.mark.parametrize("seed", range(4))
def test_random_weights_give_only_well_formed_code(create_random_model, python, decoder, seed):
    model = create_random_model(python, "os.path.join(a)", seed, decoder=decoder)
    results = [*model.stream(REQUESTS, beam=3, top=3), *model.stream_samples(REQUESTS, 5, 1.0, seed)]
    assert all(results)
    for candidate in (candidate for result in results for candidate in result):
        assert candidate.code
        assert python.is_well_formed(candidate.code)
        assert python.replay(candidate.actions) == candidate.tree
        assert len(candidate.actions) <= model.max_steps
    assert model.caught == 0


def test_weights_that_are_not_numbers_still_give_a_candidate(create_random_model, python):
    model = create_random_model(python, "pass")
    model.network = create_random_network(model.network.config, model.vocabulary, seed=0, scale=math.nan)
    assert {(best.code, best.closed_early) for best in model.generate_batch(REQUESTS)} == {("pass", True)}


def test_there_is_a_candidate_even_if_the_compile_check_rejects_nearly_all(create_random_model, python, monkeypatch):
    model = create_random_model(python, "pass")
    monkeypatch.setattr(python, "is_well_formed", lambda code: code == "pass")
    assert [best.code for best in model.generate_batch(REQUESTS)] == ["pass"] * len(REQUESTS)
    assert model.caught > 0


def test_samples_follow_the_models_distribution(create_random_model, asdl):
    model = create_random_model(asdl("colour = Red | Green | Blue"), "Red", seed=3)
    probabilities = {candidate.tree: math.exp(candidate.score) for candidate in model.candidates("go")}
    counts = Counter(candidate.tree for candidate in model.sample("go", 3_000, seed=0))
    assert {tree: count / 3_000 for tree, count in counts.items()} == pytest.approx(probabilities, abs=0.03)
    cold = {candidate.tree for candidate in model.sample("go", 20, temperature=1e-4, seed=0)}
    assert cold == {max(probabilities, key=probabilities.get)} < {Tree("Red"), Tree("Green"), Tree("Blue")}


def test_a_seed_repeats_the_samples(create_random_model, python):
    model = create_random_model(python, "pass")
    assert model.sample("go", 4, seed=1) == model.sample("go", 4, seed=1) != model.sample("go", 4, seed=2)


@given(seed=st.integers(0, 1_000), top=st.integers(1, 6))
@settings(max_examples=15)
def test_best_first_search_finds_the_likeliest_trees(create_random_model, pair_language, seed, top):
    model = create_random_model(pair_language, "Pair(On, None, On)", seed)
    model.network = create_random_network(model.network.config, model.vocabulary, seed, scale=4)
    codes = [f"Pair({a}, {b}, {c})" for a, b, c in product(["On", "Off"], ["On", "Off", "None"], ["On", "Off"])]
    expected = sorted((model.score("go", code) for code in codes), reverse=True)[:top]
    assert [candidate.score for candidate in model.candidates("go", 12, top)] == pytest.approx(expected, abs=1e-3)


def test_an_oversized_search_is_rejected_before_it_starts(create_random_model, python):
    model = create_random_model(python, "pass")
    with pytest.raises(RequestError, match="1,000 times the request's 1,000 tokens"):
        model.candidates("a " * 1_000, beam=1_000)
    with pytest.raises(AstgenError, match="1,000 times 2,000 steps"):
        model.candidates("a", beam=1_000, max_steps=2_000)
