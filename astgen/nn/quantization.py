"""Symmetric int8 quantization of a matrix, with a scale for each row."""

import numpy as np

from astgen.nn.backend import HostArray

_MAX_VALUE = 127


def quantize_rows(matrix: HostArray) -> tuple[HostArray, HostArray]:
    """Returns int8 values and float32 scales of [row, 1], whose product approximates the finite `matrix`."""
    scales = (abs(matrix).max(1, keepdims=True) / _MAX_VALUE).astype(np.float32)
    return np.rint(matrix / np.where(scales, scales, 1)).astype(np.int8), scales
