import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import astgen
from astgen.encoding.records import SpanFields
from astgen.nn.layout import Layout
from astgen.nn.network import Network, create_random_network
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.parameters import Parameters
from astgen.nn.torch_backend.operations import TorchBackend, round_row_count
from astgen.search.beam import search_trees
from astgen.search.network_scorer import NetworkScorer
from astgen.search.results import SearchOptions
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.loss import compute_loss
from astgen.training.neural.trainable import TrainableNetwork

DECODERS = ["transformer", "asn", "lstm", "seq2seq"]
CPU = torch.device("cpu")
PAIRS = [("call pop on x with x", "x.pop(x, [1, 2], k='zq')"), ("import a", "from a import b, c"), ("!", "pass")]
WORDS = st.sampled_from(["call", "x", "os.path", "'a b'", "12", "with", "zebra_7", ",", "None"])
REQUESTS = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)


def encode_pairs(vocabulary, pairs):
    return [
        vocabulary.encode_example(vocabulary.tokenizer(text), vocabulary.language.parse(code)) for text, code in pairs
    ]


def create_trainable(model):
    return TrainableNetwork(model.network.config, model.vocabulary, seed=0)


def get_loss(trainable, examples, **settings):
    network = trainable.build_differentiable(torch.float32, dropout_seed=0)
    return compute_loss(network, examples, TrainingConfig(**{"copy_pressure": 0.0, **settings}))


def move_to_torch(network):
    weights = {name: torch.from_numpy(weight) for name, weight in network.weights.items()}
    return Network(Parameters(TorchBackend(CPU, torch.float32), weights), network.config, network.vocabulary)


@pytest.fixture(scope="module", params=DECODERS)
def random_model(request, create_random_model, python):
    return create_random_model(
        python, "return answer", max_steps=25, decoder=request.param, dropout=0.0, word_dropout=0.0
    )


@given(seed=st.integers(0, 10_000), scale=st.sampled_from([1, 3]), texts=st.lists(REQUESTS, min_size=1, max_size=4))
@settings(max_examples=8)
def test_both_backends_give_the_same_scores_in_search_and_in_teacher_forcing(random_model, seed, scale, texts):
    network = create_random_network(random_model.network.config, random_model.vocabulary, seed, scale)
    on_numpy, on_torch, vocabulary = NetworkScorer(network), NetworkScorer(move_to_torch(network)), network.vocabulary
    requests = [vocabulary.encode_request(vocabulary.tokenizer(text)) for text in texts]
    for searching, scoring in ((on_numpy, on_torch), (on_torch, on_numpy)):
        for result in search_trees(searching, vocabulary, requests, SearchOptions(beam=3, top=3, max_steps=25)):
            # A tree that was completed without the network has the score of its prefix.
            hypotheses = [hypothesis for hypothesis in result.hypotheses if not hypothesis.closed_early]
            examples = [
                vocabulary.encode_derivation(result.request, hypothesis.state) for hypothesis in result.hypotheses
            ]
            forced_scores = [
                [sum(derivation.action_scores) for derivation in scorer.score_derivations(examples)]
                for scorer in (searching, scoring)
            ]
            assert forced_scores[0] == pytest.approx(forced_scores[1], rel=1e-4, abs=1e-3)
            for hypothesis in hypotheses:
                expected = forced_scores[1][result.hypotheses.index(hypothesis)]
                assert hypothesis.log_probability == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_padding_changes_neither_loss_nor_gradient(random_model, monkeypatch):
    trainable, examples = create_trainable(random_model), encode_pairs(random_model.vocabulary, PAIRS)
    separate = sum(get_loss(trainable, [example]) for example in examples)
    monkeypatch.setattr(TorchBackend, "round_row_count", lambda _, row_count: round_row_count(row_count))
    batched = get_loss(trainable, examples)
    assert batched.item() == pytest.approx(separate.item(), rel=1e-5)
    parameters = list(trainable.parameters())
    gradients = (torch.autograd.grad(loss, parameters, materialize_grads=True) for loss in (batched, separate))
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("decoder", DECODERS)
def test_each_decoder_fits_its_training_pairs(pairs, tiny, tmp_path, decoder):
    settings = {**tiny, "learning_rate": 0.02, "supervised_attention": 0.3}
    model = astgen.train(
        data=pairs, language="python", out=tmp_path, steps=60, decoder=decoder, settings=settings, quiet=True
    )
    results = model.generate_batch(pair["text"] for pair in pairs[:5])
    assert [best.code for best in results] == [pair["code"] for pair in pairs[:5]]


def test_training_sums_over_generating_and_copying(create_random_model, python):
    model = create_random_model(python, "pass", dropout=0.0, word_dropout=0.0)
    trainable, [example] = create_trainable(model), encode_pairs(model.vocabulary, [("x and x", "x")])
    both_copies = get_loss(trainable, [example], copy_pressure=1.0)
    assert get_loss(trainable, [example]) < both_copies
    SpanFields(*example.spans.T).final_action_id[2] = model.vocabulary.action_count + 4  # no longer the same action
    assert both_copies < get_loss(trainable, [example], copy_pressure=1.0)


def test_supervised_attention_learns_the_mention(random_model):
    trainable = create_trainable(random_model)
    examples = encode_pairs(random_model.vocabulary, [("give back the Answer now", "return answer")])
    optimizer = torch.optim.Adam(trainable.parameters(), 0.02)

    def get_attention_loss():
        return get_loss(trainable, examples, supervised_attention=1.0) - get_loss(trainable, examples)

    assert get_attention_loss() > 0.5
    for _ in range(25):
        optimizer.zero_grad()
        get_attention_loss().backward()
        optimizer.step()
    assert get_attention_loss() < 0.1


def test_a_layout_pads_and_flattens():
    is_present = np.array([[True, True, False], [True, False, False]])
    layout = Layout.from_mask(TorchBackend(CPU, torch.float32), is_present)
    rows = torch.tensor([[1.0], [2.0], [3.0]], dtype=torch.float64, requires_grad=True)
    assert layout.pad(rows)[..., 0].tolist() == [[1, 2, 0], [3, 0, 0]]
    assert torch.autograd.gradcheck(lambda rows: layout.flatten(layout.pad(rows).cumsum(0)), rows)
    assert len({round_row_count(count) for count in range(1, 2_049)}) == 24


@given(st.integers(1, 20), st.sampled_from([3, 90, 1_500]), st.sampled_from([1, 7, 30, 10**9]), st.integers(0, 99))
def test_top_k_equals_sorting(row_count, column_count, count, seed):
    array = np.random.default_rng(seed).permutation(row_count * column_count).reshape(row_count, -1).astype(np.float32)
    values, columns = NumpyBackend().find_top_k(array.copy(), count)
    assert columns.tolist() == (-array).argsort()[:, :count].tolist()
    assert values.tolist() == np.take_along_axis(array, columns, 1).tolist()
