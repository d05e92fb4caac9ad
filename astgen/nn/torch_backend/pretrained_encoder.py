"""A pretrained encoder's states, pooled to the request's tokens. Copy points at those tokens, so it stays exact."""

from bisect import bisect_right
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from astgen.encoding.records import IntArray
from astgen.encoding.tokens import Tokenized
from astgen.nn.batch import PAD
from astgen.nn.torch_backend.pretrained import Pretrained, replace_surrogates

_PROBE_LENGTH = 8


class PretrainedEncoder(Pretrained):
    """Any transformers model that maps subword ids to states, or the text encoder of a larger model."""

    role = "pretrained encoder"

    def __init__(self, network: Any, tokenizer: str) -> None:
        super().__init__(network, tokenizer)
        if self.network.main_input_name != "input_ids":
            raise ValueError(f"{type(network).__name__} reads {self.network.main_input_name}, not text")
        # The output width is measured, because it differs from `config.hidden_size` in some architectures.
        with torch.no_grad():
            probe = torch.zeros(1, min(_PROBE_LENGTH, self.max_subwords), dtype=torch.long, device=self.network.device)
            self.width: int = self.encode_ids(probe).shape[-1]

    @classmethod
    def _get_auto_class(cls, transformers: ModuleType, config: Any) -> Any:
        # AutoModelForTextEncoding lists few architectures. It omits T5's decoder, and fixes the saved weight names.
        is_listed = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
        return transformers.AutoModelForTextEncoding if is_listed else transformers.AutoModel

    def _select_module(self, network: Any) -> Any:
        if network.config.is_encoder_decoder and hasattr(network, "decoder"):  # such as BART
            return network.get_encoder()
        if hasattr(network, "vision_model") and hasattr(network, "text_model"):  # such as CLIP
            return network.text_model
        return network

    def encode_subwords(self, request: Tokenized) -> IntArray:
        """Returns [subword, 2]: the subword's id, and the index of the token in which it ends, or PAD."""
        encoding = self.tokenizer.encode(replace_surrogates(request.text))
        starts = [token.start for token in request.tokens]
        token_indices = [bisect_right(starts, end - 1) - 1 if end > start else PAD for start, end in encoding.offsets]
        return np.array([encoding.ids, token_indices], np.int32).T

    def encode_ids(self, ids: Tensor) -> Tensor:
        """Returns the states, [sequence, subword, width], of subword `ids` that are padded on the right with PAD."""
        inputs = {"input_ids": ids.clamp(min=0), "attention_mask": (ids != PAD).long()}
        states: Tensor = self.network.base_model(**inputs, return_dict=True).last_hidden_state
        return states

    def forward(self, subwords: Tensor, token_count: int, dtype: torch.dtype) -> Tensor:
        """Returns [request, token, width]: the mean state of each token's subwords.

        Args:
            subwords: [request, subword, 2], from the method `encode_subwords`. Each request ends with a row of PAD.
            token_count: The length of the token axis.
            dtype: The precision of the computation. The result is float32.
        """
        ids, token_indices = subwords[:, :-1].unbind(-1)
        with self.autocast_to(dtype):
            # A request longer than the encoder's limit is encoded in chunks. The layers above attend across chunks.
            states = torch.cat([self.encode_ids(chunk) for chunk in ids.split(self.max_subwords, 1)], 1).float()
        indices = (token_indices + 1)[..., None].expand_as(states)  # index 0 collects padding and special subwords
        means = states.new_zeros(len(ids), 1 + token_count, self.width)
        return means.scatter_reduce(1, indices, states, "mean", include_self=False)[:, 1:]

    encode_without_gradient = torch.no_grad()(forward)
