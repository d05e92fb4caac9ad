"""What a language adds to its ASDL: the text that primitives admit, and rules that read the context."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from astgen.errors import IllegalActionError

Scope = TypeVar("Scope")
Facts = TypeVar("Facts")

type Event = Literal["open", "begin", "add", "fill", "end"]
type Hook = "Callable[[Site[Any, Any]], None]"
H = TypeVar("H", bound=Hook)


def _admit_any(_text: str) -> bool:
    return True


@dataclass(frozen=True)
class Primitive:
    """The values of a primitive type.

    Attributes:
        examples: Valid values. Random derivations draw from them, and a tree that is closed early takes the first that
            the constraints accept.
        admits: Tests a complete value.
        admits_piece: Tests text that may become part of a value.
    """

    examples: tuple[str, ...] = ("a", "b", "c")
    admits: Callable[[str], object] = _admit_any
    admits_piece: Callable[[str], object] = _admit_any


class Site[Scope, Facts]:
    """The argument of a hook, which may assign new immutable values to `scope` and `facts`, or reject the action.

    A `begin` hook can read only `scope`, `facts` and `siblings`.

    Attributes:
        scope: Inherited by children, and by later items of the same field.
        facts: Threaded through the whole derivation, left to right.
        siblings: The values of the earlier fields of the node that has the current field.
        count: The number of finished items in the current field, if it is repeated, and otherwise 0.
        previous: The last of those items, or None.
        value: For `open` and `add`, the constructor's name; for `fill`, the item; for `end`, the field's value.
    """

    __slots__ = ("count", "facts", "previous", "scope", "siblings", "value")

    scope: Scope
    facts: Facts
    siblings: tuple[Any, ...]
    count: int
    previous: Any
    value: Any

    def require(self, condition: object, otherwise: str) -> None:
        """Rejects the action, with the message `otherwise`, unless `condition` is true."""
        if not condition:
            raise IllegalActionError(otherwise)


class Constraints:
    """The rules of a language that its grammar cannot express, as hooks on the events of a derivation.

    Args:
        primitives: The values of each primitive type, by its name. A type that is not listed admits any text.
        scope: The initial `Site.scope`.
        facts: The initial `Site.facts`.
        generating: The initial `Site.scope` when astgen generates a tree. By default, `scope`.
    """

    def __init__(
        self,
        primitives: Mapping[str, Primitive] | None = None,
        scope: object = None,
        facts: object = None,
        generating: object = None,
    ) -> None:
        self.primitives = dict(primitives or {})
        self.scope = scope
        self.facts = facts
        self.generating = scope if generating is None else generating
        self.hooks: dict[tuple[Event, str], list[Hook]] = defaultdict(list)

    def on(self, event: Event, *names: str) -> Callable[[H], H]:
        """Returns a decorator that registers a hook, which is a function of a `Site`.

        Args:
            event: `open` (a node opens), `begin` (a field starts), `add` (a node opens as an item of a field), `fill`
                (an item is finished) or `end` (a field is finished).
            names: Constructors for `open`, and otherwise fields, as `Constructor.field`.
        """

        def register(hook: H) -> H:
            for name in names:
                self.hooks[event, name].append(hook)
            return hook

        return register
