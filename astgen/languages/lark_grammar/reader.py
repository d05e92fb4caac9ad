"""Converts lark's tree to a derivation, by matching each node's children against the templates of its rule."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import lark

from astgen.errors import CodeError
from astgen.languages.lark_grammar.syntax import FixedToken, Part, Placeholder, Syntax, list_fixed_tokens
from astgen.languages.lark_grammar.values import ValueCodec
from astgen.transition import REDUCE, Action, ApplyRule, GenToken

type Item = "Action | lark.ParseTree"


@dataclass(slots=True, eq=False)
class _State:
    """A state of an automaton. `consume` reads a child and returns its items, or None to reject it."""

    successors: list[_State] = field(default_factory=list)
    action: Action | None = None
    consume: Callable[[Any], Sequence[Item] | None] | None = None


class Reader:
    def __init__(self, syntax: Syntax, codecs: Mapping[str, ValueCodec]) -> None:
        self._syntax, self._codecs = syntax, codecs
        self._rules = {production.origin for production in syntax.productions}
        self._choices: dict[str, set[str]] = defaultdict(set)
        for template in syntax.templates.values():
            for token in list_fixed_tokens(template):
                if token.is_choice:
                    self._choices[token.terminal].add(token.text)
        self._end = _State()
        self._starts = {
            name: self._compile_type(name, self._end) for name in syntax.alternatives if name in self._rules
        }

    def read_actions(self, root: lark.ParseTree) -> Iterator[Action]:
        pending: list[Item] = [root]
        while pending:
            item = pending.pop()
            if isinstance(item, lark.Tree):
                pending += self._match_children(item)
            else:
                yield item

    def _match_children(self, node: lark.ParseTree) -> Iterator[Item]:
        """Yield the items of `node` from last to first. No state is visited twice at one child, so time is linear."""
        children, visited = node.children, set()
        pending: list[tuple[_State, int, Any]] = [(self._starts[node.data], 0, None)]
        while pending:
            state, position, linked_items = pending.pop()
            if (state, position) in visited:
                continue
            visited.add((state, position))
            if state is self._end and position == len(children):
                while linked_items:
                    item, linked_items = linked_items
                    yield item
                return
            items: Sequence[Item] | None = (state.action,) if state.action else ()
            if state.consume:
                items = state.consume(children[position]) if position < len(children) else None
                position += 1
            if items is not None:
                for item in items:
                    linked_items = (item, linked_items)
                pending += [(successor, position, linked_items) for successor in reversed(state.successors)]
        raise CodeError(f"lark parsed the rule {node.data}, but no constructor of that type matches its children")

    def _compile_type(self, name: str, next_state: _State) -> _State:
        templates = self._syntax.templates
        return _State(
            [
                _State([self._compile_parts(templates[alternative], next_state)], ApplyRule(alternative))
                if alternative in templates
                else self._compile_item(alternative, next_state)
                for alternative in self._syntax.alternatives[name]
            ]
        )

    def _compile_parts(self, parts: Sequence[Part], next_state: _State) -> _State:
        for part in reversed(parts):
            next_state = (
                self._compile_token(part, next_state)
                if isinstance(part, FixedToken)
                else self._compile_placeholder(part, next_state)
            )
        return next_state

    def _compile_token(self, token: FixedToken, next_state: _State) -> _State:
        def consume(child: Any) -> Sequence[Item] | None:
            if not isinstance(child, lark.Token) or child.type != token.terminal:
                return None
            if not token.is_choice or child.value == token.text:
                return ()
            other_case = child.value not in self._choices[token.terminal] and child.casefold() == token.text.casefold()
            return () if other_case else None

        return _State([next_state], consume=consume)

    def _compile_placeholder(self, placeholder: Placeholder, next_state: _State) -> _State:
        reduce = _State([next_state], REDUCE)
        repeats = placeholder.quantifier in ("*", "+")
        closing = self._compile_parts(placeholder.closing, reduce if repeats else next_state)
        after_item = _State([closing])
        item = self._compile_item(placeholder.type, after_item)
        if repeats and placeholder.max_count is None:
            after_item.successors.insert(0, self._compile_parts(placeholder.separator, item))
        for _ in range(1, placeholder.max_count or 1):
            item = self._compile_item(
                placeholder.type, _State([self._compile_parts(placeholder.separator, item), closing])
            )
        present = self._compile_parts(placeholder.opening, item)
        return present if placeholder.required else _State([present, reduce])

    def _compile_item(self, type_name: str, next_state: _State) -> _State:
        def consume_node(child: Any) -> Sequence[Item] | None:
            return (child,) if isinstance(child, lark.Tree) and child.data == type_name else None

        def consume_token(child: Any) -> Sequence[Item] | None:
            if not isinstance(child, lark.Token) or child.type != self._syntax.primitives[type_name].terminal:
                return None
            value = self._codecs[type_name].decode_token(child.value)
            return None if value is None else (GenToken(value),)

        if type_name in self._codecs:
            return _State([next_state], consume=consume_token)
        if type_name in self._rules:
            return _State([next_state], consume=consume_node)
        return self._compile_type(type_name, next_state)
