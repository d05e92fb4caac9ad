"""Checks the sizes in a description against the safetensors headers, before a network of those sizes is allocated."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import safe_open

from astgen.encoding.features import TokenFeatures
from astgen.encoding.tokens import Tokenizer
from astgen.errors import AstgenError
from astgen.nn.bert import BERT_SCOPE
from astgen.nn.config import NetworkConfig
from astgen.serialization.description import NeuralDescription

type Shapes = Mapping[str, list[int]]

_PRETRAINED_DIMENSIONS = ("hidden_size", "intermediate_size", "vocab_size", "d_model", "d_ff", "n_embd", "n_inner")
_PRETRAINED_POSITIONS = ("max_position_embeddings", "n_positions")
_PRETRAINED_DEPTHS = ("num_hidden_layers", "num_layers", "n_layer", "n_layers")


def validate_shapes(directory: Path, description: NeuralDescription, tokenizer: Tokenizer) -> None:
    """Raises AstgenError with the first field of `description` that contradicts the saved weights."""
    shapes = _read_shapes(directory / description.files["weights"])
    if description.network.decoder == "guided":
        _validate_guided_network(description, shapes)
    else:
        _validate_network(description, tokenizer, shapes)
    if description.advisers:
        member_shapes = _read_shapes(directory / description.files["advisers"])
        _require_equal("advisers", description.advisers, _count_modules(member_shapes, ""))
    if description.pretrained_encoder:
        encoder_shapes = {name: shape for name, shape in shapes.items() if name.startswith("pretrained.")}
        _validate_pretrained("pretrained_encoder", description.pretrained_encoder["config"], encoder_shapes)
    if description.subword_encoder:
        layer_count = _count_modules(shapes, f"{BERT_SCOPE}.layers.")
        _require_equal("subword_encoder.layers", description.subword_encoder.layers, layer_count)
    if description.language_model:
        language_model_shapes = _read_shapes(directory / description.files["language_model"])
        _validate_pretrained("language_model", description.language_model["config"], language_model_shapes)


def _read_shapes(path: Path) -> Shapes:
    with safe_open(path, "numpy") as file:
        return {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118 (not a dict)


def _validate_guided_network(description: NeuralDescription, shapes: Shapes) -> None:
    for field in ("guided", "subword_encoder"):
        if getattr(description, field) is None:
            raise AstgenError(f"network.decoder='guided' needs the field '{field}'")
    pointer_width, width = shapes["pointer.from_tokens.weight"]
    _require_equal("network.width", description.network.width, width)
    _require_equal("network.pointer_width", description.network.pointer_width, pointer_width // 2)
    _validate_layers(description.network, shapes)


def _validate_network(description: NeuralDescription, tokenizer: Tokenizer, shapes: Shapes) -> None:
    config = description.network
    feature_count, width = shapes["tokens.weight"]
    _, pointer_width = shapes["span_kinds.weight"]
    _, piece_count = shapes["primitive_type.bias"]
    _require_equal("network.width", config.width, width)
    _require_equal("network.pointer_width", config.pointer_width, pointer_width)
    _require_equal("len(pieces)", len(description.pieces), piece_count)
    _validate_layers(config, shapes)
    if config.encoder == "lstm":
        lstm_count = _count_modules(shapes, "encoder.forwards.")
        _require_equal("len(tokenizer.components)", max(len(tokenizer.components), 1), lstm_count)
    other_feature_count = TokenFeatures((), tokenizer).size
    _require_equal("len(words)", len(description.words), feature_count - other_feature_count)


def _validate_layers(config: NetworkConfig, shapes: Shapes) -> None:
    for name, prefix in (("encoder", "encoder."), ("decoder", "context.")):
        architecture, layer_count = getattr(config, name), _count_modules(shapes, f"{prefix}layers.")
        if (architecture in ("transformer", "guided")) != (layer_count > 0):
            raise AstgenError(f"network.{name}={architecture!r} does not match the saved weights")
        if layer_count:
            _, head_count = shapes[f"{prefix}bias.table"]
            hidden_size, _ = shapes[f"{prefix}layers.0.feed_forward.up.weight"]
            _require_equal(f"network.{name}_layers", getattr(config, f"{name}_layers"), layer_count)
            _require_equal("network.heads", config.heads, head_count)
            _require_equal("network.expansion", config.expansion, hidden_size // config.width)


def _validate_pretrained(field: str, config: Mapping[str, Any], shapes: Shapes) -> None:
    dimensions = {size for shape in shapes.values() for size in shape}
    names = list(_PRETRAINED_DIMENSIONS)
    if any(name.endswith(("position_embeddings.weight", "wpe.weight")) for name in shapes):
        names += _PRETRAINED_POSITIONS
    for name in names:
        if config.get(name) is not None and not (isinstance(config[name], int) and config[name] in dimensions):
            raise AstgenError(f"{field}.config.{name}={config[name]!r} matches no dimension of the saved weights")
    for name in _PRETRAINED_DEPTHS:
        if config.get(name) is not None and not (isinstance(config[name], int) and config[name] <= len(shapes)):
            raise AstgenError(f"{field}.config.{name}={config[name]!r} exceeds the number of saved layers")


def _count_modules(shapes: Shapes, prefix: str) -> int:
    """The length of the module list whose weights are named `{prefix}{index}.*`."""
    return len({match[1] for name in shapes if (match := re.match(rf"{re.escape(prefix)}(\d+)\.", name))})


def _require_equal(field: str, value: int, saved_value: int) -> None:
    if value != saved_value:
        raise AstgenError(f"{field}={value} does not match the saved weights, where it is {saved_value}")
