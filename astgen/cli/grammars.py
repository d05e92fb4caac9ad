"""The commands that need a language and no model."""

import json
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Annotated

from typer import Argument, Option

import astgen
from astgen.cli.options import AsJson, GrammarFile, LanguageName

ImportPaths = Annotated[
    list[Path] | None,
    Option("--import-path", metavar="DIR", help="A directory that %import in a Lark grammar searches. Repeatable."),
]
_MAX_ACTION_WIDTH = 60  # longer actions are not padded


def actions(
    code: Annotated[str, Argument(help="Python, unless a language or a grammar is given.")],
    language: LanguageName = None,
    grammar: GrammarFile = None,
    import_paths: ImportPaths = None,
) -> None:
    """Print the derivation of some code: each action, indented by depth, and the field that it fills."""
    target = astgen.language(language, grammar=grammar, import_paths=import_paths)
    states = target.system.run(target.actions(target.parse(code))).list_history()
    rows = [(f"{'  ' * before.frame.depth}{after.action}", before.frame.slot) for before, after in pairwise(states)]
    width = min(max(len(action) for action, _ in rows), _MAX_ACTION_WIDTH)
    print("\n".join(f"{action:<{width}}  {slot.field}" for action, slot in rows))


def print_grammar(language: LanguageName = None, grammar: GrammarFile = None, import_paths: ImportPaths = None) -> None:
    """Print the ASDL of a language, or the ASDL that is derived from a Lark grammar."""
    print(astgen.language(language, grammar=grammar, import_paths=import_paths).grammar.text.rstrip("\n"))


def sample(
    language: LanguageName = None,
    grammar: GrammarFile = None,
    import_paths: ImportPaths = None,
    sample_count: Annotated[int, Option("-n", min=0, metavar="N", help="The number of programs.")] = 1,
    seed: int | None = None,
    max_steps: Annotated[int | None, Option(min=1, help="The maximum number of actions in each program.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print random well-formed programs."""
    target, rng = astgen.language(language, grammar=grammar, import_paths=import_paths), Random(seed)
    for index in range(sample_count):
        code = target.render(target.sample(rng, max_steps))
        if index and not as_json:
            print()
        print(json.dumps({"code": code}) if as_json else code)
