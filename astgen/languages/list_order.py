"""Lists whose order has no meaning, and the order in which a language prints them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from astgen.errors import AstgenError
from astgen.grammar import Grammar, Tree, Value, get_items


class SortOrder(NamedTuple):
    """How the items of one list field are sorted."""

    kinds: Sequence[str] = ()  # in order: each a constructor's name, or the result of `get_labeled_kind`
    compares_content: bool = True  # whether items of one kind are sorted too, or keep their order


def normalize_name(name: str) -> str:
    """Returns the letters and digits of `name` in lower case."""
    return "".join(filter(str.isalnum, name)).casefold()


def get_labeled_kind(node: Tree) -> str:
    """Returns the constructor of `node` with its first value, as in `Argument:city`."""
    first_item = next(iter(node.items()), "")
    return f"{node.constructor}:{first_item.constructor if isinstance(first_item, Tree) else first_item}"


def find_list_fields(grammar: Grammar, names: Iterable[str] | bool) -> frozenset[str]:
    """Returns the list fields, as `Constructor.field`, that `names` select. True selects all of them.

    Raises:
        AstgenError: A name is not that of a list field, or of a constructor or type that has one.
    """
    aliases = {
        f"{name}.{field.name}": set(map(normalize_name, (name + field.name, name, field.name, constructor.type)))
        for name, constructor in grammar.constructors.items()
        for field in constructor.fields
        if field.repeated
    }
    if isinstance(names, bool):
        return frozenset(aliases if names else ())
    selected_fields: set[str] = set()
    for name in [names] if isinstance(names, str) else names:
        matches = [name] if name in aliases else [key for key in aliases if normalize_name(str(name)) in aliases[key]]
        if not matches:
            raise AstgenError(
                f"unordered has {name!r}, which names no list of the grammar; "
                f"the list fields are: {', '.join(aliases) or 'none'}"
            )
        selected_fields.update(matches)
    return frozenset(selected_fields)


def sort_lists(grammar: Grammar, tree: Tree, orders: Mapping[str, SortOrder]) -> Tree:
    """Returns `tree` with each list field that is a key of `orders` sorted."""
    return _sort_node(grammar, tree, orders)[0] if orders else tree


def _sort_node(grammar: Grammar, node: Tree, orders: Mapping[str, SortOrder]) -> tuple[Tree, list[Any]]:
    """Returns the sorted node, and the sort key of its fields."""
    children: list[Value] = []
    field_keys = []
    for field, child in zip(grammar.constructors[node.constructor].fields, node.children, strict=True):
        order = orders.get(f"{node.constructor}.{field.name}")
        keyed_items = [_key_item(grammar, item, order, orders) for item in get_items(child)]
        if order:
            keyed_items.sort(key=lambda keyed: (keyed.rank, keyed.content if order.compares_content else ()))
        items = tuple(keyed.item for keyed in keyed_items)
        children.append(items if isinstance(child, tuple) else next(iter(items), None))
        field_keys.append([(keyed.rank, keyed.content) for keyed in keyed_items])
    return Tree(node.constructor, tuple(children)), field_keys


class _KeyedItem(NamedTuple):
    item: Tree | str
    rank: int  # of the item's kind
    content: tuple[Any, ...]


def _key_item(
    grammar: Grammar, item: Tree | str, order: SortOrder | None, orders: Mapping[str, SortOrder]
) -> _KeyedItem:
    if isinstance(item, str):
        return _KeyedItem(item, 0, (item, item, []))
    node, field_keys = _sort_node(grammar, item, orders)
    rank = 0
    if order and order.kinds:
        kinds = (get_labeled_kind(node), node.constructor)
        rank = next((order.kinds.index(kind) for kind in kinds if kind in order.kinds), len(order.kinds))
    return _KeyedItem(node, rank, (node.constructor.casefold(), node.constructor, field_keys))
