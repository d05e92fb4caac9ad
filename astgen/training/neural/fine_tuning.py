"""Starting from a trained model whose vocabulary has been extended."""

from dataclasses import asdict, fields
from typing import Any

import torch
import torch.nn.functional as F

from astgen.encoding.tokens import Tokenizer
from astgen.errors import TrainingError
from astgen.model.neural import NeuralModel
from astgen.nn.guided.network import PLAIN_PIECE_EMBEDDINGS, SYMBOL_CORRECTIONS
from astgen.nn.network import ACTION_EMBEDDINGS, SUBWORD_PROJECTION, TOKEN_EMBEDDINGS, AnyNetwork, Network
from astgen.search.rescorers.alignment import AlignmentRescorer
from astgen.search.rescorers.language_model import LanguageModelRescorer
from astgen.search.results import find_rescorer
from astgen.training.neural.config import TrainingConfig
from astgen.training.neural.prepare import PreparedData
from astgen.training.neural.trainable import TrainableNetwork

_ADJUSTABLE_SETTINGS = ("dropout", "word_dropout")
_SUBWORD_SETTINGS = ("subword_encoder", "subword_layers", "subword_vocabulary")


def get_inherited_settings(base: NeuralModel, overrides: dict[str, Any]) -> dict[str, Any]:
    """The settings that the weights of `base` depend on. Raises TrainingError if `overrides` would change one."""
    tokenizer, language_model = base.vocabulary.tokenizer, find_rescorer(base.rescorers, LanguageModelRescorer)
    tokenizer_names = [setting.name for setting in fields(Tokenizer) if hasattr(TrainingConfig, setting.name)]
    settings = asdict(base.network.config) | {name: getattr(tokenizer, name) for name in tokenizer_names}
    if not tokenizer.use_context:
        del settings["use_context"]  # it only adds features, so fine-tuning can switch it on
    has_encoder = base.network.subword_config or base.network.pretrained  # without one, fine-tuning can add one
    pretrained_names = ("word_vectors", "pretrained_encoder", *(_SUBWORD_SETTINGS if has_encoder else ()))
    for name, value in overrides.items():
        if value and (name in pretrained_names or (name == "language_model" and language_model)):
            raise TrainingError(f"{name}={value!r}: a fine-tuned model keeps the pretrained parts of its base")
        if name in settings and name not in _ADJUSTABLE_SETTINGS and value != settings[name]:
            raise TrainingError(f"{name}={value!r}: it comes from the base model, where it is {settings[name]!r}")
    if language_model:
        settings |= {"language_model": "the base's", "language_model_weight": language_model.weight}
    alignment = find_rescorer(base.rescorers, AlignmentRescorer) or AlignmentRescorer(0.0, {}, {})
    return settings | {
        "ensemble": len(base.networks),
        "rerank": alignment.weight,
        "length_bonus": alignment.length_bonus,
    }


def merge_with_base(data: PreparedData, base: NeuralModel) -> PreparedData:
    """`data` with the step budget and the word alignment of `base` included."""
    alignment = find_rescorer(base.rescorers, AlignmentRescorer)
    return data._replace(
        max_steps=max(data.max_steps, base.max_steps),
        reranker=data.reranker.merge(alignment) if data.reranker and alignment else data.reranker,
    )


@torch.no_grad()
def copy_base_weights(network: TrainableNetwork, base: Network) -> None:
    """New words and pieces come last in their tables."""
    base_weights = {name: torch.from_numpy(base.backend.to_host(weight)) for name, weight in base.weights.items()}
    actions, base_action_count = network.weights[ACTION_EMBEDDINGS], base.vocabulary.action_count
    # The inputs for a piece outside the vocabulary stay after the last piece.
    actions[network.vocabulary.action_count :] = base_weights[ACTION_EMBEDDINGS][base_action_count:]
    base_weights[ACTION_EMBEDDINGS] = base_weights[ACTION_EMBEDDINGS][:base_action_count]
    if SUBWORD_PROJECTION in network.weights:  # an added subword encoder has no effect until it is trained
        network.weights[SUBWORD_PROJECTION].zero_()
    base_tokens = base_weights.pop(TOKEN_EMBEDDINGS)
    for name, weight in base_weights.items():
        network.weights[name][tuple(map(slice, weight.shape))] = weight
    # Until they are trained, added context features are zero, and a new word has the unknown word's embedding.
    features, words = base_tokens.tensor_split([base.vocabulary.features.first_word])
    tokens, first_word = network.weights[TOKEN_EMBEDDINGS], network.vocabulary.features.first_word
    tokens[:first_word] = F.pad(features, (0, 0, 0, first_word - len(features)))
    tokens[first_word:] = torch.cat([words, features[:1].expand(len(tokens) - first_word - len(words), -1)])


def get_new_rows(network: TrainableNetwork, base: AnyNetwork) -> dict[str, slice]:
    """The rows of the new words and pieces, by the name of their table."""
    if not isinstance(base, Network):
        return {SYMBOL_CORRECTIONS: slice(None), PLAIN_PIECE_EMBEDDINGS: slice(None)}
    return {
        TOKEN_EMBEDDINGS: slice(network.vocabulary.features.first_word + len(base.vocabulary.words), None),
        ACTION_EMBEDDINGS: slice(base.vocabulary.action_count, network.vocabulary.action_count),
    }
