"""The names that are defined at a point of a derivation under a context. Every record is immutable."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from astgen.context.records import Context
from astgen.errors import IllegalActionError
from astgen.languages.python.values import UNKNOWN, Value, convert_symbol, describe_value
from astgen.transition import State, TransitionSystem
lazy from astgen.languages.python.library import Library

# Flags of a Region.
NESTED = 1 << 0  # in a branch, a loop or a `try`, so a binding may not be the only one that reaches a later read
LOOP = 1 << 1
REPEATED = 1 << 2  # in a branch inside a loop, so it may first run after the rest of the loop's body
LAZY = 1 << 3  # in an annotation or a lambda, which may run after the rest of its block
UNCHECKED = 1 << 4  # in the element of a comprehension, which is checked once the targets are known
INNER_SCOPE = 1 << 5  # in a lambda or a comprehension, which cannot see the names of a class body
LAMBDA = 1 << 6

# The value of a name that a function may rebind at any time, through `global` or `nonlocal`.
VOLATILE = Value(name="volatile")


class Region(NamedTuple):
    """Inherited from the enclosing nodes."""

    flags: int = 0
    function_depth: int = 0  # the index of the innermost function's namespace; 0 outside functions
    local_names: Mapping[str, Value] = {}  # of the enclosing lambdas, comprehensions and type parameter lists
    outer_lambda_names: frozenset[str] = frozenset()
    argument_count: int = 0  # the positional arguments of the innermost call, so far
    is_eager_argument: bool = False  # whether that call runs a lambda argument at once
    type_parameters: tuple[str, ...] = ()  # in a parameter list: the names that only its annotations see

    @property
    def may_run_later(self) -> bool:
        return bool(self.flags & (REPEATED | LAZY) or self.function_depth)


class Namespace(NamedTuple):
    variables: Mapping[str, Value]
    is_class: bool = False
    global_names: frozenset[str] = frozenset()
    name: str = ""  # of the class or the function, with an API: functions in the definition can read it
    base: Value = UNKNOWN  # the value of `super()` in the methods of a class


class UndefinedNameError(IllegalActionError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the name {name!r} is not defined")
        self.name = name


class MissingAttributeError(IllegalActionError):
    def __init__(self, owner: Value, attribute: str) -> None:
        super().__init__(f"{describe_value(owner)} has no attribute {attribute!r}")
        self.attribute = attribute


class DeferredError(NamedTuple):
    """A violation in code that runs later. It is withdrawn if `name` is rebound in time, or gains what it lacks."""

    name: str
    message: str
    attribute: str  # the missing attribute, if that is the violation
    max_depth: int  # of the namespaces in which a binding withdraws it
    is_in_loop: bool = False  # whether the binding must come before the end of the outermost loop


class Environment(NamedTuple):
    """Threaded through the derivation."""

    namespaces: tuple[Namespace, ...]  # the module's, then those of the open functions and classes
    deferred_errors: tuple[DeferredError, ...] = ()
    imported_values: Mapping[str, Value] = {}
    import_statements: frozenset[str] = frozenset()
    assigned_attributes: frozenset[str] = frozenset()  # of any object
    lambda_names: frozenset[str] = frozenset()  # bound by `:=` in the open lambdas
    has_star_import: bool = False
    has_mutated_items: bool = False  # whether the item types of collections may have changed
    library: Any = None  # a Library, if the model has an API
    allows_free_variables: bool = False  # whether an undefined name can be read, though not called

    def find_variable(self, name: str, region: Region) -> Value | None:
        """The value of `name` if the context or the code defines it."""
        if name in region.local_names:
            return region.local_names[name]
        if name in self.lambda_names or self.has_star_import:
            return UNKNOWN
        sees_class = not region.flags & INNER_SCOPE
        for namespace in reversed(self.namespaces):
            if name in namespace.global_names:
                return self.namespaces[0].variables.get(name)
            if sees_class or not namespace.is_class:
                if name in namespace.variables:
                    return namespace.variables[name]
            elif name == "__class__":
                return UNKNOWN
            if name == namespace.name and region.function_depth:
                return UNKNOWN
            sees_class = False
        return None

    def bind_name(self, name: str, value: Value, depth: int = -1) -> Environment:
        """Binds `name` in the namespace at `depth`."""
        depth %= len(self.namespaces)
        namespace = self.namespaces[depth]
        if namespace.variables.get(name) is not VOLATILE:
            namespace = namespace._replace(variables={**namespace.variables, name: value})
        errors = tuple(
            error
            for error in self.deferred_errors
            if error.name != name or error.max_depth < depth or (namespace.is_class and not error.is_in_loop)
        )
        return self.replace_namespace(namespace, depth)._replace(deferred_errors=errors)

    def replace_namespace(self, namespace: Namespace, depth: int = -1) -> Environment:
        namespaces = list(self.namespaces)
        namespaces[depth] = namespace
        return self._replace(namespaces=tuple(namespaces))

    def update_variables(self, update: Callable[[Value], Value]) -> Environment:
        """Replaces each variable's value by `update(value)`, as a mutation does. Aliases stay identical."""
        environment = self
        updates: list[tuple[Value, Value]] = []
        for depth, namespace in enumerate(self.namespaces):
            for name, value in namespace.variables.items():
                if value.columns is not None and (updated := update(value)) is not value:
                    updated = next((new for old, new in updates if old is value), updated)
                    updates.append((value, updated))
                    environment = environment.bind_name(name, updated, depth).withdraw_errors(name)
        return environment

    def withdraw_errors(self, name: str) -> Environment:
        """Withdraws the deferred errors about the defined variable `name`, which was mutated."""
        return self._replace(deferred_errors=tuple(error for error in self.deferred_errors if error.name != name))

    def add_attribute(self, attribute: str) -> Environment:
        """Records that the code assigns `attribute` on some object."""
        errors = tuple(error for error in self.deferred_errors if error.attribute != attribute)
        return self._replace(assigned_attributes=self.assigned_attributes | {attribute}, deferred_errors=errors)

    def enter_namespace(self, namespace: Namespace, name: str) -> Environment:
        """Enters the body of the class or the function `name`."""
        if self.library and not self.namespaces[-1].is_class:
            namespace = namespace._replace(name=name)
        return self._replace(namespaces=(*self.namespaces, namespace))

    def leave_namespace(self) -> Environment:
        max_depth = len(self.namespaces) - 2
        errors = tuple(error._replace(max_depth=min(error.max_depth, max_depth)) for error in self.deferred_errors)
        return self._replace(namespaces=self.namespaces[:-1], deferred_errors=errors)

    def can_defer(self, name: str, region: Region) -> bool:
        """Whether `name` can be bound or mutated by later code before the code in `region` runs."""
        # With an API, code is typically all in functions, where search would find each violation only at the end.
        if name in region.local_names or self.library:
            return False
        if region.flags & (REPEATED | LAZY):
            return True
        return bool(region.function_depth) and name not in self.namespaces[region.function_depth].variables

    def report_error(self, name: str, message: str, region: Region, attribute: str = "") -> Environment:
        """Defers a violation that depends on the variable `name` if possible, and else raises IllegalActionError."""
        if not name or not self.can_defer(name, region):
            raise IllegalActionError(message)
        depth = len(self.namespaces) - 1
        if region.flags & (REPEATED | LAZY):
            error = DeferredError(name, message, attribute, depth, is_in_loop=not region.flags & LAZY)
        else:
            error = DeferredError(name, message, attribute, region.function_depth - 1)
        return self if error in self.deferred_errors else self._replace(deferred_errors=(*self.deferred_errors, error))

    def leave_loop(self, region: Region) -> Environment:
        """Reports the errors that the outermost loop in `region` deferred and did not withdraw."""
        errors = [error for error in self.deferred_errors if error.is_in_loop]
        errors = [error for error in errors if error.max_depth >= region.function_depth]
        if not errors:
            return self
        environment = self._replace(deferred_errors=tuple(item for item in self.deferred_errors if item not in errors))
        for error in errors:
            environment = environment.report_error(error.name, error.message, region, error.attribute)
        return environment


def create_start_state(system: TransitionSystem, context: Context | None, library: Library | None = None) -> State:
    """The empty derivation of `system`, which must have the context hooks, with the names of `context` defined."""
    start: Any = system.start(generating=True)
    scope = start.frame.scope._replace(region=Region())
    variables = {
        name: (library and library.find_module(symbol.module)) or convert_symbol(symbol)
        for name, symbol in (context or Context()).symbols.items()
    }
    allows_free_variables = context is None and library is not None and library.api.allows_free_variables
    environment = Environment((Namespace(variables),), library=library, allows_free_variables=allows_free_variables)
    facts = start.facts._replace(environment=environment)
    return State(replace(start.frame, scope=scope, node_scope=scope), facts)
