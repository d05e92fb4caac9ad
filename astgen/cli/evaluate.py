"""`astgen evaluate`."""

import json
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import astgen
from astgen.cli.options import (
    AsJson,
    Beam,
    CodeColumn,
    DataFile,
    Dataset,
    Device,
    MinConfidence,
    Precision,
    SkipBadRows,
    TextColumn,
)


def evaluate(
    model: Annotated[str, Argument(help="A bundled model or a model directory.")],
    dataset: Dataset = None,
    split: Annotated[str, Option(metavar="NAME", help="The split of the dataset.")] = "test",
    data: DataFile = None,
    text_column: TextColumn = "text",
    code_column: CodeColumn = "code",
    skip_bad_rows: SkipBadRows = False,
    beam: Beam = 5,
    min_confidence: MinConfidence = None,
    misses: Annotated[int, Option(min=0, metavar="N", help="How many misses to show.")] = 10,
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Write the predictions as JSON Lines.")] = None,
    as_json: AsJson = False,
    device: Device = "cpu",
    precision: Precision = "float32",
) -> None:
    """Score a model on a benchmark or on a file of pairs."""
    loaded_model = astgen.load(model, device, precision)
    report = astgen.evaluate(
        loaded_model,
        dataset,
        split,
        data=data,
        text_column=text_column,
        code_column=code_column,
        skip_bad_rows=skip_bad_rows,
        beam=beam,
        predictions=predictions,
        min_confidence=min_confidence,
    )
    print(json.dumps(report.scores()) if as_json else report)
    if misses and report.misses and not as_json:
        print(f"\n{report.explain(misses, shutil.get_terminal_size((120, 0)).columns)}")
