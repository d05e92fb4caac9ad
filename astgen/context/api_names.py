"""Follows imports and aliases between the modules of a library."""

import ast
from collections.abc import Mapping

from astgen.context.api_source import Binding, Reference, SourceModule, get_dotted_name

_MAX_ALIAS_COUNT = 50  # in one chain; a longer chain is treated as a cycle


class NameResolver:
    def __init__(self, modules: Mapping[str, SourceModule]) -> None:
        self.modules = modules
        self._bindings: dict[str, dict[str, Binding]] = {}

    def get_bindings(self, module_name: str) -> Mapping[str, Binding]:
        """The names of a module, including those that its star imports from the library bind."""
        if module_name not in self._bindings:
            module = self.modules[module_name]
            self._bindings[module_name] = dict(module.bindings)  # what a cyclic import sees
            imported: dict[str, Binding] = {
                name: Reference(f"{source}.{name}")
                for source in module.star_imports
                if source in self.modules
                for name in self.list_public_names(source)
            }
            self._bindings[module_name] = imported | dict(module.bindings)
        return self._bindings[module_name]

    def list_public_names(self, module_name: str) -> list[str]:
        declared_exports = self.modules[module_name].declared_exports
        if declared_exports is not None:
            return declared_exports
        return [name for name in self.get_bindings(module_name) if not name.startswith("_")]

    def has_unknown_members(self, module_name: str) -> bool:
        pending = [module_name]
        for name in pending:
            if name not in self.modules or self.modules[name].has_unknown_members:
                return True
            pending += set(self.modules[name].star_imports).difference(pending)
        return False

    def find_binding(self, qualified_name: str) -> Binding:
        module_name, _, name = qualified_name.rpartition(".")
        return self.get_bindings(module_name).get(name) if module_name in self.modules else None

    def resolve_expression(self, module_name: str, node: ast.expr) -> str:
        """The qualified name of what a base class or a decorator refers to, or "" if it is computed."""
        while isinstance(node, ast.Subscript):
            node = node.value
        dotted_name = get_dotted_name(node)
        return dotted_name and self.resolve_name(*self._qualify_name(module_name, dotted_name))

    def resolve_name(self, module_name: str, dotted_name: str) -> str:
        """The qualified name of the definition or the module that is the attribute `dotted_name` of a module."""
        parts = dotted_name.split(".")
        for _ in range(_MAX_ALIAS_COUNT):
            if not parts:
                return module_name
            name, *parts = parts
            qualified_name = f"{module_name}.{name}" if module_name else name
            binding = self.find_binding(qualified_name)
            if isinstance(binding, Reference) and binding.qualified_name != qualified_name:
                module_name, _, member = binding.qualified_name.rpartition(".")
                parts = [member, *parts]
            elif isinstance(binding, ast.expr) and (alias := get_dotted_name(binding)):
                module_name, alias = self._qualify_name(module_name, alias)
                parts = [*alias.split("."), *parts]
            else:
                module_name = qualified_name
        return ""

    def _qualify_name(self, module_name: str, dotted_name: str) -> tuple[str, str]:
        is_defined = dotted_name.partition(".")[0] in self.get_bindings(module_name)
        return module_name if is_defined else "builtins", dotted_name
