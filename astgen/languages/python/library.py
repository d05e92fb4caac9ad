"""The abstract values for the modules, classes and functions of a model's API. Each is built when it is first used."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from astgen.context.api_records import Api, ApiClass, ApiModule
from astgen.context.signatures import parse_signature
from astgen.languages.python.implicit_imports import ImplicitImport
from astgen.languages.python.values import UNKNOWN, Value


def _create_function(signature: str | None) -> Value:
    return Value(signature=None if signature is None else parse_signature(signature))


class Library:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.assigned_attributes = frozenset(api.assigned_attributes)
        self._exporting_modules = {name: path for path, module in api.modules.items() for name in module.exports}
        self._submodules: dict[str, set[str]] = {}  # by package; the top-level modules are under ""
        for path in api.modules:
            while path:
                path, _, name = path.rpartition(".")
                self._submodules.setdefault(path, set()).add(name)
        self._values: dict[str, Value | None] = {}
        self.names = frozenset((*self._exporting_modules, *self._submodules.get("", ()), *api.project_names))

    def find_name(self, name: str, attributes: Sequence[str]) -> ImplicitImport | None:
        """The value of the unqualified `name`, and the import that it needs, given the `attributes` that follow it."""
        if name not in self.names:
            return None
        is_root = name in self._submodules.get("", ())
        if is_root and (attributes or name not in self._exporting_modules):
            module = self.find_module(name)
            assert module is not None
            if name not in self._exporting_modules or _ModuleMembers(self, name).find_attribute(attributes[0]):
                return ImplicitImport(f"import {self.get_module_path(name, attributes)}", module)
        if path := self._exporting_modules.get(name):
            return ImplicitImport(f"from {path} import {name}", self.find_member(path, name) or UNKNOWN)
        return ImplicitImport("", _create_function(self.api.project_names[name]))

    def get_module_path(self, path: str, attributes: Iterable[str]) -> str:
        """The deepest submodule of `path` that `attributes` lead to."""
        for attribute in attributes:
            if attribute not in self.list_submodules(path):
                break
            path += f".{attribute}"
        return path

    def list_submodules(self, path: str) -> Collection[str]:
        return self._submodules.get(path, ())

    def find_module(self, path: str) -> Value | None:
        is_known = path in self.api.modules or path in self._submodules
        return Value("module", path, members=_ModuleMembers(self, path)) if path and is_known else None

    def find_member(self, path: str, name: str) -> Value | None:
        """The attribute `name` of the module `path`, or None if it certainly does not exist."""
        key = f"{path}.{name}"
        if key not in self._values and (value := self._create_member(path, name)):
            self._values[key] = value
        return self._values.get(key)

    def _create_member(self, path: str, name: str) -> Value | None:
        module = self.api.modules.get(path)
        if module and name in module.aliases:
            target = module.aliases[name]
            target_path, _, target_name = target.rpartition(".")
            return self._create_definition(target_path, target_name) or self.find_module(target) or UNKNOWN
        if value := self._create_definition(path, name) or self.find_module(f"{path}.{name}"):
            return value
        return UNKNOWN if module and name in module.variables else None

    def _create_definition(self, path: str, name: str) -> Value | None:
        module = self.api.modules.get(path) or ApiModule()
        if name in module.functions:
            return _create_function(module.functions[name])
        if definition := module.classes.get(name):
            return Value(
                "class",
                signature=_create_function(definition.signature).signature,
                name=name,
                members=_ClassMembers(self, name, definition),
                abstract_methods=definition.abstract_methods,
            )
        return None


class _ModuleMembers:
    def __init__(self, library: Library, path: str) -> None:
        self._library, self._path = library, path
        # The source of a package above the one that was read is unknown.
        self._module = library.api.modules.get(path) or ApiModule(has_unknown_members=True)

    def find_attribute(self, name: str) -> Value | None:
        is_unchecked = self._module.has_unknown_members or name.startswith("__")
        return self._library.find_member(self._path, name) or (UNKNOWN if is_unchecked else None)

    def list_attributes(self) -> Iterable[str] | None:
        module = self._module
        if module.has_unknown_members:
            return None
        submodules = self._library.list_submodules(self._path)
        return [*module.classes, *module.functions, *module.variables, *module.aliases, *submodules]

    def create_instance(self) -> Value:
        return UNKNOWN


class _ClassMembers:
    """The attributes of a class or, with `is_instance`, of its instances."""

    def __init__(self, library: Library, name: str, definition: ApiClass, is_instance: bool = False) -> None:
        self._library, self._name, self._definition, self._is_instance = library, name, definition, is_instance
        self._classes = [definition, *filter(None, map(library.api.find_class, definition.ancestors))]
        self._is_open = any(item.has_unknown_members for item in self._classes)

    @cached_property
    def _signatures(self) -> dict[str, str | None]:
        """By attribute name. A method that is read from the class has no known signature."""
        signatures: dict[str, str | None] = {}
        for item in reversed(self._classes):
            signatures |= item.methods if self._is_instance else dict.fromkeys(item.methods)
            signatures |= {**item.static_methods, **dict.fromkeys(item.attributes)}
        if self._is_instance:
            signatures["__init__"] = self._definition.signature
            signatures |= dict.fromkeys([*item.instance_attributes for item in self._classes])
        return signatures

    def find_attribute(self, name: str) -> Value | None:
        if name in self._signatures:
            return _create_function(self._signatures[name])
        is_assigned = self._is_instance and name in self._library.assigned_attributes
        return UNKNOWN if self._is_open or is_assigned or name.startswith("__") else None

    def list_attributes(self) -> Iterable[str] | None:
        if self._is_open:
            return None
        return [*self._signatures, *(self._library.assigned_attributes if self._is_instance else ())]

    def create_instance(self) -> Value:
        return UNKNOWN if self._is_instance else self._instance

    @cached_property
    def _instance(self) -> Value:
        members = _ClassMembers(self._library, self._name, self._definition, is_instance=True)
        is_callable = self._is_open or "__call__" in members._signatures
        return Value(
            "instance",
            attributes=frozenset(["__call__"]) if is_callable else None,
            signature=_create_function(members._signatures.get("__call__")).signature,
            name=self._name,
            members=members,
            abstract_methods=self._definition.abstract_methods,
        )
