"""Checking for optional dependencies."""

from importlib.util import find_spec
from typing import Literal

from astgen.errors import AstgenError

_PACKAGES = {"train": ("torch",), "pretrained": ("torch", "transformers")}


def require_extra(extra: Literal["train", "pretrained"], purpose: str) -> None:
    """Raises AstgenError with the install command unless the packages of `extra` are installed."""
    for package in _PACKAGES[extra]:
        if find_spec(package) is None:
            command = f"pip install '.[{extra}]'"
            raise AstgenError(
                f"{purpose} needs {package}, which is not installed; in a clone of astgen, run: {command}"
            )
