"""Which columns a pandas call reads, and which columns its result has."""

from collections.abc import Iterable, Mapping
from typing import Any

from astgen.errors import IllegalActionError
from astgen.languages.python.values import FRAME, GROUPED_FRAME, Value, create_instance

type Arguments = Mapping[str, Any]  # nodes by parameter name

# By method, the parameters that take labels of the frame's columns.
_COLUMN_PARAMETERS = {
    **dict.fromkeys(("drop_duplicates", "dropna", "duplicated", "value_counts"), ("subset",)),
    **dict.fromkeys(("drop", "get_dummies", "nlargest", "nsmallest"), ("columns",)),
    **dict.fromkeys(("groupby", "sort_values"), ("by",)),
    **dict.fromkeys(("join", "resample", "rolling"), ("on",)),
    **dict.fromkeys(("pivot", "pivot_table"), ("index", "columns", "values")),
    **dict.fromkeys(("boxplot", "explode", "hist"), ("column",)),
    "astype": ("dtype",),
    "melt": ("id_vars", "value_vars"),
    "merge": ("on", "left_on"),
    "pop": ("item",),
    "set_index": ("keys",),
}
# The parameter of each function of the `pandas` module that stands for the method's `self`.
FRAME_PARAMETERS = {"get_dummies": "data", "melt": "frame", "merge": "left", "pivot": "data", "pivot_table": "data"}
# Methods whose result has no other columns than their frame. The first group also keeps the dtypes.
_ROW_METHODS = frozenset(
    "copy drop drop_duplicates dropna head nlargest nsmallest query sample select_dtypes sort_index sort_values"  # noqa: SIM905
    " tail".split()
)
_ELEMENT_METHODS = frozenset(
    "abs astype bfill clip cumsum diff explode ffill fillna filter interpolate isna isnull map mask notna notnull rank"  # noqa: SIM905
    " replace round shift where".split()
)
_GROUP_REDUCTIONS = frozenset(("count", "first", "last", "max", "mean", "median", "min", "std", "sum", "var"))


def list_labels(node: Any) -> list[str]:
    """The string literals of `node`, if it is one or a list of labels."""
    items = node.children[0] if node.constructor == "List" else [node]
    return [item.children[0] for item in items if item.constructor in ("Str", "UnicodeStr")]


def list_all_labels(node: Any) -> list[str] | None:
    """The same, or None if `node` has anything but string literals."""
    labels = list_labels(node)
    return labels if len(labels) == (len(node.children[0]) if node.constructor == "List" else 1) else None


def check_labels(frame: Value, labels: Iterable[str], allows_index: bool = False) -> None:
    if frame.columns is None:
        return
    for label in labels:
        if label not in frame.columns and not (allows_index and label in frame.index_names):
            raise IllegalActionError(f"the data frame has no column {label!r}")


def add_columns(frame: Value, labels: Iterable[str] | None) -> Value:
    """`frame` after an assignment to `labels`, which is None if they are not known."""
    if frame.columns is None or labels is None:
        return frame._replace(columns=None)
    return frame._replace(columns={**frame.columns, **dict.fromkeys(labels, "")})


def select_columns(frame: Value, node: Any) -> Value:
    """`frame` with the columns of the list `node`."""
    labels = list_all_labels(node)
    if frame.columns is None or labels is None:
        return frame._replace()
    return frame._replace(columns={label: frame.columns[label] for label in labels})


def _list_keys(node: Any) -> list[str]:
    entries = node.children[0] if node.constructor == "Dict" else ()
    return [label for entry in entries if entry.constructor == "Pair" for label in list_labels(entry.children[0])]


def _get_literal(arguments: Arguments, parameter: str, default: str) -> str | None:
    """The text of an argument that is a number, a string or a constant, and None for any other expression."""
    node = arguments.get(parameter)
    if node is None:
        return default
    if node.constructor in ("Int", "Str"):
        return str(node.children[0])
    return node.constructor if node.constructor in ("True", "False", "None") else None


def check_column_arguments(frame: Value, method: str, arguments: Arguments) -> None:
    """Raises IllegalActionError if the call of `method` reads a column that `frame` lacks."""
    if _get_literal(arguments, "errors", "raise") != "raise":
        return
    axis = _get_literal(arguments, "axis", "0")
    if axis not in ("0", "index"):
        if method == "drop" and axis in ("1", "columns") and "labels" in arguments:
            check_labels(frame, list_labels(arguments["labels"]))
        return
    if method in ("agg", "aggregate"):
        for parameter, node in arguments.items():
            if parameter == "func":
                check_labels(frame, _list_keys(node))
            elif node.constructor == "Tuple" and node.children[0] and "func" not in arguments:
                check_labels(frame, list_labels(node.children[0][0]))  # named aggregation: (column, function)
    elif frame.type == FRAME:
        for parameter in _COLUMN_PARAMETERS.get(method, ()):
            if node := arguments.get(parameter):
                check_labels(frame, _list_keys(node) if method == "astype" else list_labels(node), allows_index=True)


def check_right_frame(right: Value, arguments: Arguments) -> None:
    for parameter in ("on", "right_on"):
        if parameter in arguments:
            check_labels(right, list_labels(arguments[parameter]), allows_index=True)


def merge_frames(left: Value, right: Value, arguments: Arguments) -> Value:
    has_only_known_labels = all(
        list_all_labels(node) is not None if parameter.endswith("on") else parameter in ("left", "right", "how")
        for parameter, node in arguments.items()
    )
    if left.columns is None or right.columns is None or not has_only_known_labels:
        return create_instance(FRAME)
    suffixed = [label + suffix for label in left.columns.keys() & right.columns.keys() for suffix in ("_x", "_y")]
    labels = [*left.columns, *right.columns, *suffixed]
    return Value("instance", FRAME, columns=dict.fromkeys(labels, ""), index_names=left.index_names + right.index_names)


def infer_frame_result(frame: Value, method: str, arguments: Arguments) -> Value | None:
    """The frame that `method` returns, or None if this module has no rule for it."""
    if frame.type == GROUPED_FRAME:
        labels = [*(frame.columns or ()), *frame.index_names]  # the keys are columns with `as_index=False`
        return add_columns(frame._replace(type=FRAME), labels) if method in _GROUP_REDUCTIONS else None
    if method in _ROW_METHODS:
        return frame._replace()  # a new object, since assignments find the aliases of a frame by identity
    if method in _ELEMENT_METHODS:
        return add_columns(frame, frame.columns)
    match method:
        case "assign":
            return add_columns(frame, arguments)
        case "groupby" | "set_index":
            keys = arguments.get("by") or arguments.get("keys")
            levels = keys and list_all_labels(keys)
            result = frame._replace(type=GROUPED_FRAME if method == "groupby" else FRAME)
            return result._replace(index_names=(*frame.index_names, *levels)) if levels else add_columns(result, None)
        case "rename":
            mapping = arguments.get("columns")
            if mapping is None or mapping.constructor != "Dict":
                return create_instance(FRAME)
            new_labels = [list_all_labels(entry.children[-1]) for entry in mapping.children[0]]
            return add_columns(frame, [*labels for labels in new_labels if labels] if all(new_labels) else None)
        case "reset_index":
            return frame._replace() if _get_literal(arguments, "drop", "False") == "True" else create_instance(FRAME)
    return None
