import json
import shutil
import string
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from tokenizers import Tokenizer, decoders, models

import astgen
from astgen import AstgenError
from astgen.errors import ModelError
from astgen.nn.torch_backend.language_model import LanguageModel
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder

transformers = pytest.importorskip("transformers")

SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
CHARACTERS = ["<end>", "<unknown>", *string.printable]


def save_checkpoint(directory, network):
    """Writes a Hugging Face model directory. Its subwords are characters, so most tokens have several."""
    tokenizer = Tokenizer(models.BPE({text: id_ for id_, text in enumerate(CHARACTERS)}, [], unk_token="<unknown>"))
    tokenizer.decoder = decoders.Fuse()
    network.save_pretrained(directory)
    tokenizer.save(str(directory / "tokenizer.json"))
    (directory / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    return str(directory)


def create_bert():
    return transformers.BertModel(transformers.BertConfig(vocab_size=102, max_position_embeddings=66, **SIZES))


def create_t5():
    config = transformers.T5Config(vocab_size=102, d_model=32, d_kv=16, d_ff=64, num_layers=1, num_heads=2)
    return transformers.T5ForConditionalGeneration(config)


def create_mpnet():
    return transformers.MPNetModel(transformers.MPNetConfig(vocab_size=102, max_position_embeddings=66, **SIZES))


def create_llama():
    config = transformers.LlamaConfig(vocab_size=102, eos_token_id=0, tie_word_embeddings=False, **SIZES)
    return transformers.LlamaForCausalLM(config)


@pytest.mark.parametrize("create_network", [create_bert, create_t5, create_mpnet])
def test_encoder_is_fine_tuned_and_saved_and_copies_exactly(create_network, pairs, tiny, tmp_path):
    torch.manual_seed(0)
    original = create_network()
    name = save_checkpoint(tmp_path / "hub", original)
    settings = {**tiny, "learning_rate": 0.02, "word_dropout": 0.2}
    astgen.train(
        data=pairs, language="python", out=tmp_path / "model", encoder=name, steps=90, settings=settings, quiet=True
    )
    shutil.rmtree(name)
    assert name not in (tmp_path / "model" / "model.json").read_text()

    model = astgen.load(tmp_path / "model")
    texts = ['set city to "São Tomé"', "return self.Zebra_7"]
    assert [best.code for best in model.generate_batch(texts)] == ["city = 'São Tomé'", "return self.Zebra_7"]
    assert model.generate(texts[1]).score == pytest.approx(model.generate_batch(texts)[1].score, abs=1e-3)
    tuned = model.network.pretrained.network.state_dict()
    changes = [(tuned[key] - weight).abs().max() for key, weight in original.state_dict().items() if key in tuned]
    assert 0.001 < max(changes) < 0.05
    assert model.generate("return self." + "x" * 600).code == "return self." + "x" * 600


@pytest.fixture(scope="module")
def model_with_language_model(tmp_path_factory):
    """A model directory. The network is trained for one step, so correct answers come from the language model."""
    directory = tmp_path_factory.mktemp("model_with_language_model")
    torch.manual_seed(0)
    name = save_checkpoint(directory / "hub", create_llama())
    settings = {"width": 16, "heads": 2, "learning_rate": 1e-5, "precision": "float32", "language_model": name}
    settings |= {"pretrained_rate": 0.02, "language_model_epochs": 80, "language_model_weight": 20}
    rows = [("one", "f(1)"), ("two", "y = 2")]
    astgen.train(
        data=rows, dev=rows, language="python", out=directory / "model", steps=1, settings=settings, quiet=True
    )
    shutil.rmtree(name)
    return directory / "model"


def test_proposals_are_rebuilt_from_legal_actions(model_with_language_model):
    model = astgen.load(model_with_language_model)
    answers = model.generate_batch(["one", "two"], beam=2, max_steps=12)
    assert [best.code for best in answers] == ["f(1)", "y = 2"]
    assert all(model.language.replay(best.actions) == best.tree for best in answers)
    model.rescorers = []
    assert model.generate("one", beam=2, max_steps=12, min_confidence=0).code != "f(1)"


def test_ill_formed_proposal_is_never_returned(model_with_language_model, monkeypatch):
    model = astgen.load(model_with_language_model)
    ill_formed = ["f(1", "1 = x", "f(a=1, a=2)", ""]
    monkeypatch.setattr(model.rescorers[0].model, "generate_proposals", lambda *_: [[*ill_formed, "f( 1 )"]])
    codes = [candidate.code for candidate in model.candidates("one", top=9, max_steps=12)]
    assert codes[0] == "f(1)"
    assert all(map(model.language.is_well_formed, codes))


def test_saved_model_cannot_name_code_to_run(model_with_language_model, tmp_path):
    shutil.copytree(model_with_language_model, tmp_path / "model")
    path = tmp_path / "model" / "model.json"
    saved = json.loads(path.read_text())
    saved["language_model"]["config"] |= {"model_type": "mine", "auto_map": {"AutoModelForCausalLM": "mine.Model"}}
    path.write_text(json.dumps(saved))
    with pytest.raises(AstgenError, match="damaged"):
        astgen.load(tmp_path / "model")


def test_mistyped_encoder_lists_the_choices(tmp_path):
    with pytest.raises(AstgenError, match="transformer, lstm, a Hugging Face name"):
        astgen.train(data=[("a", "a")], language="python", out=tmp_path, encoder="lsmt")


def create_model(auto_class, model_type, **options):
    torch.manual_seed(0)
    return auto_class.from_config(transformers.AutoConfig.for_model(model_type, **options)).eval()


TEXT_SIZES = {"vocab_size": 102, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 0, **SIZES}
ENCODER_CONFIGS = {
    "mpnet": TEXT_SIZES,
    "modernbert": {**TEXT_SIZES, "cls_token_id": 0, "sep_token_id": 0},
    "camembert": TEXT_SIZES,
    "dpr": TEXT_SIZES,
    "opt": {"vocab_size": 102, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    | {"ffn_dim": 8, "word_embed_proj_dim": 16},
    "xlnet": {"vocab_size": 102, "d_model": 32, "n_layer": 1, "n_head": 2, "d_inner": 64},
    "bart": {"vocab_size": 102, "d_model": 32, "encoder_layers": 1, "decoder_layers": 1}
    | {"encoder_ffn_dim": 8, "decoder_ffn_dim": 8},
    "clip": {"text_config": TEXT_SIZES, "vision_config": SIZES},
}


@pytest.mark.parametrize("model_type", ENCODER_CONFIGS)
def test_encoder_architecture_round_trip(model_type, tmp_path):
    name = save_checkpoint(tmp_path, create_model(transformers.AutoModel, model_type, **ENCODER_CONFIGS[model_type]))
    encoder = PretrainedEncoder.load_pretrained(name)
    description = json.dumps(encoder.to_description())
    assert name not in description
    restored = PretrainedEncoder.from_description(json.loads(description))
    restored.load_state_dict(encoder.state_dict())

    # Rows are (subword id, token index). The first request is padded to the length of the second.
    subwords = torch.tensor([[(5, 0), (6, 0), (7, 1), (-1, -1), (-1, -1)], [(8, 0), (9, 1), (5, 1), (6, 1), (-1, -1)]])
    states = encoder(subwords, 2, torch.float32)
    assert states.shape == (2, 2, encoder.width)
    torch.testing.assert_close(restored(subwords[:1, :-1], 2, torch.float32), states[:1], atol=1e-4, rtol=1e-4)


def test_image_model_is_rejected_as_encoder(tmp_path):
    name = save_checkpoint(tmp_path, create_model(transformers.AutoModel, "vit", **SIZES))
    with pytest.raises(ModelError, match="ViTModel reads pixel_values, not text"):
        PretrainedEncoder.load_pretrained(name)


def test_checkpoint_with_missing_weights_is_rejected(tmp_path):
    network = create_llama()
    name = save_checkpoint(tmp_path, network.model)
    with pytest.raises(ModelError, match=r"lacks 1 weights .* 'lm_head\.weight'"):
        LanguageModel.load_pretrained(name)


def test_masked_language_model_is_rejected(tmp_path):
    network = create_model(transformers.AutoModelForMaskedLM, "bert", initializer_range=0.5, **TEXT_SIZES)
    with pytest.raises(ModelError, match="not causal"):
        LanguageModel.load_pretrained(save_checkpoint(tmp_path, network))


DECODER_SIZES = {**TEXT_SIZES, "num_key_value_heads": 2, "initializer_range": 0.5}
LANGUAGE_MODEL_CONFIGS = {
    "llama": DECODER_SIZES,
    "gemma2": {**DECODER_SIZES, "head_dim": 16, "final_logit_softcapping": 2.0},
    "granite": {**DECODER_SIZES, "logits_scaling": 8.0},
    "cohere": {**DECODER_SIZES, "logit_scale": 0.1},
    "roberta": {**TEXT_SIZES, "is_decoder": True},  # its head has a hidden layer
}


@pytest.mark.parametrize("model_type", LANGUAGE_MODEL_CONFIGS)
def test_scores_equal_the_networks_log_probabilities(model_type, tmp_path):
    network = create_model(transformers.AutoModelForCausalLM, model_type, **LANGUAGE_MODEL_CONFIGS[model_type])
    network.set_attn_implementation("eager")
    language_model = LanguageModel.load_pretrained(save_checkpoint(tmp_path, network))
    pairs = [("a longer request", "x"), ("b", "total = f(1)"), ("two\nlines", "")]
    sources = [language_model.encode_source(*pair) for pair in pairs]
    expected = []
    for source in sources:
        log_probabilities = network(torch.tensor([source.ids])).logits[0].log_softmax(-1)
        positions = range(source.prompt_length, len(source.ids))
        expected.append(sum(log_probabilities[position - 1, source.ids[position]].item() for position in positions))
    assert language_model.compute_scores(sources, torch.float32) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("file_name", ["generation_config.json", "config.json"])
@pytest.mark.parametrize("beam", [1, 3])
def test_proposals_ignore_the_checkpoints_generation_settings(model_with_language_model, file_name, beam, tmp_path):
    original = astgen.load(model_with_language_model).rescorers[0].model
    arguments = (["one", "two"], beam, [12, 12], torch.float32)
    expected = original.generate_proposals(*arguments)
    assert expected[0][0] == "f(1)"

    name = save_checkpoint(tmp_path, original.network)
    (tmp_path / "generation_config.json").unlink()
    settings = {"do_sample": True, "temperature": 50.0, "repetition_penalty": 9.0, "min_new_tokens": 8, "num_beams": 2}
    settings |= {"suppress_tokens": [CHARACTERS.index("f")], "return_dict_in_generate": True}
    path = tmp_path / file_name
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))
    fetched = LanguageModel.load_pretrained(name)
    restored = LanguageModel.from_description(fetched.to_description())
    restored.load_state_dict(fetched.state_dict())
    assert fetched.generate_proposals(*arguments) == restored.generate_proposals(*arguments) == expected


@pytest.fixture
def float64_default():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.usefixtures("float64_default")
@pytest.mark.parametrize("cls", [PretrainedEncoder, LanguageModel])
def test_construction_ignores_inference_mode_and_default_dtype(cls, tmp_path):
    name = save_checkpoint(tmp_path, create_mpnet() if cls is PretrainedEncoder else create_llama())
    with torch.inference_mode():
        fetched = cls.load_pretrained(name)
        restored = cls.from_description(fetched.to_description())
        restored.load_state_dict(fetched.state_dict())
    outputs = []
    for module in (fetched, restored):
        assert {weight.dtype for weight in module.parameters()} == {torch.float32}
        if cls is PretrainedEncoder:
            outputs.append(module(torch.tensor([[(5, 0), (6, 1), (-1, -1)]]), 2, torch.float32))
        else:
            outputs.append(module([module.encode_source("a", "b")], torch.float32))
        outputs[-1].sum().backward()
    torch.testing.assert_close(*outputs)


@pytest.fixture
def mock_hub(monkeypatch, tmp_path):
    """A directory whose files are served as the hub model `owner/model`. No request leaves the process."""
    repository = tmp_path / "repository"

    def get_files(path_or_repo_id, filenames, **options):
        assert path_or_repo_id == "owner/model"
        paths = [repository / file_name for file_name in filenames]
        if not all(map(Path.exists, paths)) and options.get("_raise_exceptions_for_missing_entries", True):
            raise OSError(f"{path_or_repo_id} does not appear to have files named {filenames}")
        return [str(path) for path in paths if path.exists()] or None

    monkeypatch.setattr("socket.socket.connect", Mock(side_effect=AssertionError("unexpected connection")))
    monkeypatch.setattr("socket.getaddrinfo", Mock(side_effect=AssertionError("unexpected name lookup")))
    monkeypatch.setattr("transformers.utils.hub.cached_files", get_files)
    monkeypatch.setattr("huggingface_hub.HfApi.resolve_revision", Mock(return_value="main"))
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    return repository


@pytest.mark.parametrize("cls", [PretrainedEncoder, LanguageModel])
def test_hub_model_with_bin_weights_is_rejected_without_conversion(cls, mock_hub, monkeypatch):
    save_checkpoint(mock_hub, create_llama())
    (mock_hub / "model.safetensors").rename(mock_hub / "pytorch_model.bin")
    convert = Mock(return_value=(None, None, False))
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", convert)
    with pytest.raises(ModelError, match=r"'owner/model': only safetensors weights .* pytorch_model\.bin"):
        cls.load_pretrained("owner/model")
    convert.assert_not_called()

    with pytest.raises(OSError, match="safetensors"):  # the mock does detect a conversion request
        transformers.AutoModel.from_pretrained("owner/model", use_safetensors=True)
    convert.assert_called_once()


@pytest.mark.parametrize("file_name", ["config.json", "model.safetensors.index.json"])
def test_bin_weights_named_by_config_or_index_are_rejected(file_name, tmp_path):
    name = save_checkpoint(tmp_path, create_bert())
    (tmp_path / "model.safetensors").rename(tmp_path / "adapter_model.bin")
    config = json.loads((tmp_path / "config.json").read_text())
    contents = {
        "config.json": config | {"transformers_weights": "adapter_model.bin"},
        "model.safetensors.index.json": {"metadata": {}, "weight_map": {"pooler.dense.bias": "adapter_model.bin"}},
    }
    (tmp_path / file_name).write_text(json.dumps(contents[file_name]))
    with pytest.raises(ModelError, match=r"its weights are in 'adapter_model\.bin'"):
        PretrainedEncoder.load_pretrained(name)


def test_sharded_safetensors_are_loaded(tmp_path):
    network = create_bert()
    name = save_checkpoint(tmp_path, network)
    Path(name, "model.safetensors").unlink()
    network.save_pretrained(name, max_shard_size="20KB")
    torch.testing.assert_close(PretrainedEncoder.load_pretrained(name).network.state_dict(), network.state_dict())
