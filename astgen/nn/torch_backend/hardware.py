"""The device and the dtype that torch computes with."""

import torch

from astgen.errors import AstgenError
from astgen.nn.backend import Backend
from astgen.nn.numpy_backend import NumpyBackend
from astgen.nn.torch_backend.operations import TorchBackend


def choose_device(name: str | None = None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise AstgenError(f"`device={name!r}` is unknown; try cpu, cuda or cuda:1") from None
    if device.type != "cpu" and not (device.type == "cuda" and (device.index or 0) < torch.cuda.device_count()):
        raise AstgenError(f"`device={name!r}` is not available")
    return device


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 where the hardware multiplies in it. Emulated, it is slower than float32."""
    if precision != "auto":
        return torch.bfloat16 if precision == "bfloat16" else torch.float32
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if is_native else torch.float32


def create_inference_backend(device_name: str | None, precision: str, requires_torch: bool) -> Backend:
    device = choose_device(device_name)
    dtype = choose_dtype(precision, device)
    if device.type == "cpu" and dtype == torch.float32 and not requires_torch:
        return NumpyBackend()
    return TorchBackend(device, dtype)
