"""Everything that CPython's compiler checks beyond grammars/python.asdl, as hooks on a derivation."""

from collections.abc import Callable

from astgen.grammar import Grammar, Tree
from astgen.languages.python import expressions, names, parameters, patterns, statements, strings
from astgen.languages.python.primitives import PRIMITIVES
from astgen.languages.python.revisions import OPTIONAL_CONSTRUCTORS
from astgen.languages.python.scopes import GENERATING, Block, Scope
from astgen.transition import Constraints
lazy from astgen.languages.python.api_hooks import add_api_hooks
lazy from astgen.languages.python.context_hooks import add_context_hooks


def build_constraints(
    grammar: Grammar, parse_code: Callable[[str], Tree], has_context: bool = False, has_api: bool = False
) -> Constraints:
    """The constraints for `grammar`. `parse_code` reads the source text that a t-string keeps.

    With `has_context`, they also enforce a context, which the start state must hold. `has_api` adds to that.
    """
    constraints = Constraints(PRIMITIVES, Scope(), Block(), generating=Scope().change_flags(enable=GENERATING))
    for module in (statements, expressions, parameters, patterns, names):
        module.add_hooks(constraints)
    strings.add_hooks(constraints, parse_code)
    if has_context:
        add_context_hooks(constraints)
    if has_api:
        add_api_hooks(constraints)
    missing_constructors = OPTIONAL_CONSTRUCTORS.keys() - grammar.constructors.keys()
    for event, name in list(constraints.hooks):
        if name.partition(".")[0] in missing_constructors:
            del constraints.hooks[event, name]
    return constraints
