"""Attention over the derivation so far and over the request."""

from typing import override

from astgen.nn.backend import Array
from astgen.nn.batch import Memory, TokenLayout
from astgen.nn.config import NetworkConfig
from astgen.nn.decoders.base import Decoder, DecoderInputs, DecoderMemory, DecoderOutputs
from astgen.nn.kv_cache import KVCache
from astgen.nn.layers import CrossAttention, FeedForward, RelativeBias, SelfAttention
from astgen.nn.layout import Layout
from astgen.nn.parameters import Parameters


class _Layer:
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        self.self_attention = SelfAttention(parameters.scope("step_attention"), config)
        self.cross_attention = CrossAttention(parameters.scope("request_attention"), config)
        self.feed_forward = FeedForward(parameters.scope("feed_forward"), config)


class TransformerDecoder(Decoder):
    def __init__(self, parameters: Parameters, config: NetworkConfig) -> None:
        super().__init__(parameters, config)
        self._bias = RelativeBias(parameters.scope("bias"), config)
        self._layers = [_Layer(parameters.scope(f"layers.{index}"), config) for index in range(config.decoder_layers)]

    @override
    def project_memory(self, memory: Memory) -> DecoderMemory:
        return self.project_states(memory.states, memory.tokens)

    def project_states(self, states: Array, tokens: TokenLayout) -> DecoderMemory:
        layers = [layer.cross_attention.project_memory(states, tokens.layout) for layer in self._layers]
        return DecoderMemory(layers, tokens.padding_bias)

    @override
    def __call__(self, inputs: DecoderInputs, memory: DecoderMemory, kv_cache: KVCache | None) -> DecoderOutputs:
        return self.decode_rows(inputs.actions + inputs.fields, inputs.layout, memory, kv_cache)

    def decode_rows(
        self, inputs: Array, layout: Layout, memory: DecoderMemory, kv_cache: KVCache | None
    ) -> DecoderOutputs:
        states = self._backend.center(self._apply_dropout(inputs))
        if kv_cache:
            row_count, length = kv_cache.step_ids.shape
            step_layout, bias = Layout(self._backend, row_count, 1), self._bias.get_incremental(length)
            if kv_cache.padding_bias is not None:
                bias = bias + kv_cache.padding_bias
        else:
            step_layout, bias = layout, self._bias.compute_full(layout.length, is_causal=True)
        for layer, layer_memory in zip(self._layers, memory.layers, strict=True):
            states = layer.self_attention(states, step_layout, bias, kv_cache)
            states, attention = layer.cross_attention(states, layout, layer_memory, memory.padding_bias)
            states = layer.feed_forward(states)
        return DecoderOutputs(self._backend.normalize_centered(states), attention)
