"""The actions that build a given tree."""

from collections.abc import Callable, Iterable

from astgen.errors import CodeError
from astgen.grammar import Grammar, Tree
from astgen.transition.actions import REDUCE, Action, ApplyRule, GenToken, Reduce

type Spell = Callable[[str], Iterable[Action]]


def _spell_whole(text: str) -> Iterable[Action]:
    return (GenToken(text),)


def derive_actions(grammar: Grammar, tree: Tree, spell_value: Spell = _spell_whole) -> list[Action]:
    """`spell_value` splits a primitive value into pieces; by default each value is one GenToken."""
    actions: list[Action] = []
    pending: list[Tree | str | Reduce] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, Reduce):
            actions.append(item)
        elif isinstance(item, str):
            actions.extend(spell_value(item))
        else:
            constructor = grammar.constructors.get(item.constructor)
            if constructor is None:
                raise CodeError(f"the grammar has no constructor {item.constructor}")
            if len(item.children) != len(constructor.fields):
                raise CodeError(f"{constructor} is given {len(item.children)} values")
            actions.append(ApplyRule(item.constructor))
            for field, value in zip(reversed(constructor.fields), reversed(item.children), strict=True):
                if field.repeated != isinstance(value, tuple):
                    raise CodeError(
                        f"{constructor.name}.{field.name} {'must' if field.repeated else 'cannot'} be a list"
                    )
                if isinstance(value, tuple):
                    pending.append(REDUCE)
                    pending.extend(reversed(value))
                else:
                    pending.append(REDUCE if value is None else value)
    return actions
