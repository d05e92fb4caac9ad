"""Abstract values: what is certain about the result of an expression, and which attributes it has."""

from collections.abc import Iterable, Mapping
from functools import cache
from types import ModuleType
from typing import Literal, NamedTuple, Protocol

from astgen.context.records import Signature, Symbol
from astgen.languages.python.members import find_member, load_entries, parse_signature
from astgen.languages.python.module_index import MODULES, TYPES

FRAME = "pandas.DataFrame"
SERIES = "pandas.Series"
GROUPED_FRAME = "pandas.DataFrameGroupBy"
ARRAY = "numpy.ndarray"
INDEXERS = ("loc", "iloc", "at", "iat")

_MODULE_ALIASES = {"posixpath": "os.path", "ntpath": "os.path"}
_CLASS_ATTRIBUTES = frozenset(dir(type))
_MODULE_ATTRIBUTES = frozenset(dir(ModuleType))
# The dtype kinds for which a series has no such accessor.
_ACCESSOR_CONFLICTS = {"str": ("int", "float", "bool", "datetime"), "dt": ("int", "float", "bool", "str")}
_PROPERTY_TYPES = {
    **{(name, "shape"): "tuple" for name in (FRAME, SERIES, ARRAY)},
    **{(name, attribute): "int" for name in (FRAME, SERIES, ARRAY) for attribute in ("ndim", "size")},
    **{(name, "empty"): "bool" for name in (FRAME, SERIES)},
    **{("pathlib.Path", attribute): "str" for attribute in ("name", "stem", "suffix")},
    **{(f"datetime.{name}", field): "int" for name in ("date", "datetime") for field in ("year", "month", "day")},
    (FRAME, "T"): FRAME,
    (FRAME, "values"): ARRAY,
    (ARRAY, "T"): ARRAY,
    (SERIES, "dt"): f"{SERIES}.dt",
    (SERIES, "str"): f"{SERIES}.str",
    ("pathlib.Path", "parent"): "pathlib.Path",
}


class Members(Protocol):
    """The attributes of a module, a class or an instance of a model's API."""

    def find_attribute(self, name: str) -> Value | None: ...

    def list_attributes(self) -> Iterable[str] | None: ...

    def create_instance(self) -> Value: ...


class Value(NamedTuple):
    """A `member` is an attribute of an indexed module or type, about which only its name and signature are known."""

    kind: Literal["unknown", "instance", "class", "module", "member"] = "unknown"
    type: str = ""  # the index key of an instance's type, a class or a module
    item_type: str = ""
    columns: Mapping[str, str] | None = None  # dtype kinds by label; it may have extra labels but lacks none
    index_names: tuple[str, ...] = ()
    attributes: frozenset[str] | None = None  # beyond those in the index
    signature: Signature | None = None
    name: str = ""  # of a member, or of a class of the API
    owner: "Value | None" = None  # noqa: UP037 (an unquoted forward reference makes NamedTuple import the unparser)
    members: Members | None = None  # instead of the index
    abstract_methods: tuple[str, ...] = ()  # of a class of the API

    def is_instance(self, *type_names: str) -> bool:
        return self.kind == "instance" and self.type in type_names


UNKNOWN = Value()


@cache
def create_instance(type_name: str, item_type: str = "") -> Value:
    return Value("instance", type_name, item_type) if type_name in TYPES else UNKNOWN


def create_module(name: str) -> Value:
    name = _MODULE_ALIASES.get(name, name)
    return Value("module", name) if name in MODULES or name in list_packages() else UNKNOWN


@cache
def list_packages() -> frozenset[str]:
    """The packages of which only submodules are indexed, such as `urllib`."""
    parts = [name.split(".") for name in MODULES]
    return frozenset({".".join(path[:end]) for path in parts for end in range(1, len(path))} - MODULES.keys())


def convert_symbol(symbol: Symbol) -> Value:
    match symbol.type:
        case "module":
            return create_module(symbol.module)
        case "function":
            return Value(signature=symbol.signature)
        case "class":
            return Value("class", attributes=symbol.attributes, signature=symbol.signature)
    is_indexed = symbol.type in TYPES and symbol.type != "NoneType"  # None is usually a placeholder
    if not is_indexed and symbol.attributes is None:
        return Value(signature=symbol.signature)
    type_name = symbol.type if is_indexed else ""
    index_names = symbol.keys if type_name == FRAME else ()
    return Value(
        "instance", type_name, symbol.item_type, symbol.columns, index_names, symbol.attributes, symbol.signature
    )


def find_attribute(owner: Value, name: str) -> Value | None:
    """The attribute `name` of `owner`, or None if it certainly does not exist."""
    if owner.members:
        return owner.members.find_attribute(name)
    if owner.kind in ("unknown", "member"):
        return UNKNOWN
    if owner.kind == "module":
        return UNKNOWN if name in _MODULE_ATTRIBUTES else find_module_member(owner.type, name)
    if owner.type in (FRAME, SERIES, ARRAY) and name in (owner.attributes or ()):  # a subclass may override a method
        return UNKNOWN
    if owner.type and (member := find_member(owner.type, name)):
        if owner.type == SERIES and owner.item_type in _ACCESSOR_CONFLICTS.get(name, ()):
            return None
        if owner.kind == "class" and member.kind != "classmethod":
            return UNKNOWN
        if property_type := _PROPERTY_TYPES.get((owner.type, name)):
            return create_instance(property_type)
        signature = None if member.parameters is None else parse_signature(member.parameters)
        return Value("member", signature=signature, name=name, owner=owner)
    if owner.kind == "instance" and owner.type in (FRAME, GROUPED_FRAME):
        if owner.columns is None:
            return UNKNOWN
        if name in owner.columns:
            return get_column(owner, name)
    if owner.kind == "class" and name in _CLASS_ATTRIBUTES:
        return UNKNOWN
    if not owner.type and name.startswith("__"):  # a context need not list special attributes
        return UNKNOWN
    is_listed = name in owner.attributes if owner.attributes is not None else not owner.type
    return UNKNOWN if is_listed else None


@cache
def _convert_module_member(module: str, name: str) -> Value | None:
    member = find_member(module, name)
    assert member is not None
    signature = None if member.parameters is None else parse_signature(member.parameters)
    match member.kind:
        case "unloaded":
            return None
        case "module":
            return create_module(member.target)
        case "class":
            return Value("class", member.target, signature=signature)
    return Value("member", signature=signature, name=name, owner=Value("module", module))


def find_module_member(module: str, name: str) -> Value | None:
    if module not in MODULES:
        return create_module(f"{module}.{name}")
    return _convert_module_member(module, name) if name in load_entries(module) else None


def list_attributes(owner: Value) -> Iterable[str] | None:
    """The attribute names of `owner`, except special ones, or None if they are not known."""
    if owner.members:
        return owner.members.list_attributes()
    if find_attribute(owner, "") is not None or owner.kind == "class":
        return None
    return [*(load_entries(owner.type) if owner.type else ()), *(owner.columns or ()), *(owner.attributes or ())]


def get_column(frame: Value, label: str) -> Value:
    if frame.columns is None:
        return UNKNOWN  # with unknown labels, it may be the first level of several columns
    if frame.type == GROUPED_FRAME:
        return create_instance("pandas.SeriesGroupBy")
    return create_instance(SERIES, frame.columns.get(label, ""))


def get_item(collection: Value) -> Value:
    """An item of a string or a sequence, or a value of a dict."""
    if collection.is_instance("str"):
        return create_instance("str")
    if collection.kind != "instance" or collection.type in (SERIES, ARRAY) or collection.item_type == "file":
        return UNKNOWN
    if collection.item_type == "float":  # a context also gives this for a mix of ints and floats
        return Value("instance", "float", attributes=frozenset(load_entries("int")))
    return create_instance(collection.item_type)


def describe_value(value: Value) -> str:
    """A phrase for error messages."""
    if value.kind == "instance":
        dtype = f" of {value.item_type}" if value.type == SERIES and value.item_type else ""
        return f"{value.type or value.name or 'the object'}{dtype}"
    return f"the {value.kind} {value.type or value.name}".rstrip()
