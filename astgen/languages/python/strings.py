"""Constraints on f-strings and t-strings."""

from collections.abc import Callable

from astgen.errors import CodeError, IllegalActionError
from astgen.grammar import Tree
from astgen.languages.python.expression_printer import format_replacement_source
from astgen.languages.python.scopes import PythonSite
from astgen.transition import Constraints

_MAX_REPLACEMENT_DEPTH = 3
_MAX_STRING_DEPTH = 20


def add_hooks(constraints: Constraints, parse_code: Callable[[str], Tree]) -> None:
    @constraints.on("open", "Text")
    def check_adjacent_text(site: PythonSite) -> None:
        site.require(not site.previous or site.previous.constructor != "Text", "two Text nodes cannot be adjacent")

    @constraints.on("fill", "Text.value")
    def check_text(site: PythonSite) -> None:
        site.require(site.value, "Text.value cannot be empty")

    @constraints.on("open", "JoinedStr", "TemplateStr")
    def enter_string(site: PythonSite) -> None:
        depth = site.scope.string_depth + 1
        if depth > _MAX_STRING_DEPTH:
            raise IllegalActionError(f"f-strings and t-strings may be nested at most {_MAX_STRING_DEPTH} deep")
        site.scope = site.scope._replace(string_depth=depth, replacement_depth=0)

    @constraints.on("open", "Replacement", "Interpolation")
    def enter_replacement(site: PythonSite) -> None:
        depth = site.scope.replacement_depth + 1
        if depth > _MAX_REPLACEMENT_DEPTH:
            raise IllegalActionError(f"replacement fields may be nested at most {_MAX_REPLACEMENT_DEPTH} deep")
        site.scope = site.scope._replace(replacement_depth=depth)

    @constraints.on("fill", "Interpolation.source")
    def check_source(site: PythonSite) -> None:
        (value,), source = site.siblings, site.value
        # The reader omits a source that equals the printed value, so such a source fails the comparison too.
        template = Tree("TemplateStr", ((Tree("Interpolation", (value, source, None, None)),),))
        try:
            is_equivalent = parse_code(f"t'''{{{source}}}'''") == Tree("Module", ((Tree("Expr", (template,)),),))
        except CodeError:
            is_equivalent = False
        if not is_equivalent:
            raise IllegalActionError(
                f"Interpolation.source {source!r} is not another spelling of {format_replacement_source(value)!r}"
            )
