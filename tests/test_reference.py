"""docs/reference.md, and the docstrings from which it is generated."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import astgen

generator = SimpleNamespace(**runpy.run_path(str(Path(__file__).parent.parent / "docs/generate_reference.py")))
ENTRIES = [*generator.list_entries(modules) for modules in generator.SECTIONS.values()]


def test_page_is_current():
    assert generator.PAGE.read_text("utf-8") == generator.render_page(), "run `python docs/generate_reference.py`"


def test_page_has_every_exported_name():
    assert {f"astgen.{name}" for name in astgen.__all__} <= {entry.name for entry in ENTRIES}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_docstring_documents_every_parameter(entry):
    docstring = generator.parse_docstring(entry)
    assert docstring.description
    if entry.signature:
        parameters = entry.signature.parameters.keys()
        listed_names = {item.arg_name for item in docstring.params}
        mentioned_names = {name for name in parameters if f"`{name}`" in docstring.description}
        assert parameters - listed_names - mentioned_names == set()
        assert {item.arg_name for item in docstring.params if item.args[0] == "param"} <= parameters
