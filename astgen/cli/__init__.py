"""The `astgen` command: a thin layer over the Python API."""

import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

import typer
from typer.core import TyperGroup

from astgen.cli import ccg, datasets, grammars
from astgen.cli.ask import ask
from astgen.cli.evaluate import evaluate
from astgen.cli.flags import show_flags
from astgen.cli.generate import generate
from astgen.cli.serve import serve
from astgen.cli.train import train
from astgen.errors import AstgenError

app = typer.Typer(
    help="English to code that is always well-formed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (generate, train, evaluate, ask, grammars.actions, grammars.sample, serve):
    app.command()(command)
app.command("grammar")(grammars.print_grammar)
app.add_typer(datasets.app, name="data")
app.add_typer(ccg.app, name="ccg")


def _find_parameters(arguments: list[str]) -> Sequence[object]:
    """The parameters of the command or subcommand that `arguments` run."""
    command = typer.main.get_command(app)
    for argument in arguments:
        if not isinstance(command, TyperGroup):
            break
        command = command.commands.get(argument, command)
    return command.params


def main() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package's metadata
    gc.set_threshold(1_000_000)  # imports allocate many objects and no garbage
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # source files are UTF-8 in any locale
    try:
        app(prog_name="astgen")
    except AstgenError as error:
        sys.exit(f"error: {show_flags(str(error), _find_parameters(sys.argv[1:]))}")
    except OSError as error:
        sys.exit(f"error: {error}")
    finally:
        gc.freeze()  # skips the collection at exit, which takes 0.3 s once torch is imported
