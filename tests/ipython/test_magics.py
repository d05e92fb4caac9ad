import ast
import sys
from itertools import pairwise
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from astgen.context.limits import MAX_COLUMNS, MAX_NAMES
from astgen.ipython.namespace import read_namespace


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
    shell.run_cell("%load_ext astgen").raise_error()
    shell.set_next_input(None)
    yield shell
    InteractiveShell.clear_instance()


def test_code_goes_into_the_next_cell_and_is_not_run(shell):
    shell.run_cell("area = 4")
    shell.run_cell("%astgen square root of area").raise_error()
    assert shell.rl_next_input == "import math\nmath.sqrt(area)"
    assert "math" not in shell.user_ns


def test_notebook_shows_the_cells_that_the_magic_writes(shell):
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks" / "6-exploring-a-table.ipynb", 4)
    written, expected = [], []
    for cell, next_cell in pairwise(notebook.cells):
        if cell.cell_type == "code":
            shell.run_cell(cell.source).raise_error()
            if cell.source.startswith("%astgen") and next_cell.cell_type == "code":
                written.append(shell.rl_next_input)
                expected.append(ast.unparse(ast.parse(next_cell.source)))  # the formatter changes quotes
    assert written == expected != []


def test_namespace_is_the_context(shell):
    shell.run_cell("import math; Area = 4")
    shell.run_cell("%astgen square root of area").raise_error()
    assert shell.rl_next_input == "math.sqrt(Area)"


def test_question_is_not_a_request_for_help(shell):
    shell.run_cell("names = []")
    shell.run_cell("%astgen what is the length of names?").raise_error()
    assert shell.rl_next_input == "len(names)"


def test_braces_in_the_request_are_not_evaluated(shell):
    shell.run_cell("names = ['a']")
    shell.run_cell('%astgen print "{names.pop()}"')
    assert shell.user_ns["names"] == ["a"]


def test_decline_prints_its_reason_and_guesses(shell, capsys):
    shell.run_cell("names = []\n%config AstgenMagics.min_confidence = 1.0")
    shell.run_cell("%astgen length of names").raise_error()
    output = capsys.readouterr().out
    assert output.startswith("declined: ")
    assert "len(names)" in output.partition("best guesses:")[2]
    assert shell.rl_next_input is None


@pytest.mark.parametrize(
    ("cell", "message"),
    [("%astgen", "needs a request"), ("%config AstgenMagics.model = 'missing'\n%astgen sort names", "missing")],
)
def test_usage_errors(shell, capsys, cell, message):
    assert not shell.run_cell(cell).success
    assert message in capsys.readouterr().err


def test_names_of_ipython_are_left_out(shell):
    shell.run_cell("settings = {'$type': 1}; In = 3; settings", store_history=True)
    context, notes = read_namespace(shell.user_ns, shell.user_ns_hidden, "")
    assert {name: symbol.type for name, symbol in context.symbols.items()} == {"settings": "dict", "In": "int"}
    assert not notes


def test_huge_namespace_keeps_the_mentioned_names(shell, capsys):
    shell.user_ns["names"] = []
    shell.user_ns.update({f"x{index}": index for index in range(5 * MAX_NAMES)})
    shell.user_ns["wide"] = pd.DataFrame([range(MAX_COLUMNS + 1)])
    shell.run_cell("%astgen length of names").raise_error()
    assert shell.rl_next_input == "len(names)"
    notes = capsys.readouterr().err
    assert "of 10,002 names" in notes
    assert "the columns of wide were not read" in notes
