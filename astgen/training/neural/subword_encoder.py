"""Reducing a pretrained BERT model to the layers and the vocabulary of a subword encoder."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from astgen.errors import TrainingError
from astgen.model.loading import load
from astgen.model.neural import NeuralModel
from astgen.nn.backend import HostArray
from astgen.nn.bert import BERT_SCOPE, PIECE_EMBEDDINGS, PIECE_SCALES
from astgen.nn.network import AnyNetwork, Network
from astgen.nn.quantization import quantize_rows
from astgen.nn.subwords import SubwordConfig
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder
from astgen.nn.wordpiece import CONTINUATION, SPECIAL_PIECES, WordPiece, find_words
from astgen.serialization.directory import list_bundled_names
from astgen.serialization.files import DESCRIPTION_FILE
from astgen.training.neural.config import TrainingConfig
from astgen.training.privacy import MAX_RARE_COUNT

_MAX_POSITIONS = 128
# The modules of a layer, and the modules of transformers' BertLayer that each concatenates.
_LAYER_MODULES = {
    "query_key_value": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}


class PretrainedSubwords(NamedTuple):
    config: SubwordConfig | None
    weights: dict[str, HostArray]  # by their names in the network


def initialize_subword_encoder(
    config: TrainingConfig, requests: Iterable[str], base: AnyNetwork | None
) -> PretrainedSubwords:
    """Copies the encoder of `base`, or loads `config.subword_encoder` with a vocabulary for the training `requests`.

    That setting names a Hugging Face model, or an astgen model that has a subword encoder.

    Raises:
        ModelError: The model cannot be loaded.
        TrainingError: It is not an uncased BERT model, or does not fit the settings.
    """
    if base and base.subword_config:
        return PretrainedSubwords(base.subword_config, _copy_weights(base))
    if not config.subword_encoder:
        return PretrainedSubwords(None, {})
    if config.subword_encoder in list_bundled_names() or Path(config.subword_encoder, DESCRIPTION_FILE).is_file():
        return _reduce_saved_encoder(config, count_request_words(requests))
    pretrained = PretrainedEncoder.load_pretrained(config.subword_encoder)
    _validate_architecture(pretrained, config)
    bert_config, piece_ids = pretrained.network.config, pretrained.tokenizer.get_vocab()
    pieces = select_pieces(
        sorted(piece_ids, key=piece_ids.__getitem__), count_request_words(requests), config.subword_vocabulary
    )
    subword_config = SubwordConfig(
        pieces=tuple(pieces),
        width=bert_config.hidden_size,
        heads=bert_config.num_attention_heads,
        hidden_width=bert_config.intermediate_size,
        layers=config.subword_layers,
        max_positions=min(bert_config.max_position_embeddings, _MAX_POSITIONS),
        norm_epsilon=bert_config.layer_norm_eps,
    )
    bert_weights = {name: weight.numpy() for name, weight in pretrained.network.state_dict().items()}
    weights = _convert_weights(bert_weights, subword_config, [piece_ids[piece] for piece in pieces])
    return PretrainedSubwords(subword_config, {f"{BERT_SCOPE}.{name}": weight for name, weight in weights.items()})


def _copy_weights(network: AnyNetwork) -> dict[str, HostArray]:
    if not isinstance(network, Network):
        return {name: weight.copy() for name, weight in network.matcher.reader.weights.items()}
    names = [name for name in network.weights if name.startswith(f"{BERT_SCOPE}.")]
    return {name: network.backend.to_host(network.weights[name]).copy() for name in names}


def _reduce_saved_encoder(config: TrainingConfig, word_counts: Mapping[str, int]) -> PretrainedSubwords:
    model = load(config.subword_encoder)
    if not isinstance(model, NeuralModel) or not (saved_config := model.network.subword_config):
        raise TrainingError(f"subword_encoder={config.subword_encoder!r} is a model without a subword encoder")
    _validate_layer_count(config, saved_config.layers)
    pieces = select_pieces(saved_config.pieces, word_counts, config.subword_vocabulary)
    dropped_layers = tuple(
        f"{BERT_SCOPE}.layers.{index}." for index in range(config.subword_layers, saved_config.layers)
    )
    weights = {
        name: weight for name, weight in _copy_weights(model.network).items() if not name.startswith(dropped_layers)
    }
    for name in (f"{BERT_SCOPE}.{PIECE_EMBEDDINGS}", f"{BERT_SCOPE}.{PIECE_SCALES}"):
        weights[name] = weights[name][[saved_config.wordpiece.ids[piece] for piece in pieces]]
    return PretrainedSubwords(replace(saved_config, pieces=tuple(pieces), layers=config.subword_layers), weights)


def count_request_words(requests: Iterable[str]) -> Counter[str]:
    """The number of distinct `requests` that contain each word."""
    return Counter(word for request in set(requests) for word in {match[0].lower() for match in find_words(request)})


def select_pieces(pieces: Sequence[str], word_counts: Mapping[str, int], max_count: int) -> list[str]:
    """At most `max_count` of `pieces`, which are in descending order of frequency in the pretraining text.

    The ASCII characters come first, so that any ASCII text can be spelled. Then come the pieces of the words in
    `word_counts`, and then the most frequent other pieces. Rare words are ignored, so the result does not reveal them.
    """
    characters = [piece for piece in pieces if len(piece.removeprefix(CONTINUATION)) == 1 and piece.isascii()]
    required_pieces = [*SPECIAL_PIECES, *characters]
    if max_count < len(required_pieces):
        raise TrainingError(f"subword_vocabulary={max_count} must be at least {len(required_pieces)}")
    wordpiece, piece_counts = WordPiece(pieces), Counter[str]()
    for word, count in word_counts.items():
        if count > MAX_RARE_COUNT:
            for piece_id, _ in wordpiece.split_word(word):
                piece_counts[pieces[piece_id]] += count
    used_pieces = sorted(piece_counts, key=lambda piece: (-piece_counts[piece], piece))
    # BERT lists its placeholders and all single characters first, whatever their frequency.
    other_pieces = [piece for piece in pieces if len(piece) > 1 and not piece.startswith("[")]
    selected_pieces = set(list(dict.fromkeys([*required_pieces, *used_pieces, *other_pieces]))[:max_count])
    return [piece for piece in pieces if piece in selected_pieces]


def _validate_architecture(pretrained: PretrainedEncoder, config: TrainingConfig) -> None:
    bert_config, tokenizer = pretrained.network.config, json.loads(pretrained.tokenizer.to_str())
    properties = (
        ("model_type", bert_config.model_type, "bert"),
        ("hidden_act", getattr(bert_config, "hidden_act", None), "gelu"),
        ("tokenizer", tokenizer["model"]["type"], "WordPiece"),
        ("lowercase", (tokenizer["normalizer"] or {}).get("lowercase"), True),
    )
    for name, value, expected in properties:
        if value != expected:
            raise TrainingError(
                f"subword_encoder={config.subword_encoder!r} has {name}={value!r}, not {expected!r}; "
                "pass it as `encoder=`, which accepts any architecture"
            )
    _validate_layer_count(config, bert_config.num_hidden_layers)


def _validate_layer_count(config: TrainingConfig, layer_count: int) -> None:
    if config.subword_layers > layer_count:
        raise TrainingError(
            f"subword_layers={config.subword_layers} exceeds the {layer_count} layers of "
            f"subword_encoder={config.subword_encoder!r}"
        )


def _convert_weights(
    bert_weights: Mapping[str, HostArray], config: SubwordConfig, piece_ids: list[int]
) -> dict[str, HostArray]:
    embeddings, scales = quantize_rows(bert_weights["embeddings.word_embeddings.weight"][piece_ids])
    positions = bert_weights["embeddings.position_embeddings.weight"][: config.max_positions]
    weights = {
        PIECE_EMBEDDINGS: embeddings,
        PIECE_SCALES: scales,
        "positions.weight": positions + bert_weights["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = bert_weights[f"embeddings.LayerNorm.{kind}"]
        for index in range(config.layers):
            for module, bert_modules in _LAYER_MODULES.items():
                parts = [bert_weights[f"encoder.layer.{index}.{bert_module}.{kind}"] for bert_module in bert_modules]
                weights[f"layers.{index}.{module}.{kind}"] = np.concatenate(parts)
    return weights
