"""Hugging Face networks with their tokenizers. A saved model stores both in full, and loads without the hub."""

import json
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError
from torch import nn
lazy from tokenizers import Tokenizer

from astgen.errors import ModelError
from astgen.extras import require_extra
from astgen.nn.backend import HostArray

# Neither a hub repository nor a saved model may name code to run or attention kernels to download.
_MODEL_OPTIONS = {"trust_remote_code": False, "attn_implementation": "eager", "dtype": torch.float32}
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
_DEFAULT_MAX_POSITIONS = 514  # for architectures with relative positions
_RESERVED_POSITIONS = 2  # RoBERTa and MPNet count positions from 2


class Pretrained(nn.Module):
    """Base class. A subclass chooses the architecture and the task."""

    role: ClassVar[str]  # the name of the subclass in error messages

    def __init__(self, network: Any, tokenizer: str) -> None:
        """`network` is a transformers model, and `tokenizer` is the JSON of a `tokenizers.Tokenizer`."""
        super().__init__()
        self._config = network.config
        self.network = self._select_module(network).eval()
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # The embedding table has the largest gradient, and gains little from fine-tuning.
        self.network.get_input_embeddings().requires_grad_(False)

    @classmethod
    def _get_auto_class(cls, transformers: ModuleType, config: Any) -> Any:
        """Returns the `transformers.AutoModel...` class that builds `config`."""
        raise NotImplementedError

    def _select_module(self, network: Any) -> Any:
        """Returns the part of `network` that is used and saved."""
        return network

    def _check_architecture(self) -> None:
        """Raises ValueError if the pretrained network cannot perform the subclass's task."""

    @classmethod
    @torch.inference_mode(False)  # tensors created in inference mode cannot be trained
    def load_pretrained(cls, name: str) -> Self:
        """Loads a pretrained network and its tokenizer.

        Args:
            name: A Hugging Face model name, or a directory.

        Raises:
            ModelError: The model is missing, has no safetensors weights, or has an unsuitable architecture.
        """
        transformers = import_transformers(cls.role)
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            _check_weight_files(transformers, name, config)
            network, loading_info = cls._get_auto_class(transformers, config).from_pretrained(
                name, use_safetensors=True, output_loading_info=True, **_MODEL_OPTIONS
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
            pretrained = cls(network, tokenizer.to_str())
            _check_missing_weights(network, pretrained.network, loading_info["missing_keys"])
            pretrained._check_architecture()
        except (OSError, ValueError, TypeError, AttributeError, ImportError, RuntimeError, SafetensorError) as error:
            raise ModelError(f"cannot load the {cls.role} '{name}': {_get_first_line(error)}") from None
        return pretrained

    @classmethod
    @torch.inference_mode(False)
    def from_description(cls, description: Mapping[str, Any]) -> Self:
        """Builds the network from the result of `to_description`. The caller loads its weights."""
        transformers = import_transformers(cls.role)
        config = transformers.AutoConfig.for_model(**_remove_private_keys(description["config"]))
        with torch.random.fork_rng([]):  # initializing the weights does not advance the caller's generator
            network = cls._get_auto_class(transformers, config).from_config(config, **_MODEL_OPTIONS)
        return cls(network, json.dumps(description["tokenizer"])).eval()

    def to_description(self) -> dict[str, Any]:
        """Returns the configuration and the tokenizer as JSON values."""
        config = json.loads(self._config.to_json_string(use_diff=False))
        return {"config": _remove_private_keys(config), "tokenizer": json.loads(self.tokenizer.to_str())}

    @property
    def max_subwords(self) -> int:
        """The maximum number of subwords in one sequence."""
        max_positions = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 0
        return int(max_positions if max_positions > 0 else _DEFAULT_MAX_POSITIONS) - _RESERVED_POSITIONS

    def count_parameters(self) -> int:
        return sum(weight.numel() for weight in self.parameters())

    def export_weights(self) -> dict[str, HostArray]:
        """Returns the weights on the host. Tied weights are listed once."""
        return {name: weight.detach().cpu().numpy() for name, weight in self.named_parameters()}

    @torch.no_grad()
    def import_weights(self, weights: Mapping[str, HostArray]) -> None:
        """Copies the result of `export_weights`. Raises KeyError or ValueError if it does not fit."""
        for name, weight in self.named_parameters():
            if weights[name].shape != weight.shape:
                raise ValueError(f"the weight {name} has shape {weights[name].shape}, not {tuple(weight.shape)}")
            weight.copy_(torch.from_numpy(weights[name]))

    def train(self, mode: bool = True) -> Self:
        """Leaves the network's dropout off: it is slow on a CPU, and threads would share one random generator."""
        self.training = mode
        return self

    def autocast_to(self, dtype: torch.dtype) -> torch.autocast:
        """Returns a context manager in which the network computes in `dtype`, float32 or bfloat16."""
        return torch.autocast(self.network.device.type, dtype=torch.bfloat16, enabled=dtype == torch.bfloat16)


def replace_surrogates(text: str) -> str:
    """Replaces each lone surrogate, which the tokenizers library rejects, with `?`. Offsets do not change."""
    return text.encode(errors="replace").decode()


def import_transformers(role: str) -> ModuleType:
    """Returns the transformers package, with its progress bars and warnings disabled."""
    require_extra("pretrained", f"a {role}")
    import transformers

    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    return transformers


def _check_weight_files(transformers: ModuleType, name: str, config: Any) -> None:
    """Downloads the weight file or shard index, and raises ValueError unless the weights are safetensors.

    This must precede `from_pretrained`. For a repository without safetensors, that call sends the model's name and the
    user's token to a remote conversion service. It also unpickles a `.bin` file that the config or the index names.
    """
    requirement = "only safetensors weights are loaded, because formats such as pytorch_model.bin are pickles"
    configured_file = getattr(config, "transformers_weights", None)
    errors = []
    for file_name in [configured_file] if configured_file else _WEIGHT_FILES:
        try:
            if file_name.endswith(".safetensors"):
                transformers.utils.cached_file(name, file_name)
                return
            shards = [file_name]
            if file_name.endswith(".index.json"):
                index = json.loads(Path(transformers.utils.cached_file(name, file_name)).read_bytes())
                shards = index.get("weight_map", {}).values()
        except OSError as error:
            errors.append(_get_first_line(error))
            continue
        for shard in shards:
            if not shard.endswith(".safetensors"):
                raise ValueError(f"{requirement}; its weights are in '{shard}'")
        return
    raise ValueError(f"{requirement}; {errors[0]}")


def _check_missing_weights(network: nn.Module, used_module: nn.Module, missing_keys: set[str]) -> None:
    """Raises ValueError if `used_module` has weights that transformers initialized at random. Poolers are unused."""
    used_weights = set(used_module.parameters())
    names = [
        name
        for name, weight in network.named_parameters()
        if name in missing_keys and weight in used_weights and "pooler" not in name
    ]
    if names:
        raise ValueError(f"its checkpoint lacks {len(names)} weights of {type(network).__name__}, such as '{names[0]}'")


def _remove_private_keys(config: Mapping[str, Any]) -> dict[str, Any]:
    """Removes, from nested configs too, the keys that hold the source path or name kernels to download."""
    return {
        key: _remove_private_keys(value) if isinstance(value, Mapping) else value
        for key, value in config.items()
        if not key.startswith("_") and "implementation" not in key
    }


def _get_first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
