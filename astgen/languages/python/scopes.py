"""The state that Python's constraints carry through a derivation."""

from typing import Any, NamedTuple

from rpds import HashTrieMap, HashTrieSet

from astgen.errors import IllegalActionError
from astgen.transition import Site

NO_NAMES: HashTrieSet[Any] = HashTrieSet()
_MAX_BLOCK_DEPTH = 19  # the compiler's limit is 20, and a generator uses one level

# Flags of a Scope. Plain integers, because enum.Flag is too slow for the search loop.
BREAK = 1 << 0  # in a loop
OUTER_BREAK = 1 << 1  # in the loop that may enclose the whole snippet
RETURN = 1 << 2
YIELD = 1 << 3
AWAIT = 1 << 4
GENERATOR_EXPRESSION = 1 << 5  # which may be async in any block
WALRUS = 1 << 6
COMPREHENSION = 1 << 7
LOOP_TARGET = 1 << 8  # in the target of a comprehension's `for`
ITERABLE = 1 << 9  # in the iterable of a comprehension's `for`
TRY = 1 << 10  # in any clause of a `try`
FUTURE = 1 << 11  # where `from __future__` is still allowed
GENERATING = 1 << 12

# Kinds of a Block. A snippet starts as any of the first three, and each statement narrows it.
MODULE = 1 << 0
SYNC_FUNCTION = 1 << 1
ASYNC_FUNCTION = 1 << 2
CLASS = 1 << 3
FUNCTION = SYNC_FUNCTION | ASYNC_FUNCTION

# Flags of a symbol in a Block.
USED = 1 << 0
BOUND = 1 << 1
IMPORTED = 1 << 2
GLOBAL = 1 << 3
NONLOCAL = 1 << 4


# The compiler adds these symbols to a block for its annotations. It fails, or crashes, if the code defines them too.
COMPILER_SYMBOLS = ("__classdict__", "__conditional_annotations__")


class Scope(NamedTuple):
    """Inherited from the enclosing nodes."""

    flags: int = OUTER_BREAK | RETURN | YIELD | AWAIT | WALRUS | FUTURE
    indent: int = 0
    block_depth: int = 1  # loops, `try` and `with` that the compiler has open; one may enclose the snippet
    class_name: str = ""  # of the innermost class, which mangles private names
    string_depth: int = 0  # enclosing f-strings and t-strings
    replacement_depth: int = 0  # enclosing replacement fields of the innermost such string
    outer_flags: int = 0  # the flags outside the nearest comprehension
    siblings: Any = None  # the keys of the field's earlier items
    region: Any = None  # a Region, under a context

    def change_flags(self, enable: int = 0, disable: int = 0) -> Scope:
        return tuple.__new__(Scope, (self.flags & ~disable | enable, *self[1:]))


class Block(NamedTuple):
    """The innermost module, function or class: the facts that are threaded through the derivation."""

    symbols: HashTrieMap[str, int] = HashTrieMap()  # flags by mangled name
    kinds: int = MODULE | FUNCTION
    outer: "Block | None" = None  # noqa: UP037 (an unquoted forward reference makes NamedTuple import the unparser)
    nonlocal_names: HashTrieSet[str] = NO_NAMES
    free_names: HashTrieSet[str] = NO_NAMES  # declared nonlocal in nested blocks and not bound there
    has_yield: bool = False
    has_return_value: bool = False
    loop_names: HashTrieSet[str] = NO_NAMES  # of the outermost comprehension and those nested in it
    walrus_names: HashTrieSet[str] = NO_NAMES
    captured_names: HashTrieSet[str] = NO_NAMES  # by the pattern that is being built
    environment: Any = None  # an Environment, under a context


type PythonSite = Site[Scope, Block]


def narrow_block(site: PythonSite, kinds: int, message: str) -> None:
    """Requires the block to be of one of `kinds`, and excludes its other kinds."""
    block = site.facts
    if not block.kinds & kinds:
        raise IllegalActionError(message)
    if block.kinds & ~kinds:
        site.facts = block._replace(kinds=block.kinds & kinds)


def check_block_depth(site: PythonSite, added_depth: int) -> None:
    if site.scope.block_depth + added_depth > _MAX_BLOCK_DEPTH:
        raise IllegalActionError(
            f"too many nested loops, comprehensions, `try` and `with`: the limit is {_MAX_BLOCK_DEPTH} compiler blocks"
        )


def mangle_name(site: PythonSite, name: str) -> str:
    """The symbol table's key for `name`: `__x` is `_A__x` inside class `A`. Rejects a name that the class reserves."""
    if not name.startswith("__"):
        return name
    if name in COMPILER_SYMBOLS and site.scope.class_name:
        raise IllegalActionError(f"the name {name!r} is reserved inside a class")
    prefix = site.scope.class_name.lstrip("_")
    return f"_{prefix}{name}" if prefix and not name.endswith("__") else name


def get_symbol_flags(site: PythonSite, name: str) -> int:
    return site.facts.symbols.get(mangle_name(site, name)) or 0


def record_symbol(site: PythonSite, name: str, flag: int) -> None:
    block = site.facts
    if site.scope.class_name:
        name = mangle_name(site, name)
    flags = block.symbols.get(name) or 0
    if not flags & flag:
        # This runs for every name, and `tuple.__new__` is several times faster than `_replace`.
        site.facts = tuple.__new__(Block, (block.symbols.insert(name, flags | flag), *block[1:]))


def has_sibling(site: PythonSite, key: object) -> bool:
    """Whether an earlier item of the field has recorded `key`."""
    siblings = site.scope.siblings
    return siblings is not None and key in siblings


def record_sibling(site: PythonSite, key: object) -> None:
    """Makes `key` visible to the field's later items."""
    site.scope = site.scope._replace(siblings=(site.scope.siblings or NO_NAMES).insert(key))


def clear_siblings(site: PythonSite) -> None:
    if site.scope.siblings is not None:
        site.scope = site.scope._replace(siblings=None)
