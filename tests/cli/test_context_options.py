import json

import pytest


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "context.json").write_text('{"Scores": [1, 2]}')
    (tmp_path / "array.json").write_text("[1]")
    (tmp_path / "sales.csv").write_text("Price,city\n1.5,Oslo\n")
    return tmp_path


def test_context_and_tables_apply_to_every_request(run, files):
    rows = [
        {"text": "length of scores"},
        {"text": "length of sales"},
        {"text": "length of row", "context": {"ROW": []}},
    ]
    (files / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = ["--context", "context.json", "--table", "Sales=sales.csv", "--table", "other=sales.csv"]
    status, output, _ = run("generate", "--input", "rows.jsonl", *options)
    assert (status, output.splitlines()) == (0, ["len(Scores)", "len(Sales)", "len(ROW)"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--context", "missing.json"], "cannot read missing.json"),
        (["--context", "sales.csv"], "sales.csv: the context is not valid JSON"),
        (["--context", "array.json"], "must be a JSON object"),
        (["--table", "sales.csv"], "must be NAME=FILE"),
        (["--table", "my sales=sales.csv"], "must be NAME=FILE"),
        (["--context", "context.json", "--table", "Scores=sales.csv"], "given twice"),
    ],
)
@pytest.mark.usefixtures("files")
def test_invalid_options_are_rejected(run, options, message):
    error, output, _ = run("generate", "length of scores", *options)
    assert not output
    assert message in error
