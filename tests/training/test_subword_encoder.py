import json
import shutil
import string
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer

import astgen
from astgen.context.records import Context, ContextualRequest, Symbol
from astgen.encoding.context_records import LinkedContext
from astgen.encoding.tokens import Tokenizer
from astgen.errors import ModelError, TrainingError
from astgen.nn.batch import PAD, pad_arrays
from astgen.nn.bert import BERT_SCOPE, BertEncoder
from astgen.nn.layout import Layout
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.parameters import Parameters
from astgen.nn.subwords import SubwordFields
from astgen.nn.torch_backend.operations import TorchBackend
from astgen.nn.wordpiece import SPECIAL_PIECES
from astgen.serialization.weights import read_weights, serialize_weights
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.subword_encoder import initialize_subword_encoder, select_pieces

transformers = pytest.importorskip("transformers")

ALPHANUMERIC = string.ascii_lowercase + string.digits
CHARACTERS = [*ALPHANUMERIC, *string.punctuation, *(f"##{character}" for character in ALPHANUMERIC)]
WORDS = ["call", "with", "set", "to", "self", "price", "order", "date", "##ing", "##ed", "zebra"]
PIECES = ["[PAD]", *SPECIAL_PIECES, "[MASK]", *CHARACTERS, *WORDS]
MAX_POSITIONS = 24
TEXTS = st.text(st.sampled_from([*"abC_1 .'é中", " ", "\n"]), min_size=1, max_size=70).filter(str.strip)


@pytest.fixture(scope="module")
def reference_tokenizer():
    return BertWordPieceTokenizer({piece: piece_id for piece_id, piece in enumerate(PIECES)})


@pytest.fixture(scope="module")
def bert():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 1024}
    config = transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=MAX_POSITIONS, **sizes)
    network = transformers.BertModel(config).eval()
    with torch.no_grad():
        for weight in network.parameters():  # the default biases are zero
            weight += 0.1 * torch.randn_like(weight)
    return network


@pytest.fixture(scope="module")
def settings(bert, reference_tokenizer, tiny, tmp_path_factory):
    directory = tmp_path_factory.mktemp("bert")
    bert.save_pretrained(directory)
    reference_tokenizer.save(str(directory / "tokenizer.json"))
    return {**tiny, "subword_encoder": str(directory), "subword_layers": 2, "learning_rate": 0.02, "word_dropout": 0.2}


@pytest.fixture(scope="module")
def pretrained(settings):
    return initialize_subword_encoder(TrainingConfig.from_settings({}, settings), [], None)


@pytest.fixture(scope="module")
def model_directory(pairs, settings, tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    astgen.train(data=pairs, language="python", out=directory, steps=100, settings=settings, device="cpu", quiet=True)
    return directory


def create_encoder(pretrained, backend):
    weights = {name: backend.to_device(weight) for name, weight in pretrained.weights.items()}
    return BertEncoder(Parameters(backend, weights).scope(BERT_SCOPE), pretrained.config)


def encode_requests(pretrained, backend, requests):
    linked_contexts = [request.linked_context or LinkedContext() for request in requests]
    counts = [
        len(request.tokens) + len(linked.tokens) for request, linked in zip(requests, linked_contexts, strict=True)
    ]
    layout = Layout.from_mask(backend, pad_arrays(list(map(np.zeros, counts))) != PAD)
    subwords = pad_arrays(list(map(pretrained.config, requests)))
    return backend.to_host(create_encoder(pretrained, backend)(subwords, layout))


def list_subwords(config, request):
    fields = SubwordFields(*config(request).T)
    return [
        (config.pieces[piece_id], index) for piece_id, index in zip(fields.piece_id, fields.token_index, strict=True)
    ]


@given(text=TEXTS.map(str.lower) | st.just("Calling SET ordered " + "x" * 101))
def test_pieces_equal_those_of_the_reference_tokenizer(pretrained, reference_tokenizer, text):
    pieces = [piece for piece, _ in list_subwords(pretrained.config, Tokenizer()(text))]
    assert pieces == reference_tokenizer.encode(text).tokens


def test_subwords_are_assigned_to_their_tokens(pretrained):
    assert list_subwords(pretrained.config, Tokenizer()("calling self.OrderDate")) == [
        *[("[CLS]", PAD), ("call", 0), ("##ing", 0), ("self", 1)],
        *[(".", PAD), ("order", 2), ("date", 2), ("[SEP]", PAD)],
    ]


def test_states_equal_those_of_transformers(pretrained, bert, reference_tokenizer):
    text = "call zebra with self.price_2"
    piece_ids = SubwordFields(*pretrained.config(Tokenizer()(text)).T).piece_id[None]
    _, (*_, states) = create_encoder(pretrained, NumpyBackend()).encode_pieces(piece_ids, piece_ids != PAD)
    with torch.no_grad():
        outputs = bert(torch.tensor([reference_tokenizer.encode(text).ids]), output_hidden_states=True)
    np.testing.assert_allclose(states, outputs.hidden_states[2][0], atol=0.03)  # the embeddings are quantized


@given(texts=st.lists(TEXTS, min_size=1, max_size=3))
def test_a_batch_on_torch_equals_single_requests_on_numpy(pretrained, texts):
    requests = list(map(Tokenizer(), texts))
    expected = np.concatenate([encode_requests(pretrained, NumpyBackend(), [request]) for request in requests])
    for backend in (NumpyBackend(), TorchBackend(torch.device("cpu"), torch.float32)):
        np.testing.assert_allclose(encode_requests(pretrained, backend, requests), expected, atol=1e-3)


def test_a_context_token_has_its_embedding_and_no_state(pretrained):
    request = Tokenizer()("set order_date")
    extended = Tokenizer(use_context=True)(ContextualRequest(request.text, Context({"Order_Date": Symbol("int")})))
    rows = encode_requests(pretrained, NumpyBackend(), [extended])
    states, embeddings = np.split(rows, 2, axis=1)
    np.testing.assert_allclose(rows[:2], encode_requests(pretrained, NumpyBackend(), [request]), atol=1e-5)
    np.testing.assert_allclose(embeddings[2], embeddings[1], atol=1e-5)
    assert not states[2].any()


def test_the_vocabulary_prefers_training_words_and_ignores_rare_ones():
    required_pieces = [*SPECIAL_PIECES, *CHARACTERS]
    pieces = select_pieces(PIECES, {"dated": 3, "ordering": 5, "zebra": 2}, len(required_pieces) + 4)
    assert pieces == [*required_pieces, "call", "order", "date", "##ing"]


def test_the_encoder_is_fine_tuned_except_for_its_embeddings(model_directory, pretrained, pairs):
    model = astgen.load(model_directory, "cpu", precision="float32")
    assert [best.code for best in model.generate_batch(pair["text"] for pair in pairs)] == [p["code"] for p in pairs]
    assert model.generate("return self." + "x_" * 90).code == "return self." + "x_" * 90
    for name, initial in pretrained.weights.items():
        change = abs(model.network.weights[name] - initial).max()
        assert change == 0 if ".pieces." in name else 0 < change < 0.05


def test_inference_imports_only_numpy(model_directory):
    script = (
        "import sys, astgen; "
        "print(astgen.load(sys.argv[1], 'cpu', precision='float32').generate('return self.row').code, "
        "*{'torch', 'transformers', 'tokenizers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, model_directory], text=True) == "return self.row\n"


def test_saving_again_and_fine_tuning_keep_the_encoder(model_directory, pairs, tmp_path):
    model = astgen.load(model_directory)
    model.save(tmp_path / "copy")
    text = pairs[0]["text"]
    assert astgen.load(tmp_path / "copy").generate(text).score == pytest.approx(model.generate(text).score, abs=1e-4)
    tuned = astgen.train(data=pairs[:10], base=model, out=tmp_path / "tuned", steps=3, quiet=True)
    assert tuned.network.subword_config == model.network.subword_config
    assert tuned.generate(text).code == pairs[0]["code"]
    with pytest.raises(TrainingError, match="subword_layers=1"):
        astgen.train(data=pairs, base=model, out=tmp_path / "other", settings={"subword_layers": 1})


def test_large_matrices_are_saved_as_int8(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(256, 128)).astype(np.float32) * np.arange(256, dtype="f4")[:, None]
    path = tmp_path / "weights.safetensors"
    path.write_bytes(serialize_weights({"large.weight": matrix, "small.weight": matrix[:8]}, is_quantized=True))
    assert [load_file(path)[name].dtype for name in ("large.weight", "small.weight")] == [np.int8, np.float16]
    assert (abs(read_weights(path)["large.weight"] - matrix) <= abs(matrix).max(1, keepdims=True) / 253).all()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"subword_layers": 4}, "subword_layers=4 exceeds the 3 layers"),
        ({"subword_vocabulary": 10}, "subword_vocabulary=10 must be at least"),
        ({"pretrained_encoder": "owner/model"}, "excludes pretrained_encoder='owner/model'"),
    ],
)
def test_invalid_settings_are_rejected(overrides, message, settings, pairs, tmp_path):
    with pytest.raises(TrainingError, match=message):
        astgen.train(data=pairs, language="python", out=tmp_path, steps=1, settings=settings | overrides, quiet=True)


@pytest.mark.parametrize("fields", [{"layers": 1}, {"layers": 10**9}, {"heads": 5}, {"width": 64}, {"pieces": ["a"]}])
def test_a_description_that_contradicts_the_weights_is_rejected(fields, model_directory, tmp_path):
    path = shutil.copytree(model_directory, tmp_path / "model") / "model.json"
    description = json.loads(path.read_text())
    description["subword_encoder"] |= fields
    path.write_text(json.dumps(description))
    with pytest.raises(ModelError, match="damaged"):
        astgen.load(path.parent)
