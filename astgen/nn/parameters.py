"""How a layer declares its weights.

A layer asks for each weight by name, shape and initializer when it is constructed, and may fold the weights into the
form that it computes with. So a network is a cheap, immutable view of a dictionary of weights: inference constructs one
once, and training constructs one for each batch.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from astgen.nn.backend import Array, Backend, HostArray, Linear, LstmWeights

type Shape = tuple[int, ...]
type Initializer = Callable[[np.random.Generator, Shape], HostArray]

EMBEDDING_STD = 0.1


@dataclass(frozen=True)
class Parameters:
    backend: Backend
    weights: dict[str, Array]
    rng: np.random.Generator | None = None  # if given, missing weights are initialized and added to `weights`
    prefix: str = ""
    embedding_names: set[str] = field(default_factory=set)  # collects the names of the embedding tables

    def scope(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def get_weight(self, name: str, shape: Shape, initializer: Initializer) -> Array:
        """Raises ValueError if the weight is missing or has another shape."""
        name = self.prefix + name
        if name not in self.weights:
            if self.rng is None:
                raise ValueError(f"the weight {name} of shape {shape} is missing")
            self.weights[name] = self.backend.to_device(initializer(self.rng, shape).astype(np.float32))
        weight = self.weights[name]
        if weight.shape != shape:
            raise ValueError(f"the weight {name} has shape {tuple(weight.shape)}, but the network needs {shape}")
        return weight

    def get_bias(self, name: str, *shape: int) -> Array:
        return self.get_weight(name, shape, lambda _rng, shape: np.zeros(shape))

    def get_embedding(self, name: str, count: int, width: int) -> Array:
        self.embedding_names.add(f"{self.prefix}{name}.weight")
        return self.get_weight(f"{name}.weight", (count, width), lambda rng, shape: rng.normal(0, EMBEDDING_STD, shape))

    def get_zero_embedding(self, name: str, count: int, width: int) -> Array:
        self.embedding_names.add(self.prefix + name)
        return self.get_bias(name, count, width)

    def get_matrix(self, name: str, input_width: int, output_width: int) -> Array:
        """[output, input]."""
        return self.get_weight(f"{name}.weight", (output_width, input_width), _create_uniform(input_width))

    def get_linear(self, name: str, input_width: int, output_width: int) -> Linear:
        return self.backend.create_linear(self.get_matrix(name, input_width, output_width))

    def get_lstm(self, name: str, input_width: int, width: int, suffix: str = "") -> LstmWeights:
        shapes = ((4 * width, input_width), (4 * width, width), (4 * width,), (4 * width,))
        return LstmWeights._make(
            self.get_weight(f"{name}.{field_name}{suffix}", shape, _create_uniform(width))
            for field_name, shape in zip(LstmWeights._fields, shapes, strict=True)
        )


def _create_uniform(fan_in: int) -> Initializer:
    return lambda rng, shape: rng.uniform(-(fan_in**-0.5), fan_in**-0.5, shape)
