"""The options `--context` and `--table`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from astgen.errors import AstgenError
lazy from astgen.context.reader import is_variable_name, read_context
lazy from astgen.context.records import Context
lazy from astgen.data.contexts import read_context_file
lazy from astgen.data.table_schema import describe_table_file

ContextFile = Annotated[
    Path | None, Option("--context", metavar="FILE", help="A JSON object of the variables that are in scope.")
]
Tables = Annotated[
    list[str] | None,
    Option("--table", metavar="NAME=FILE", help="A data frame with the columns of a table file. Repeatable."),
]


def read_context_options(context_file: Path | None, tables: Sequence[str] | None) -> Context | None:
    if context_file is None and not tables:
        return None
    symbols = dict(read_context_file(context_file).symbols) if context_file else {}
    for table in tables or []:
        name, _, path = table.partition("=")
        if not (path and is_variable_name(name)):
            raise AstgenError(f"--table {table!r} must be NAME=FILE, where NAME is a Python identifier")
        if name in symbols:
            raise AstgenError(f"--table {table!r}: the name {name!r} is given twice")
        symbols[name] = describe_table_file(Path(path).expanduser())  # a shell does not expand `~` after `=`
    return read_context(symbols)
