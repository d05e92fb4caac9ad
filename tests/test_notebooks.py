import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
DATASETS = {"2-training-on-django": "django", "4-logical-forms": "geo880_ccg"}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def list_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def assert_clean(notebook):
    for cell in list_code_cells(notebook):
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr", output.text
            assert not re.search(r"<script|\\u001b|(?<![\w<)])/(home|tmp|usr|work|root|Users)/", json.dumps(output))


@each_notebook
def test_a_notebook_runs(path, request, tmp_path, monkeypatch):
    if path.stem in DATASETS:
        request.getfixturevalue("benchmark_data")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(path, 4)
    for cell in list_code_cells(notebook):
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source = "STEPS = 1"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert_clean(notebook)

    for cell in list_code_cells(notebook):
        if "astgen.train(" in cell.source and "quiet" not in cell.source:
            [progress] = [output.data for output in cell.outputs if output.output_type == "display_data"]
            assert re.fullmatch(r"<Model of .*\n.*step 1, .*dev exact .*", progress["text/plain"])


@each_notebook
def test_a_notebook_can_be_read_without_running(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in list_code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert_clean(notebook)
    assert path.stat().st_size < 100_000
    for target in re.findall(r"\]\(([\w/.-]+)[#)]", "".join(cell.source for cell in notebook.cells)):
        assert (path.parent / target).exists()


@pytest.mark.parametrize(("name", "dataset"), DATASETS.items())
def test_kept_outputs_hold_no_request_of_a_dataset(name, dataset, benchmark_data):
    def normalize_text(text):
        return " ".join(re.findall(r"\w+", re.sub(r"<[^>]*>", "", text).lower()))

    saved, spec = normalize_text(NOTEBOOKS[0].with_stem(name).read_text("utf-8")), benchmark_data(dataset)
    requests = {
        normalize_text(example.text) for split in spec.splits.keys() - {"test"} for example in spec.examples(split)
    }
    assert not [text for text in requests if len(text) > 25 and text in saved]
