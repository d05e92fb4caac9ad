"""Saving and restoring the networks and the rescorers of a neural model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from astgen.confidence.calibration import Calibration
from astgen.confidence.estimator import ConfidenceEstimator
from astgen.encoding.vocabulary import Vocabulary
from astgen.extras import require_extra
from astgen.languages import Language
from astgen.languages.flat import get_decoder_language
from astgen.nn.backend import Backend, HostArray
from astgen.nn.devices import create_backend
from astgen.nn.network import AnyNetwork, Network
from astgen.nn.parameters import Parameters
from astgen.search.network_scorer import create_scorer
from astgen.search.rescorers.alignment import AlignmentRescorer
from astgen.search.rescorers.ensemble import EnsembleRescorer
from astgen.search.rescorers.language_model import LanguageModelRescorer
from astgen.search.results import Rescorer, find_rescorer
from astgen.serialization.description import NeuralDescription
from astgen.serialization.directory import translate_read_errors, write_model
from astgen.serialization.shapes import validate_shapes
from astgen.serialization.weights import read_weights, serialize_weights
lazy from astgen.nn.torch_backend.hardware import choose_device, choose_dtype
lazy from astgen.nn.torch_backend.language_model import LanguageModel
lazy from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder
lazy from astgen.serialization.guided import describe_guided_vocabulary, restore_guided_network

_PRETRAINED_PREFIX = "pretrained."


class SavableModel(Protocol):
    language: Language
    network: AnyNetwork
    max_steps: int
    rescorers: Sequence[Rescorer]
    calibration: Calibration
    estimator: ConfidenceEstimator | None


class RestoredNetworks(NamedTuple):
    network: AnyNetwork
    rescorers: list[Rescorer]


def write_neural_model(directory: Path, model: SavableModel) -> None:
    """Replaces the model in `directory`. Raises ModelError if a weight is not finite."""
    network, vocabulary = model.network, model.network.vocabulary
    alignment = find_rescorer(model.rescorers, AlignmentRescorer)
    fields: dict[str, Any] = {
        "network": asdict(network.config),
        "max_steps": model.max_steps,
        "tokenizer": asdict(vocabulary.tokenizer),
        "words": vocabulary.words,
        "pieces": vocabulary.pieces,
        "reranker": alignment and asdict(alignment),
        "calibration": asdict(model.calibration),
        "confidence": model.estimator and model.estimator.to_config(),
        "pretrained_encoder": network.pretrained and network.pretrained.to_description(),
        "subword_encoder": network.subword_config and asdict(network.subword_config),
        "language_model": None,
        "advisers": 0,
    }
    weights = _export_weights(network)
    if not isinstance(network, Network):
        fields |= describe_guided_vocabulary(network.vocabulary)
        weights |= network.matcher.reader.weights
    is_quantized = network.subword_config is not None
    contents = {"weights": serialize_weights(weights, is_quantized)}
    if ensemble := find_rescorer(model.rescorers, EnsembleRescorer):
        fields["advisers"] = len(ensemble.members)
        weights = {
            **_add_prefix(_export_weights(member.network), f"{index}.") for index, member in enumerate(ensemble.members)
        }
        contents["advisers"] = serialize_weights(weights, is_quantized)
    if rescorer := find_rescorer(model.rescorers, LanguageModelRescorer):
        fields["language_model"] = {**rescorer.model.to_description(), "weight": rescorer.weight}
        contents["language_model"] = serialize_weights(rescorer.model.export_weights())
    write_model(directory, "neural", model.language, fields, contents)


def _export_weights(network: AnyNetwork) -> dict[str, HostArray]:
    weights = {name: network.backend.to_host(weight) for name, weight in network.weights.items()}
    return weights | _add_prefix(network.pretrained.export_weights() if network.pretrained else {}, _PRETRAINED_PREFIX)


def read_networks(
    directory: Path, description: NeuralDescription, language: Language, device: str | None, precision: str
) -> RestoredNetworks:
    """Raises ModelError for a damaged model, and AstgenError if the device or a needed extra is unavailable."""
    if description.pretrained_encoder or description.language_model:
        require_extra("pretrained", f"the model in {directory}")
    backend = create_backend(device, precision, requires_torch=description.pretrained_encoder is not None)

    with translate_read_errors(directory):
        tokenizer = description.build_tokenizer()
        validate_shapes(directory, description, tokenizer)
        weights = read_weights(directory / description.files["weights"])
        network: AnyNetwork
        if description.network.decoder == "guided":
            network = restore_guided_network(description, language, tokenizer, weights, backend)
        else:
            encoder = _restore_encoder(description, weights, device)
            vocabulary = Vocabulary(
                get_decoder_language(language, description.network.decoder),
                tokenizer,
                description.words,
                description.pieces,
                encoder.encode_subwords if encoder else description.subword_encoder,
            )
            network = Network(_load_parameters(backend, weights), description.network, vocabulary, encoder)
        vocabulary = network.vocabulary

        rescorers: list[Rescorer] = []
        if description.language_model:  # first, since the others also score its proposals
            model = LanguageModel.from_description(description.language_model)
            model.import_weights(read_weights(directory / description.files["language_model"]))
            model.to(choose_device(device)).inference_dtype = choose_dtype(precision, choose_device(device))
            weight = description.language_model["weight"]
            rescorers.append(LanguageModelRescorer(model, weight, vocabulary, create_scorer(network)))
        if description.advisers:
            ensemble_weights = read_weights(directory / description.files["advisers"])
            members: list[AnyNetwork] = []
            for index in range(description.advisers):
                weights = _remove_prefix(ensemble_weights, f"{index}.")
                parameters = _load_parameters(backend, weights)
                if isinstance(network, Network):
                    encoder = _restore_encoder(description, weights, device)
                    members.append(Network(parameters, description.network, vocabulary, encoder))
                else:
                    members.append(network.with_parameters(parameters))
            rescorers.append(EnsembleRescorer(vocabulary, list(map(create_scorer, members))))
        if description.reranker:
            rescorers.append(AlignmentRescorer(**description.reranker))
        return RestoredNetworks(network, rescorers)


def _load_parameters(backend: Backend, weights: Mapping[str, HostArray]) -> Parameters:
    names = [name for name in weights if not name.startswith(_PRETRAINED_PREFIX)]
    return Parameters(backend, {name: backend.to_device(weights[name]) for name in names})


def _restore_encoder(
    description: NeuralDescription, weights: Mapping[str, HostArray], device: str | None
) -> PretrainedEncoder | None:
    if not description.pretrained_encoder:
        return None
    encoder = PretrainedEncoder.from_description(description.pretrained_encoder)
    encoder.import_weights(_remove_prefix(weights, _PRETRAINED_PREFIX))
    return encoder.to(choose_device(device))


def _add_prefix(weights: Mapping[str, HostArray], prefix: str) -> dict[str, HostArray]:
    return {prefix + name: weight for name, weight in weights.items()}


def _remove_prefix(weights: Mapping[str, HostArray], prefix: str) -> dict[str, HostArray]:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
