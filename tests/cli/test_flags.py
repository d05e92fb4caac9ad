import pytest
import typer

from astgen.cli import app
from astgen.cli.flags import show_flags

TRAIN_PARAMETERS = typer.main.get_command(app).commands["train"].params


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pass `overwrite=True`", "pass --overwrite"),
        ("with `overwrite=False`, `base=None`", "with no --overwrite, no --base"),
        ("the model's `text_column=` isn't set", "the model's --text-column isn't set"),
        ("`minutes=-1.5` and `out='my model'`", "--minutes -1.5 and --out 'my model'"),
        ("`ontology=['a', 'b']` or `ontology=[...]`", "--ontology a --ontology b or --ontology"),
        ("`settings={'width': 64, 'lower_case': True}`", "--set width=64 --set lower_case=true"),
        ("`lexicon=FILE`, `dataset='geo'`", "--lexicon FILE, DATASET geo"),
        ("got 'it's `seed=1`' for `seed=`", "got 'it's `seed=1`' for --seed"),
    ],
)
def test_parameters_become_flags(message, expected):
    assert show_flags(message, TRAIN_PARAMETERS) == expected


@pytest.mark.parametrize(
    "message", ["`beam=3` is no option of train", "seed=3", "`seed`", "got 'set `seed=3`'", 'got "it\'s `seed=3`"']
)
def test_other_text_is_unchanged(message):
    assert show_flags(message, TRAIN_PARAMETERS) == message
