"""Adapts a function of an Inference to a hook, and changes the inherited Region."""

from collections.abc import Callable, Iterable
from typing import Any

from astgen.languages.python.environment import UNCHECKED, Region
from astgen.languages.python.inference import Inference
from astgen.languages.python.scopes import Block, PythonSite, Scope
from astgen.languages.python.values import UNKNOWN

type InferenceHook = Callable[[PythonSite, Inference], None]


def with_inference(hook: InferenceHook, skipped_flags: int = 0) -> Callable[[PythonSite], None]:
    """A hook that calls `hook`, outside regions with `skipped_flags`, and stores the environment that it leaves."""

    def run_hook(site: PythonSite) -> None:
        environment, region = site.facts.environment, site.scope.region
        if not region.flags & skipped_flags:
            inference = Inference(environment, region)
            hook(site, inference)
            if inference.environment is not environment:
                site.facts = tuple.__new__(Block, (*site.facts[:-1], inference.environment))

    return run_hook


def with_checks(hook: InferenceHook) -> Callable[[PythonSite], None]:
    return with_inference(hook, skipped_flags=UNCHECKED)


def set_region(site: PythonSite, region: Region) -> None:
    site.scope = tuple.__new__(Scope, (*site.scope[:-1], region))


def add_flags(site: PythonSite, flags: int) -> None:
    region = site.scope.region
    if flags & ~region.flags:
        set_region(site, region._replace(flags=region.flags | flags))


def list_declared_names(parameters: Iterable[Any]) -> list[str]:
    """The names of parameter or type parameter nodes."""
    return [parameter.children[0] for parameter in parameters if parameter.children]


def add_local_names(region: Region, names: Iterable[str], flags: int = 0) -> Region:
    local_names = {**region.local_names, **dict.fromkeys(names, UNKNOWN)}
    return region._replace(flags=region.flags | flags, local_names=local_names)
