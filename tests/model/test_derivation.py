import math

import pytest

import astgen
from astgen import ApplyRule, GenToken, Reduce

REQUEST = "append row to queue"


@pytest.mark.parametrize("decoder", ["transformer", "asn", "lstm", "seq2seq"])
def test_following_a_candidate_gives_the_score_that_search_gave(create_random_model, python, decoder):
    model = create_random_model(python, "f(x)", decoder=decoder, max_steps=12)
    for candidate in model.candidates("call g with y", beam=4):
        derivation = model.explain("call g with y", candidate)
        assert derivation.code == candidate.code
        assert derivation.score == pytest.approx(candidate.score, abs=1e-3)
        assert sum(math.log(step.probability) for step in derivation.steps) == pytest.approx(derivation.score)


def test_steps_name_their_field_and_module_and_attend_to_the_request(model):
    derivation = model.explain(REQUEST)
    assert derivation.code == "queue.append(row)"
    assert [step.action for step in derivation.steps] == derivation.actions
    [copy] = [step for step in derivation.steps if getattr(step.action, "token", "") == "row"]
    assert (copy.field, copy.module) == ("Name.id", "primitive type")
    assert derivation.request[slice(*copy.action.span)] == "row"
    assert len(copy.attention) == len(derivation.tokens)
    assert sum(copy.attention) == pytest.approx(1, abs=1e-3)


def test_the_right_code_scores_above_a_wrong_one(model):
    assert model.score(REQUEST, "queue.append(row)") > model.score(REQUEST, "row.append(queue)") > -math.inf


@pytest.mark.parametrize(("code", "cause"), [("x = (", "never closed"), ("'雪'", "neither in")])
def test_code_that_cannot_be_scored_is_refused_with_the_cause(model, code, cause):
    with pytest.raises(astgen.CodeError, match=cause):
        model.score(REQUEST, code)


def test_taking_the_likeliest_move_each_time_is_greedy_search(model):
    derivation = model.begin(REQUEST)
    while moves := derivation.moves(None):
        chances = [move.probability for move in moves]
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) <= 1.001
        derivation = derivation.apply(moves[0])
        assert derivation.score <= math.log(chances[0]) + 1e-4
    assert derivation.code == derivation.finish().code == model.generate(REQUEST, beam=1).code


def test_the_model_finishes_what_was_forced(model):
    start = model.begin(REQUEST)
    forced = start.apply(ApplyRule("Return"))
    best = forced.finish()
    assert best.code.startswith("return")
    assert best.actions[: len(forced.actions)] == forced.actions
    assert start.finish().code == "queue.append(row)"


@pytest.mark.parametrize("action", [Reduce(), GenToken("x"), ApplyRule("Name")])
def test_an_illegal_move_says_what_was_expected(model, action):
    with pytest.raises(astgen.CodeError, match=r"expects|never empty"):
        model.begin(REQUEST).apply(action)


def test_a_derivation_can_be_taken_back(model):
    whole = model.explain(REQUEST)
    for index, step in list(enumerate(whole.steps))[1:]:
        earlier = whole.before(index)
        assert (earlier.actions, earlier.field) == (whole.actions[:index], step.field)
        assert dict(earlier.moves(None))[step.action] == pytest.approx(step.probability, abs=1e-4)
