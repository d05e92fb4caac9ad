"""What the derived ASDL cannot express: terminal patterns, keywords, the bound of `x ~ n..m`, and parseable output."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from astgen.errors import IllegalActionError
from astgen.grammar import Grammar, Tree
from astgen.languages.lark_grammar.syntax import Placeholder, PrimitiveSpec, Syntax
from astgen.languages.lark_grammar.token_check import TokenChecker
from astgen.languages.lark_grammar.values import ValueCodec
from astgen.transition import Action, Constraints, Primitive, Reduce, Site, State, TransitionSystem


def find_keywords(syntax: Syntax, spec: PrimitiveSpec, value: str) -> list[str]:
    """Return the keywords of `spec` that a lexer reads instead of `value`."""
    return [name for name in spec.keywords if syntax.terminals[name].shadows(syntax.terminals[spec.terminal], value)]


class LarkSystem(TransitionSystem):
    """Also rejects a piece after which its value cannot be completed, and a generated tree that fails `accepts`.

    The scope is True when the tree is being generated. Code that lark has parsed skips the checks on tokens.
    """

    def __init__(
        self,
        grammar: Grammar,
        syntax: Syntax,
        codecs: Mapping[str, ValueCodec],
        token_checker: TokenChecker | None,
        accepts: Callable[[Tree], bool] | None,
    ) -> None:
        self._codecs, self._accepts = codecs, accepts
        self._max_counts: dict[tuple[str, str], int] = {}  # by constructor and field name
        primitives = {
            name: Primitive(syntax.primitives[name].examples, codec.admits, codec.admits_piece)
            for name, codec in codecs.items()
        }
        constraints = Constraints(primitives, scope=False, generating=True)
        for name, constructor in grammar.constructors.items():
            placeholders = [part for part in syntax.templates[name] if isinstance(part, Placeholder)]
            for field, placeholder in zip(constructor.fields, placeholders, strict=True):
                if placeholder.max_count:
                    self._max_counts[name, field.name] = placeholder.max_count
                if (spec := syntax.primitives.get(field.type)) and spec.keywords:
                    constraints.on("fill", f"{name}.{field.name}")(partial(_reject_keywords, syntax, spec))
        if token_checker:
            token_checker.register_hooks(grammar, constraints)
        super().__init__(grammar, constraints)

    def apply(self, state: State, action: Action) -> State:
        slot, item_count = state.frame.slot, state.frame.item_count
        is_full = item_count and item_count == self._max_counts.get((slot.constructor, slot.field.name))
        if is_full and not isinstance(action, Reduce):
            raise IllegalActionError(f"{slot} holds at most {item_count} items")
        next_state = super().apply(state, action)
        if (prefix := next_state.pieces) and not self._codecs[slot.field.type].admits_prefix(prefix):
            raise IllegalActionError(f"{slot} expects {slot.field.type}, which cannot start with {prefix!r}")
        if next_state.tree and self._accepts and state.frame.scope and not self._accepts(next_state.tree):
            raise IllegalActionError(f"lark cannot parse the code of {next_state.tree}")
        return next_state


def _reject_keywords(syntax: Syntax, spec: PrimitiveSpec, site: Site[bool, Any]) -> None:
    if site.scope and find_keywords(syntax, spec, site.value):
        raise IllegalActionError(f"{site.value!r} would be read as a keyword")
