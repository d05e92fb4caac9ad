"""The models that a server offers, under names that do not reveal its directory paths."""

import hashlib
import tomllib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from astgen.encoding import components
from astgen.errors import ModelError
from astgen.languages import Language
from astgen.languages import language as create_language
from astgen.model.base import Model
from astgen.model.loading import load
from astgen.resources import read_text
from astgen.serialization.directory import BUNDLED, list_bundled_names, locate_model, read_description, read_language
from astgen.serialization.files import DESCRIPTION_FILE
from astgen.web.geography import GeographyEvaluator, is_geoquery_language
from astgen.web.messages import Component, ModelSummary
from astgen.web.tools import TOOLS_CACHE_SIZE, compile_tools, supports_tools
lazy from astgen.languages.json_schema import ToolsLanguage

_MODEL_FILE_PATTERNS = (DESCRIPTION_FILE, "*.safetensors", "*.lex")
_TOOLS_MODEL = "tools"
_ABSENT_TEXTS = ("", "NIL")


class ServedModel:
    """A model under its served name. It is loaded by the first access to `model`.

    Attributes:
        has_fixed_tools: Whether requests are forbidden to replace its tools.
        is_deferred: Whether it stays unloaded until its first request. Only the first worker runs such a model, so
            that there is one copy of it in memory.
    """

    def __init__(
        self,
        name: str,
        load_model: Callable[[], Model],
        about: str = "",
        examples: Sequence[str | dict[str, str | int]] = (),
    ) -> None:
        self.name, self.has_fixed_tools, self.is_deferred = name, False, False
        self._load_model, self._about, self._examples = load_model, about, [*examples]
        self._get_tools_model = lru_cache(TOOLS_CACHE_SIZE)(self._create_tools_model)

    @cached_property
    def model(self) -> Model:
        return self._load_model()

    @cached_property
    def summary(self) -> ModelSummary:
        model = self.model
        accepts_tools = supports_tools(model) and not self.has_fixed_tools
        return self._build_summary(model.language, model.components, model.can_decline, accepts_tools)

    @cached_property
    def evaluator(self) -> GeographyEvaluator | None:
        """Answers the forms of a GeoQuery model; None for other models."""
        language = self.model.language
        return GeographyEvaluator(language) if is_geoquery_language(language) else None

    def defer_loading(self, language: Language) -> None:
        """Builds the summary of the bundled `tools` model from its `language`, so that no weights are read."""
        self.is_deferred = True
        self.summary = self._build_summary(language, (), can_decline=True, accepts_tools=True)

    def fix_tools(self, language: Language) -> None:
        """Makes the model call only the tools of `language`. Its examples, which are for other tools, are removed."""
        self.model, self.has_fixed_tools, self._examples = self.model.with_language(language), True, []

    def select_model(self, tools_json: str | None) -> Model:
        """Returns the model for a request's tools. Raises AstgenError if `tools_json` is invalid or too large."""
        return self.model if tools_json is None else self._get_tools_model(tools_json)

    def _create_tools_model(self, tools_json: str) -> Model:
        language = compile_tools(tools_json)  # first, so that invalid tools do not load a deferred model
        return self.model.with_language(language)

    def _build_summary(
        self,
        language: Language,
        model_components: Sequence[components.Component],
        can_decline: bool,
        accepts_tools: bool,
    ) -> ModelSummary:
        return ModelSummary(
            name=self.name,
            language=language.name,
            about=self._about,
            can_decline=can_decline,
            components=list(map(_summarize_component, model_components)),
            examples=self._examples,
            accepts_tools=accepts_tools,
            tools=language.list_tool_definitions() if isinstance(language, ToolsLanguage) else None,
        )


def load_catalog(
    names: Sequence[str], device: str | None = "cpu", precision: str = "float32", tools_path: str | None = None
) -> list[ServedModel]:
    """Returns the models to serve, with those in `names` and the first one loaded.

    A model is served under the base name of its directory, with a numeric suffix if that name is already in use.

    Args:
        names: Bundled names and directories. If it is empty: `tools` with a `tools_path`, and otherwise all bundled
            models, of which `tools` is deferred.
        device: As for `load`.
        precision: As for `load`.
        tools_path: A file of tools. Each model that supports tools then calls only these.

    Raises:
        AstgenError: A model or the tools are invalid, or no model supports tools.
    """
    tools_language = None if tools_path is None else create_language(tools=tools_path)
    descriptions = _read_descriptions()
    catalog: dict[str, ServedModel] = {}
    for bundled_name, directory in _locate_models(names, tools_path):
        base_name = bundled_name or directory.name
        choices = chain([base_name], (f"{base_name}-{suffix}" for suffix in count(2)))
        name = next(name for name in choices if name.casefold() not in catalog)
        load_model = partial(load, directory, device, precision)
        served_model = ServedModel(name, load_model, **descriptions.get(bundled_name or "", {}))
        if names or not catalog:
            model = served_model.model
            if tools_language is not None and supports_tools(model):
                served_model.fix_tools(tools_language)
        elif name == _TOOLS_MODEL:
            served_model.defer_loading(read_language(directory, read_description(directory), None))
        catalog[name.casefold()] = served_model
    if tools_path is not None and not any(served_model.has_fixed_tools for served_model in catalog.values()):
        raise ModelError(
            f"the tools in {tools_path} need the model `tools` or one that is fine-tuned from it, "
            f"but the models are: {', '.join(names)}"
        )
    return list(catalog.values())


def compute_checksums(names: Sequence[str], tools_path: str | None = None) -> dict[str, str]:
    """Returns the SHA-256 digest, by path, of each file that `load_catalog` reads for these arguments."""
    directories = [directory for _, directory in _locate_models(names, tools_path)]
    paths = [*directory.glob(pattern) for directory in directories for pattern in _MODEL_FILE_PATTERNS]
    if tools_path is not None:
        paths.append(Path(tools_path))
    checksums = {}
    for path in paths:
        with path.open("rb") as file:
            checksums[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums


def _summarize_component(component: components.Component) -> Component:
    default = component.default
    is_absent = default in _ABSENT_TEXTS or (component.type == "integer" and default.startswith("-"))
    return Component(component.name, None if component.implied else default, [*component.values], is_absent)


def _locate_models(names: Sequence[str], tools_path: str | None) -> list[tuple[str | None, Path]]:
    """Returns each distinct model's bundled name, if it has one, and its resolved directory."""
    bundled_directories = {name: (BUNDLED / name).resolve() for name in list_bundled_names()}
    if names:
        directories = [locate_model(name).resolve() for name in names]
    else:
        default_names = (*_read_descriptions(), *bundled_directories) if tools_path is None else (_TOOLS_MODEL,)
        directories = [bundled_directories[name] for name in default_names if name in bundled_directories]
    bundled_names = {directory: name for name, directory in bundled_directories.items()}
    return [(bundled_names.get(directory), directory) for directory in dict.fromkeys(directories)]


def _read_descriptions() -> dict[str, dict[str, Any]]:
    return tomllib.loads(read_text(Path(__file__).with_name("model_descriptions.toml")))
