"""The description of a library that a model saves. It holds names and signatures, and no source code.

A signature is a parameter list in Python's syntax, or None if it is unknown.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from astgen.errors import AstgenError


@dataclass(frozen=True, slots=True)
class ApiClass:
    """A class. `methods`, `static_methods` and the attributes do not repeat those of `ancestors`."""

    signature: str | None = None  # of the constructor, which may be inherited
    ancestors: tuple[str, ...] = ()  # the qualified names of the library's classes in its method resolution order
    methods: Mapping[str, str | None] = field(default_factory=dict)  # without the parameter `self`
    static_methods: Mapping[str, str | None] = field(default_factory=dict)  # and class methods, without `cls`
    attributes: tuple[str, ...] = ()  # constants, properties and nested classes
    instance_attributes: tuple[str, ...] = ()
    abstract_methods: tuple[str, ...] = ()  # declared or inherited, and not implemented
    has_unknown_members: bool = False


@dataclass(frozen=True, slots=True)
class ApiModule:
    classes: Mapping[str, ApiClass] = field(default_factory=dict)
    functions: Mapping[str, str | None] = field(default_factory=dict)
    variables: tuple[str, ...] = ()  # constants, and names that are imported from other libraries
    aliases: Mapping[str, str] = field(
        default_factory=dict
    )  # qualified names of definitions and modules of the library
    exports: tuple[str, ...] = ()  # the names that code may use unqualified, which are imported from this module
    has_unknown_members: bool = False


@dataclass(frozen=True, slots=True)
class Api:
    """A library, and what the training pairs show about the code that uses it.

    Attributes:
        modules: By qualified name.
        assigned_attributes: The attributes that the library assigns on objects other than `self`.
        project_names: The names that the code base of the training pairs defines outside the library, with signatures.
        allows_free_variables: Whether code may read an undefined variable if the request has no context.
    """

    modules: Mapping[str, ApiModule]
    assigned_attributes: tuple[str, ...] = ()
    project_names: Mapping[str, str | None] = field(default_factory=dict)
    allows_free_variables: bool = False

    def __post_init__(self) -> None:
        for module_name, module in self.modules.items():
            for name, definition in module.classes.items():
                for ancestor in definition.ancestors:
                    if self.find_class(ancestor) is None:
                        raise AstgenError(f"the class {module_name}.{name} has the unknown ancestor {ancestor!r}")

    def find_class(self, qualified_name: str) -> ApiClass | None:
        module_name, _, name = qualified_name.rpartition(".")
        module = self.modules.get(module_name)
        return module.classes.get(name) if module else None


def convert_to_json(value: Any) -> Any:
    """A record as JSON values, without the fields that have their defaults."""
    if is_dataclass(value):
        items = ((attribute, getattr(value, attribute.name)) for attribute in fields(value))
        return {
            attribute.name: convert_to_json(item) for attribute, item in items if item not in (attribute.default, {})
        }
    if isinstance(value, Mapping):
        return {key: convert_to_json(item) for key, item in value.items()}
    return list(value) if isinstance(value, tuple) else value
