"""Reads the classes, functions and constants of a library from its source. Nothing is imported or run."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from astgen.collector import pause_garbage_collection
from astgen.context.api_classes import ClassReader
from astgen.context.api_files import SIZE_ADVICE, find_module_files
from astgen.context.api_names import NameResolver
from astgen.context.api_records import Api, ApiModule
from astgen.context.api_signatures import list_decorators, read_function_signature
from astgen.context.api_source import Reference, read_module
from astgen.context.signatures import format_signature
from astgen.errors import DataError

MAX_API_NAMES = 100_000  # that all modules bind together


@pause_garbage_collection()
def read_api(api: str | Path, exclude: str | Iterable[str] = ()) -> Api:
    """Reads a library.

    Args:
        api: A module's name, or the path of a module, a package, or a directory of modules and packages.
        exclude: Dotted names or glob patterns of the modules to leave out, with their submodules. They are not opened.

    Returns:
        The names and signatures.

    Raises:
        DataError: The source is missing or invalid, it exceeds a limit, or a pattern in `exclude` matches no module.
    """
    files = find_module_files(api, [exclude] if isinstance(exclude, str) else list(exclude))
    try:
        resolver = NameResolver({file.name: read_module(file) for file in files})
        name_count = 0
        for name in resolver.modules:
            name_count += len(resolver.get_bindings(name))
            if name_count > MAX_API_NAMES:
                raise DataError(f"`api={str(api)!r}` has more than {MAX_API_NAMES:,} names; {SIZE_ADVICE}")
        class_reader = ClassReader(resolver)
        modules = {name: _describe_module(name, resolver, class_reader) for name in resolver.modules}
    except RecursionError:
        raise DataError(f"`api={str(api)!r}` has too deeply nested code or star imports; {SIZE_ADVICE}") from None
    attributes = {
        *names
        for module in resolver.modules.values()
        for owner, names in module.assigned_attributes.items()
        if owner != "self"
    }
    return Api(_add_exports(modules, resolver), tuple(sorted(attributes)))


def _describe_module(module_name: str, resolver: NameResolver, class_reader: ClassReader) -> ApiModule:
    classes, functions, variables, aliases = {}, {}, [], {}
    for name, binding in resolver.get_bindings(module_name).items():
        qualified_name, target = f"{module_name}.{name}", resolver.resolve_name(module_name, name)
        is_definition = isinstance(resolver.find_binding(target), ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if isinstance(binding, ast.ClassDef):
            classes[name] = class_reader.describe_class(qualified_name)
        elif isinstance(binding, ast.FunctionDef | ast.AsyncFunctionDef):
            decorators = list_decorators(resolver, module_name, binding)
            functions[name] = format_signature(read_function_signature(binding, decorators))
        elif is_definition or target in resolver.modules:
            aliases[name] = target
        else:
            variables.append(name)
    return ApiModule(classes, functions, tuple(variables), aliases, (), resolver.has_unknown_members(module_name))


def _add_exports(modules: Mapping[str, ApiModule], resolver: NameResolver) -> dict[str, ApiModule]:
    """Assigns each public name to the module with the fewest dots that exports it, and then to the first by name."""
    exported_names: set[str] = set()
    results = dict(modules)
    for module_name in sorted(modules, key=lambda name: (name.count("."), name)):
        is_submodule = module_name.rpartition(".")[0] in modules
        if is_submodule and "._" in module_name:
            continue
        names = [
            name
            for name in resolver.list_public_names(module_name)
            if name not in exported_names and _is_exported(name, module_name, resolver)
        ]
        exported_names.update(names)
        results[module_name] = replace(modules[module_name], exports=tuple(dict.fromkeys(names)))
    return results


def _is_exported(name: str, module_name: str, resolver: NameResolver) -> bool:
    """Whether the public name `name` belongs to the module's interface, and is not just used by its code."""
    module, bindings = resolver.modules[module_name], resolver.get_bindings(module_name)
    if name not in bindings or module.declared_exports is not None:
        return name in bindings
    binding, target = bindings[name], resolver.resolve_name(module_name, name)
    if isinstance(binding, Reference):
        is_internal = binding.qualified_name.rpartition(".")[0] in resolver.modules
        if not (module.file.is_package and is_internal and target.rpartition(".")[0] in resolver.modules):
            return False
    # A lower-case variable, such as `logger`, would capture the user's variable of that name.
    is_definition = isinstance(resolver.find_binding(target), ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    return is_definition or not name.islower()
