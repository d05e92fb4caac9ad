"""The types that common functions and methods always return."""

from astgen.languages.python.values import ARRAY, FRAME, SERIES, UNKNOWN, Value, create_instance

_STRING_METHODS = (
    "capitalize casefold center lower lstrip ljust replace rjust rstrip strip swapcase title translate upper zfill"
    " removeprefix removesuffix"
)
_STRING_TESTS = "endswith isalnum isalpha isdecimal isdigit islower isnumeric isspace istitle isupper startswith"
_ARRAY_FUNCTIONS = "arange array asarray empty eye full identity ones zeros"

# By the index key of the owner, then by result type. `list[str]` is a list of strings.
_RESULT_TYPES = {
    "builtins": {
        "bool": "all any callable hasattr isinstance issubclass",
        "file": "open",
        "int": "hash id len ord",
        "list": "sorted",
        "str": "ascii bin chr format hex input oct repr",
    },
    "str": {
        "bool": _STRING_TESTS,
        "bytes": "encode",
        "int": "count find index rfind rindex",
        "list[str]": "rsplit split splitlines",
        "str": f"{_STRING_METHODS} expandtabs format format_map join",
        "tuple[str]": "partition rpartition",
    },
    "bytes": {"str": "decode hex"},
    "list": {"NoneType": "append clear extend insert remove reverse sort", "int": "count index", "list": "copy"},
    "tuple": {"int": "count index"},
    "dict": {
        "NoneType": "clear update",
        "dict": "copy fromkeys",
        "dict_items": "items",
        "dict_keys": "keys",
        "dict_values": "values",
    },
    "set": {"NoneType": "add clear discard remove update", "set": "copy difference intersection union"},
    "collections.Counter": {"list": "most_common"},
    "datetime.date": {"datetime.date": "fromisoformat replace today", "str": "isoformat strftime"},
    "datetime.datetime": {
        "datetime.date": "date",
        "datetime.datetime": "combine fromisoformat fromtimestamp now replace strptime today",
        "str": "isoformat strftime",
    },
    "pathlib.Path": {"bytes": "read_bytes", "pathlib.Path": "absolute cwd home resolve", "str": "read_text"},
    "json": {"str": "dumps"},
    "os": {"list": "listdir", "str": "getcwd"},
    "re": {"list": "findall split", "re.Pattern": "compile"},
    "numpy": {ARRAY: _ARRAY_FUNCTIONS},
    ARRAY: {ARRAY: "astype copy flatten ravel reshape transpose"},
    "pandas": {FRAME: "crosstab get_dummies melt merge pivot pivot_table"},
    FRAME: {
        ARRAY: "to_numpy",
        FRAME: "corr describe join melt merge pivot pivot_table transpose",
    },
    SERIES: {
        "list": "to_list tolist",
        SERIES: """abs astype between clip copy cummax cummin cumprod cumsum diff drop_duplicates dropna duplicated
            ffill bfill fillna head isin isna isnull map mask mode nlargest notna notnull nsmallest pct_change rank
            replace round sample shift sort_index sort_values tail value_counts where""",
    },
    f"{SERIES}.str": {SERIES: f"{_STRING_METHODS} {_STRING_TESTS} contains count len match slice"},
}
_RESULTS = {
    (owner, name): create_instance(*result.removesuffix("]").split("["))
    for owner, names_by_result in _RESULT_TYPES.items()
    for result, names in names_by_result.items()
    for name in names.split()
}


def get_result(function: Value) -> Value:
    """The value that a call of `function` returns."""
    if function.members:
        return function.members.create_instance()
    if function.kind == "class":
        return create_instance(function.type)
    return _RESULTS.get((function.owner.type, function.name), UNKNOWN) if function.owner else UNKNOWN
