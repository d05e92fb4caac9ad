"""Constraints on the order and the names of parameters and type parameters."""

from astgen.errors import IllegalActionError
from astgen.languages.python.scopes import PythonSite, clear_siblings, has_sibling, mangle_name, record_sibling
from astgen.transition import Constraints

NAMED_PARAMETERS = tuple(
    f"{prefix}{kind}" for prefix in ("", "Typed") for kind in ("Param", "DefaultParam", "VarParam", "KwParam")
)
TYPE_PARAMETERS = ("TypeVar", "TypeVarTuple", "ParamSpec")
_PARAMETER_FIELDS = ("FunctionDef.args", "AsyncFunctionDef.args", "Lambda.args")
_TYPE_PARAMETER_FIELDS = tuple(
    f"{name}.type_params" for name in ("FunctionDef", "AsyncFunctionDef", "ClassDef", "TypeAlias")
)


def add_hooks(constraints: Constraints) -> None:
    # The sibling keys of a list are its mangled names and the markers "/", "*", "**" and "=".
    constraints.on("begin", *_PARAMETER_FIELDS, *_TYPE_PARAMETER_FIELDS)(clear_siblings)

    @constraints.on("fill", *(f"{name}.name" for name in (*NAMED_PARAMETERS, *TYPE_PARAMETERS)))
    def check_duplicate_name(site: PythonSite) -> None:
        name = mangle_name(site, site.value)
        if has_sibling(site, name):
            raise IllegalActionError(f"the parameter name {name!r} is repeated")

    @constraints.on("fill", *(f"{name}.name" for name in TYPE_PARAMETERS))
    def check_reserved_name(site: PythonSite) -> None:
        site.require(site.value != "__classdict__", "the reserved name '__classdict__' cannot be a type parameter")

    @constraints.on("fill", *_PARAMETER_FIELDS, *_TYPE_PARAMETER_FIELDS)
    def record_name(site: PythonSite) -> None:
        if site.value.children:
            name, *_ = site.value.children
            record_sibling(site, mangle_name(site, name))

    @constraints.on("add", *_PARAMETER_FIELDS)
    def check_order(site: PythonSite) -> None:
        site.require(not has_sibling(site, "**"), "no parameter may follow a `**` parameter")
        match site.value.removeprefix("Typed"):
            case "Param":
                if has_sibling(site, "=") and not has_sibling(site, "*"):
                    raise IllegalActionError("a parameter without a default follows a parameter with a default")
            case "DefaultParam":
                record_sibling(site, "=")
            case "Slash":
                if not site.count or has_sibling(site, "/") or has_sibling(site, "*"):
                    raise IllegalActionError("`/` may appear only once, after a parameter and before `*`")
                record_sibling(site, "/")
            case "KwParam":
                check_bare_star(site)
                record_sibling(site, "**")
            case _:
                site.require(not has_sibling(site, "*"), "`*` may appear only once")
                record_sibling(site, "*")

    @constraints.on("end", *_PARAMETER_FIELDS)
    def check_bare_star(site: PythonSite) -> None:
        site.require(not site.previous or site.previous.constructor != "Star", "a named parameter must follow `*`")

    @constraints.on("fill", *_TYPE_PARAMETER_FIELDS)
    def record_default(site: PythonSite) -> None:
        *_, default = site.value.children
        if default is not None:
            record_sibling(site, "=")

    @constraints.on("end", *(f"{name}.default_value" for name in TYPE_PARAMETERS))
    def check_default_order(site: PythonSite) -> None:
        if site.value is None and has_sibling(site, "="):
            name, *_ = site.siblings
            raise IllegalActionError(f"the type parameter {name!r} has no default and follows one with a default")
