"""Finds the nodes that a finite value satisfies."""

from collections import defaultdict

from astgen.errors import AstgenError
from astgen.languages.json_schema import limits
from astgen.languages.json_schema.nodes import Node, Variant


def create_unsatisfiable_error(node: Node) -> AstgenError:
    """Return the error for the innermost cause that no value satisfies `node`."""
    visited = set()
    while node.variants and node not in visited:
        visited.add(node)
        node = next(child for child in node.variants[0].list_required_nodes() if not child.is_satisfiable)
    cause = "it requires itself, so every value would be infinite" if node.variants else node.conflict
    return AstgenError(f"the schema at {node.pointer} is unsatisfiable: {cause}")


def discard_unsatisfiable_variants(nodes: list[Node]) -> None:
    """Set `is_satisfiable` by propagation from the leaves. An unsatisfiable node keeps its variants, for the error."""
    missing_counts: dict[Variant, int] = {}
    dependents: dict[Node, list[tuple[Node, Variant]]] = defaultdict(list)
    satisfiable_nodes = [node for node in nodes if node.literals]
    for node in nodes:
        for variant in node.variants:
            required_nodes = variant.list_required_nodes()
            missing_counts[variant] = len(required_nodes)
            for required_node in required_nodes:
                dependents[required_node].append((node, variant))
            if not required_nodes:
                satisfiable_nodes.append(node)
    heights = dict.fromkeys(satisfiable_nodes, 0)  # of the smallest value, since the order is breadth-first
    for node in satisfiable_nodes:
        node.is_satisfiable = True
        if heights[node] > limits.MAX_NESTING:
            raise AstgenError(f"every value of {node.pointer} is deeper than the limit of {limits.MAX_NESTING} levels")
        for dependent, variant in dependents.pop(node, ()):
            missing_counts[variant] -= 1
            if not missing_counts[variant] and dependent not in heights:
                heights[dependent] = heights[node] + 1
                satisfiable_nodes.append(dependent)
    for node in heights:
        node.variants = [variant for variant in node.variants if not missing_counts[variant]]
