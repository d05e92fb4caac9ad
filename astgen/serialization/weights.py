"""The number formats of a weights file: float16, and in a quantized file int8 for the large matrices."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

from astgen.errors import ModelError
from astgen.nn.backend import HostArray
from astgen.nn.bert import PIECE_SCALES
from astgen.nn.quantization import quantize_rows

_MIN_QUANTIZED_SIZE = 1 << 15  # elements
_SCALES_SUFFIX = ".row_scales"
_LAYER_MARKER = ".layers."  # in the names of the linear layers of a transformer


def serialize_weights(weights: Mapping[str, HostArray], is_quantized: bool = False) -> bytes:
    """Raises ModelError if a weight is not finite."""
    stored = {}
    for name, weight in weights.items():
        with np.errstate(over="ignore"):
            halves = weight.astype(np.float16)
        if not np.isfinite(halves).all():
            raise ModelError(f"the model was not saved: training diverged, and {name} is not finite in float16")
        if weight.dtype == np.int8 or name.endswith(PIECE_SCALES):
            stored[name] = weight
        elif is_quantized and name.endswith(".weight") and weight.ndim == 2 and weight.size >= _MIN_QUANTIZED_SIZE:
            stored[name], stored[name + _SCALES_SUFFIX] = quantize_rows(weight)
        else:
            stored[name] = halves
    return safetensors.numpy.save({name: np.ascontiguousarray(weight) for name, weight in stored.items()})


def read_weights(path: Path) -> dict[str, HostArray]:
    """The weights in float32, except for those that the network itself keeps in int8."""
    stored, weights = safetensors.numpy.load_file(path), {}
    for name in [name for name in stored if not name.endswith(_SCALES_SUFFIX)]:
        weight = stored.pop(name)
        if (scales := stored.pop(name + _SCALES_SUFFIX, None)) is not None:
            if _LAYER_MARKER in name:  # NumPy multiplies by a column-major matrix, and would otherwise keep a copy
                weight = np.asfortranarray(weight)
            weights[name] = weight.astype(np.float32)
            weights[name] *= scales.reshape(len(weight), 1)
        else:
            weights[name] = weight if weight.dtype == np.int8 else weight.astype(np.float32)
    return weights
