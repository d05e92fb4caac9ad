"""Abstract syntax trees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from astgen.errors import CodeError
from astgen.grammar.schema import Grammar
lazy from astgen.display import Svg, render_tree

# Printing and comparing trees recurse, and must fit the interpreter's default stack.
MAX_DEPTH = 150
DEPTH_LIMIT_MESSAGE = f"a tree may be at most {MAX_DEPTH} nodes deep"

type Value = "Tree | str | tuple[Tree | str, ...] | None"


@dataclass(frozen=True, slots=True, init=False)
class Tree:
    """A node of an abstract syntax tree.

    Attributes:
        constructor: The name of the node's constructor.
        children: One value for each field, in the grammar's order. A primitive value is text, an absent optional field
            is None, and a repeated field is a tuple.
    """

    constructor: str
    children: tuple[Value, ...] = ()

    def __init__(self, constructor: str, children: tuple[Value, ...] = ()) -> None:
        # The slot descriptors are faster than `object.__setattr__`, which a frozen dataclass would call.
        _set_constructor(self, constructor)
        _set_children(self, children)

    def walk(self) -> Iterator[Tree | str]:
        """Every node and primitive value, top-down and left to right."""
        pending: list[Value] = [self]
        while pending:
            value = pending.pop()
            if isinstance(value, Tree):
                yield value
                pending += value.children[::-1]
            elif isinstance(value, tuple):
                pending += value[::-1]
            elif value is not None:
                yield value

    def nodes(self) -> list[Tree]:
        """This node and those below it, in the order of `walk`."""
        nodes = []
        pending: list[Value] = [self]
        while pending:  # `walk` is inlined, since the decoder calls this for every candidate
            value = pending.pop()
            if type(value) is tuple:
                pending += value[::-1]
            elif isinstance(value, Tree):
                nodes.append(value)
                pending += value.children[::-1]
        return nodes

    def values(self) -> list[str]:
        """The primitive values, left to right."""
        return [item for item in self.walk() if isinstance(item, str)]

    def items(self) -> list[Tree | str]:
        """The nodes and primitive values directly below this node."""
        return [item for child in self.children for item in get_items(child)]

    def map_items(self, transform: Callable[[Tree | str], Tree | str]) -> Tree:
        """Return this node with `transform` applied to each of its items."""
        children: list[Value] = []
        for child in self.children:
            if isinstance(child, tuple):
                children.append(tuple(map(transform, child)))
            else:
                children.append(None if child is None else transform(child))
        return Tree(self.constructor, tuple(children))

    def replace_nodes(self, replacement: Callable[[Tree], Tree | None]) -> Tree:
        """Replace each outermost node for which `replacement` returns a tree; None keeps the node."""
        return replacement(self) or self.map_items(
            lambda item: item.replace_nodes(replacement) if isinstance(item, Tree) else item
        )

    def draw(self, grammar: Grammar | None = None) -> Svg:
        """Render the tree as SVG.

        Args:
            grammar: The tree's grammar. If it is given, each node also shows the field that it fills.

        Raises:
            CodeError: A node does not match a constructor of `grammar`.
        """

        def expand_node(node: Tree) -> tuple[str, list[tuple[str, Tree | str]]]:
            names = [""] * len(node.children)
            if grammar:
                constructor = grammar.constructors.get(node.constructor)
                if constructor is None or len(constructor.fields) != len(names):
                    raise CodeError(f"the grammar has no constructor {node.constructor} of {len(names)} fields")
                names = [field.name for field in constructor.fields]
            fields = zip(names, node.children, strict=True)
            return node.constructor, [(name, item) for name, child in fields for item in get_items(child)]

        return render_tree(self, expand_node, sum(1 for _ in self.walk()))

    def _repr_svg_(self) -> str:
        return self.draw().markup

    def __repr__(self) -> str:
        arguments = [repr(list(child) if isinstance(child, tuple) else child) for child in self.children]
        return f"{self.constructor}({', '.join(arguments)})" if arguments else self.constructor


_set_constructor = vars(Tree)["constructor"].__set__
_set_children = vars(Tree)["children"].__set__


def get_items(value: Value) -> tuple[Tree | str, ...]:
    """Return the items of a field, whether it is single, optional or repeated."""
    return value if isinstance(value, tuple) else () if value is None else (value,)
