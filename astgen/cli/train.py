"""`astgen train`."""

import json
import sys
import time
from collections.abc import Iterable
from os import environ
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import astgen
from astgen.cli.grammars import ImportPaths
from astgen.cli.options import (
    CodeColumn,
    DataFile,
    Dataset,
    Device,
    GrammarFile,
    LanguageName,
    SkipBadRows,
    TextColumn,
    Tools,
)
from astgen.errors import AstgenError


def train(
    out: Annotated[Path, Option(metavar="DIR", help="The output directory.")],
    dataset: Dataset = None,
    data: DataFile = None,
    dev: Annotated[Path | None, Option(metavar="FILE", help="The validation pairs.")] = None,
    out_of_scope: Annotated[
        Path | None, Option(metavar="FILE", help="Requests to decline: one per line, a table or JSON.")
    ] = None,
    text_column: TextColumn = "text",
    code_column: CodeColumn = "code",
    skip_bad_rows: SkipBadRows = False,
    language: LanguageName = None,
    grammar: GrammarFile = None,
    import_paths: ImportPaths = None,
    tools: Tools = None,
    api: Annotated[
        str | None, Option(metavar="MODULE|DIR", help="A Python library whose names and signatures the code must use.")
    ] = None,
    api_exclude: Annotated[
        list[str] | None, Option(metavar="MODULE", help="A module of --api to leave out; it may be a glob pattern.")
    ] = None,
    unordered: Annotated[
        list[str] | None, Option(metavar="NAME", help="A list whose order has no meaning: a field, a rule or a type.")
    ] = None,
    ontology: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Typed symbols or subtypes, for lambda-typed.")
    ] = None,
    lexicon: Annotated[
        Path | None,
        Option(metavar="FILE|DIR", help="Phrases as 'text', with the values that they stand for as 'code'."),
    ] = None,
    base: Annotated[str | None, Option(metavar="NAME|DIR", help="A model to fine-tune.  [default: tools]")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="The wall-clock budget.  [default: 2 or 5; more for large data]")
    ] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train this many steps instead, reproducibly.")] = None,
    seed: int = 0,
    decoder: Annotated[
        str | None, Option(metavar="NAME", help="guided, transformer, asn, lstm, seq2seq or ccg.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="transformer, lstm, or a Hugging Face name or directory.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Resume the unfinished run in DIR.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in DIR.")] = False,
    device: Device = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Override a training setting.")
    ] = None,
) -> None:
    """Train a model on a benchmark or on a file of pairs."""
    started = time.monotonic()  # importing torch counts against the budget
    astgen.train(
        dataset,
        out=out,
        data=data,
        dev=dev,
        out_of_scope=out_of_scope,
        text_column=text_column,
        code_column=code_column,
        skip_bad_rows=skip_bad_rows,
        language=language,
        grammar=grammar,
        import_paths=import_paths,
        tools=tools,
        api=api,
        api_exclude=api_exclude or (),
        unordered=unordered or False,
        ontology=ontology or (),
        lexicon=lexicon,
        base=base,
        minutes=minutes,
        steps=steps,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        device=device,
        started=started,
        decoder=decoder,
        encoder=encoder,
        settings=_parse_settings(settings or ()),
    )
    if environ.get("RANK", "0") == "0":
        print(f"saved the model in {out}", file=sys.stderr)


def _parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Each value is JSON, or else a string."""
    settings = {}
    for assignment in assignments:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise AstgenError(f"--set takes NAME=VALUE, got {assignment!r}")
        name = name.strip().replace("-", "_")
        try:
            settings[name] = json.loads(value)
        except ValueError:
            settings[name] = value
    return settings
