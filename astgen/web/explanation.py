"""A candidate's tree and derivation, as flat lists for JSON."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from astgen.encoding.components import Request
from astgen.grammar import Grammar, Tree, get_items
from astgen.model.base import Model
from astgen.model.candidate import Candidate
from astgen.transition import ApplyRule, Copy, GenToken, Reduce
from astgen.web.messages import Explanation, Node, Step

if TYPE_CHECKING:
    from astgen.model.derivation import Step as DerivationStep

_ROOT_FIELD = "the root"


def build_explanation(model: Model, text: Request, candidate: Candidate) -> Explanation:
    derivation = model.explain(text, candidate)
    derivation_steps = getattr(derivation, "steps", None)
    if derivation_steps is None:  # a CCG derivation has only a text layout
        nodes = _flatten_tree(candidate.tree, model.language.grammar)
        return Explanation(candidate.request, nodes, None, str(derivation))
    nodes, node_indices = _replay_steps(derivation_steps)
    steps = [
        Step(
            action=str(step.action),
            field=step.field,
            module=step.module,
            probability=step.probability,
            node=node_index,
            token=step.action.token if isinstance(step.action, Copy | GenToken) else None,
            span=step.action.span if isinstance(step.action, Copy) else None,
        )
        for step, node_index in zip(derivation_steps, node_indices, strict=True)
    ]
    return Explanation(candidate.request, nodes, steps, None)


def _flatten_tree(tree: Tree, grammar: Grammar) -> list[Node]:
    """Returns the nodes and primitive values of `tree` in pre-order."""
    nodes: list[Node] = []

    def visit_item(item: Tree | str, field_name: str, parent_index: int | None) -> None:
        index = len(nodes)
        if isinstance(item, str):
            nodes.append(Node(item, True, field_name, parent_index))
            return
        nodes.append(Node(item.constructor, False, field_name, parent_index))
        for field, value in zip(grammar.constructors[item.constructor].fields, item.children, strict=True):
            for child in get_items(value):
                visit_item(child, f"{item.constructor}.{field.name}", index)

    visit_item(tree, _ROOT_FIELD, None)
    return nodes


def _replay_steps(steps: Sequence[DerivationStep]) -> tuple[list[Node], list[int]]:
    """Returns the nodes that `steps` create, and for each step the index of the node that it creates or modifies."""
    nodes: list[Node] = []
    node_indices: list[int] = []
    last_index_by_depth: dict[int, int] = {}
    is_value_open = False
    for step in steps:
        action, parent_index = step.action, last_index_by_depth.get(step.depth - 1)
        if isinstance(action, Reduce):
            node_indices.append(parent_index or 0)
            continue
        if isinstance(action, ApplyRule):
            last_index_by_depth[step.depth] = len(nodes)
            nodes.append(Node(action.constructor, False, step.field, parent_index))
        else:
            if not is_value_open:
                nodes.append(Node("", True, step.field, parent_index))
            nodes[-1].label += action.token
            is_value_open = not action.last
        node_indices.append(len(nodes) - 1)
    return nodes, node_indices
