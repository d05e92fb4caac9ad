"""`astgen ccg`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from astgen.errors import RequestError
lazy from astgen.ccg import Combinators, Lexicon, Parser
lazy from astgen.ccg.parser import parse as find_derivations
lazy from astgen.ccg.parser import validate_words
lazy from astgen.semantics import show

app = Typer(help="Parse with a lexicon of your own.", no_args_is_help=True, rich_markup_mode=None)


@app.command("parse")
def parse_sentence(
    sentence: Annotated[str, Argument(help="At most 50 words.")],
    lexicon: Annotated[
        list[Path], Option(metavar="FILE", help="Lines of 'words :- category : meaning'; repeat it for more files.")
    ],
    top: Annotated[int, Option(min=1, metavar="N", help="Readings to print.")] = 1,
    derivation: Annotated[bool, Option("--derivation", help="Print each reading's derivation before it.")] = False,
    pretty: Annotated[bool, Option("--pretty", help="Print forms in mathematical notation.")] = False,
    without: Annotated[list[str] | None, Option(metavar="RULE", help="Disable a rule; 'relaxed' for all.")] = None,
    skip: Annotated[bool, Option("--skip", help="If there is no parse, try again and let words be skipped.")] = False,
) -> None:
    """Print the best logical form. The relaxed rules are used if the strict ones find nothing."""
    words, entries = validate_words(sentence), Lexicon.read(*lexicon)
    readings = find_derivations(entries, sentence, without or (), skip)
    if not readings:
        raise RequestError(Parser(entries, Combinators()).describe_failure(words))
    for reading in readings[:top]:
        if derivation:
            print(f"{reading}\n")
        print(show(reading.term) if pretty else reading.code)
        if reading.skipped:
            print(f"note: skipped {', '.join(reading.skipped)}", file=sys.stderr)
