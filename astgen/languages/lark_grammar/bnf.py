"""Compiles EBNF rules to BNF in a size that is linear in the number of optional parts.

lark multiplies out a sequence, so `n` optional clauses give `2 ** n` productions. A sequence that would give too many
is split here into a chain of helper rules, each of which ends with the next. The helpers derive no empty text and are
reduced only at the end of the sequence, so they add no conflict to an LALR parser.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

import lark
from lark.grammar import NonTerminal, Rule, RuleOptions
from lark.load_grammar import REPEAT_BREAK_THRESHOLD, Grammar

MAX_EXPANSIONS = 64  # productions that one sequence may give before it is split
_MAX_HELPER_EXPANSIONS = 4


class RuleDefinition(NamedTuple):
    tree: Any  # EBNF whose leaves are symbols
    options: RuleOptions


class _Factored(NamedTuple):
    node: Any
    expansion_count: int  # the productions that lark makes of `node`


def compile_rules(definitions: Mapping[str, RuleDefinition], start: str) -> list[Rule]:
    """Return the BNF rules that are reachable from `start`."""
    factorer = _Factorer()
    rule_definitions: list[Any] = [
        (name, (), factorer.factor_node(tree).node, options) for name, (tree, options) in definitions.items()
    ]
    rule_definitions += [(name, (), tree, RuleOptions()) for name, tree in factorer.helpers.items()]
    _, rules, _ = Grammar(rule_definitions, [], []).compile([start], set())
    for name in factorer.suffix_names:
        rules = _remove_empty_production(rules, NonTerminal(name))
    return rules


def read_repeat_bounds(node: Any) -> tuple[int, int | None]:
    """Return the minimum and maximum count of an `expr` or `maybe` node."""
    _, operator, *counts = [*node.children, "?"] if node.data == "maybe" else node.children
    return (int(counts[0]), int(counts[-1])) if counts else {"?": (0, 1), "*": (0, None), "+": (1, None)}[operator]


class _Factorer:
    def __init__(self) -> None:
        self.helpers: dict[str, Any] = {}
        self.suffix_names: list[str] = []  # each comes after the helpers that it uses
        self._symbols: dict[Any, NonTerminal] = {}

    def factor_node(self, node: Any) -> _Factored:
        if not isinstance(node, lark.Tree):
            return _Factored(node, 1)
        if node.data in ("expr", "maybe"):
            return self._factor_repeat(node)
        children = [self.factor_node(child) for child in node.children]
        if node.data == "expansions":
            nodes = [child.node for child in children]
            return _Factored(lark.Tree(node.data, nodes), sum(child.expansion_count for child in children))
        sequence = _join_sequence(children, node.data)
        if node.data == "expansion" and sequence.expansion_count > MAX_EXPANSIONS:
            return self._split_sequence(children)
        return sequence

    def _factor_repeat(self, node: Any) -> _Factored:
        body, body_count = self.factor_node(node.children[0])
        min_count, max_count = read_repeat_bounds(node)
        if max_count is None:
            expansion_count = 2 - min_count  # lark puts the body in a recursive rule
        elif max_count == 1:
            expansion_count = body_count + 1 - min_count
        elif max_count >= REPEAT_BREAK_THRESHOLD:  # lark puts several copies of the body in each of its own helpers
            body, expansion_count = self._add_helper(body) if body_count > 1 else body, 1
        else:
            expansion_count = sum(body_count**count for count in range(min_count, max_count + 1))
            if expansion_count > MAX_EXPANSIONS:
                body, expansion_count = self._add_helper(body), max_count - min_count + 1
        return _Factored(lark.Tree(node.data, [body, *node.children[1:]]), expansion_count)

    def _split_sequence(self, children: list[_Factored]) -> _Factored:
        suffix: list[_Factored] = []
        for child in reversed(children):
            if child.expansion_count > 1 and _join_sequence(suffix).expansion_count > _MAX_HELPER_EXPANSIONS // 2:
                helper = self._add_helper(_join_sequence(suffix).node)
                self.suffix_names.append(helper.name)
                suffix = [_Factored(helper, 2)]  # it is optional if the suffix can be empty
            suffix.insert(0, child)
        return _join_sequence(suffix)

    def _add_helper(self, body: Any) -> NonTerminal:
        if body not in self._symbols:
            self._symbols[body] = NonTerminal(f"__factored_{len(self._symbols)}")
            self.helpers[self._symbols[body].name] = lark.Tree("expansions", [lark.Tree("expansion", [body])])
        return self._symbols[body]


def _join_sequence(children: list[_Factored], kind: str = "expansion") -> _Factored:
    nodes = [child.node for child in children]
    return _Factored(lark.Tree(kind, nodes), prod(child.expansion_count for child in children))


def _remove_empty_production(rules: list[Rule], helper: NonTerminal) -> list[Rule]:
    """Return equivalent rules in which `helper` has no empty production, and is optional wherever it is used."""
    if not any(rule.origin == helper and not rule.expansion for rule in rules):
        return rules
    rules_by_origin: dict[str, dict[Rule, None]] = defaultdict(dict)
    for rule in rules:
        variants = [rule]
        if helper in rule.expansion:
            choices = [([symbol], []) if symbol == helper else ([symbol],) for symbol in rule.expansion]
            expansions = ([symbol for symbols in choice for symbol in symbols] for choice in product(*choices))
            variants = [Rule(rule.origin, expansion, rule.order, rule.alias, rule.options) for expansion in expansions]
        if rule.expansion or rule.origin != helper:
            rules_by_origin[rule.origin.name].update(dict.fromkeys(variants))
    return [rule for origin_rules in rules_by_origin.values() for rule in origin_rules]
