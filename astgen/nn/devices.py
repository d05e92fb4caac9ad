"""Choosing the backend for a device and a precision. torch is imported only if they need it."""

from importlib.util import find_spec

from astgen.errors import AstgenError
from astgen.extras import require_extra
from astgen.nn.backend import Backend
from astgen.nn.numpy_backend import NumpyBackend
lazy from astgen.nn.torch_backend.hardware import create_inference_backend

_PRECISIONS = ("auto", "bfloat16", "float32")


def create_backend(device: str | None, precision: str, requires_torch: bool = False) -> Backend:
    """NumPy for float32 on the CPU, and otherwise torch. `device=None` selects a GPU if torch finds one."""
    if precision not in _PRECISIONS:
        raise AstgenError(f"`precision={precision!r}` is unknown; choose from: {', '.join(_PRECISIONS)}")
    if not requires_torch:
        if device == "cpu" and precision == "float32":
            return NumpyBackend()
        if device in (None, "cpu") and precision != "bfloat16" and find_spec("torch") is None:
            return NumpyBackend()
    require_extra("train", f"`device={device!r}` with `precision={precision!r}`")
    return create_inference_backend(device, precision, requires_torch)
