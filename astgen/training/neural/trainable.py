"""The weights of a network as torch parameters."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.vocabulary import Vocabulary
from astgen.nn.backend import Array, HostArray
from astgen.nn.bert import BERT_SCOPE, PIECE_EMBEDDINGS, PIECE_SCALES
from astgen.nn.config import NetworkConfig
from astgen.nn.guided.matching import Matcher
from astgen.nn.guided.network import GuidedNetwork
from astgen.nn.network import TOKEN_EMBEDDINGS, AnyNetwork, Network
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.parameters import Parameters
from astgen.nn.torch_backend.hardware import create_inference_backend
from astgen.nn.torch_backend.operations import TorchBackend
from astgen.nn.torch_backend.pretrained_encoder import PretrainedEncoder
from astgen.training.neural.word_vectors import WordVectors


class TrainableNetwork(nn.Module):
    def __init__(
        self,
        config: NetworkConfig,
        vocabulary: Vocabulary,
        seed: int,
        pretrained: PretrainedEncoder | None = None,
        word_vectors: WordVectors | None = None,
        initial_weights: Mapping[str, HostArray] | None = None,
        matcher: Matcher | None = None,
    ) -> None:
        """Initializes at random the weights that are not among `initial_weights`. A `matcher` makes it guided."""
        super().__init__()
        self.config, self.vocabulary, self.pretrained, self.word_vectors = config, vocabulary, pretrained, word_vectors
        self.matcher = matcher
        parameters = Parameters(NumpyBackend(), dict(initial_weights or {}), np.random.default_rng(seed))
        self._build_network(parameters, vocabulary)
        self.embedding_names = parameters.embedding_names
        self.weights = {
            name: nn.Parameter(torch.from_numpy(weight), not name.endswith((PIECE_EMBEDDINGS, PIECE_SCALES)))
            for name, weight in parameters.weights.items()
        }
        self._registered_weights = nn.ParameterList(self.weights.values())  # a ParameterDict rejects dots in names
        self._fixed_vectors = nn.Buffer(word_vectors.get_table(vocabulary)) if word_vectors else None

    @property
    def device(self) -> torch.device:
        return next(iter(self.weights.values())).device

    def get_trainable_weights(self) -> dict[str, nn.Parameter]:
        """The network's own weights and those of its pretrained encoder, by name."""
        pretrained = self.pretrained.named_parameters(prefix="pretrained") if self.pretrained else []
        return {name: weight for name, weight in (*self.weights.items(), *pretrained) if weight.requires_grad}

    def freeze_subword_encoder(self) -> None:
        for name, weight in self.weights.items():
            if name.startswith(f"{BERT_SCOPE}."):
                weight.requires_grad_(False)

    def _build_network(self, parameters: Parameters, vocabulary: Vocabulary, word_vectors: Array = None) -> AnyNetwork:
        if self.matcher and isinstance(vocabulary, GuidedVocabulary):
            return GuidedNetwork(parameters, self.config, vocabulary, self.matcher)
        return Network(parameters, self.config, vocabulary, self.pretrained, word_vectors)

    def build_differentiable(self, dtype: torch.dtype, dropout_seed: int | None) -> AnyNetwork:
        """The network for one batch. Without a `dropout_seed` it has no dropout."""
        parameters = Parameters(TorchBackend(self.device, dtype, dropout_seed), self.weights)
        return self._build_network(parameters, self.vocabulary, self._fixed_vectors)

    def export(self) -> AnyNetwork:
        """The network for inference in float32. It shares memory with the weights, so it is valid until they change."""
        backend = create_inference_backend(str(self.device), "float32", requires_torch=self.pretrained is not None)
        weights = {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()}
        vocabulary = self.vocabulary
        if self.word_vectors:
            vocabulary = self.word_vectors.vocabulary
            weights[TOKEN_EMBEDDINGS] = self.word_vectors.add_corrections(weights[TOKEN_EMBEDDINGS])
        parameters = Parameters(backend, {name: backend.to_device(weight) for name, weight in weights.items()})
        return self._build_network(parameters, vocabulary)
