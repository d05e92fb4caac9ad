"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Beam = Annotated[int, Option(min=1, metavar="N", help="The beam width.")]
DataFile = Annotated[
    Path | None, Option(metavar="FILE", help="Pairs of 'text' and 'code': a table, a spreadsheet or JSON.")
]
Dataset = Annotated[str | None, Argument(help="A benchmark; see 'astgen data list'.")]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, cuda or cuda:N.")]
Precision = Annotated[str, Option(metavar="NAME", help="float32, bfloat16, or auto for bfloat16 where it is native.")]
TextColumn = Annotated[str, Option(metavar="NAME", help="The column or key of the requests.")]
CodeColumn = Annotated[str, Option(metavar="NAME", help="The column or key of the code.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="List the bad rows and continue without them.")]
LanguageName = Annotated[str | None, Option("--language", metavar="NAME", help="A built-in language.")]
GrammarFile = Annotated[Path | None, Option("--grammar", metavar="FILE", help="A grammar file: .asdl, .lark or .json.")]
Tools = Annotated[Path | None, Option(metavar="FILE", help="Tool definitions as JSON: OpenAI's, Anthropic's or MCP's.")]
MinConfidence = Annotated[
    float | None,
    Option(metavar="P", help="Decline an answer whose confidence is lower; 0 never declines.  [default: the model's]"),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
