"""Runs or loads every example in the README and in docs/, and checks the links and the reference tables."""

import json
import re
import shlex
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from safetensors import safe_open
from typer.core import TyperGroup

import astgen
from astgen.ccg import Fragment, Lexicon
from astgen.ccg.settings import CcgSettings
from astgen.cli import app
from astgen.encoding.components import Component
from astgen.encoding.tokens import Tokenizer
from astgen.nn.config import NetworkConfig
from astgen.nn.subwords import SubwordConfig
from astgen.serialization.description import CcgDescription, NeuralDescription
from astgen.serialization.directory import BUNDLED, list_bundled_names
from astgen.training.neural.config import TrainingConfig

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"(?ms)^```(?P<kind>\w*) ?(?P<title>\S*)\n(?P<text>.*?)^```$")
TIMER_TOOL = {
    "name": "set_timer",
    "description": "Start a countdown timer.",
    "parameters": {"type": "object", "properties": {"minutes": {"type": "integer"}}, "required": ["minutes"]},
}
# The files that the documented commands read.
INPUT_FILES = {
    "requests.txt": "show me flights from denver to boston\n",
    "sales.csv": "Price,city_name\n12.5,Oslo\n",
    "tools.json": json.dumps([TIMER_TOOL]),
}


class Block(NamedTuple):
    page: str
    kind: str
    title: str  # marks the blocks of the tutorial, which test_tutorial.py runs
    text: str


class ShellCommand(NamedTuple):
    launcher: str  # `./run`, `torchrun` or empty
    arguments: list[str]


BLOCKS = [
    Block(page.stem, **match.groupdict()) for page in PAGES for match in CODE_BLOCK.finditer(page.read_text("utf-8"))
]


def list_examples(*kinds):
    return [pytest.param(block, id=block.page) for block in BLOCKS if block.kind in kinds and not block.title]


def list_shell_commands(program):
    """The arguments after `program` in each line of an `sh` block, even behind a launcher such as torchrun."""
    pattern = re.compile(rf"(?m)^(?:(\./run|torchrun) (?:.* )??)?{program} (.*)")
    return [
        pytest.param(ShellCommand(launcher, shlex.split(arguments, comments=True)), id=block.page)
        for block in BLOCKS
        if block.kind == "sh" and not block.title
        for launcher, arguments in pattern.findall(block.text.replace("\\\n", " "))
    ]


def find_command(arguments):
    """The command or subcommand of `astgen` that `arguments` name, and the remaining arguments."""
    command = typer.main.get_command(app)
    while isinstance(command, TyperGroup) and arguments and arguments[0] in command.commands:
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


def list_field_names(*record_types):
    return {field.name for record_type in record_types for field in fields(record_type)}


def list_documented_names(page_name):
    """The identifiers in the inline code of a page."""
    prose = CODE_BLOCK.sub("", (ROOT / "docs" / page_name).read_text("utf-8"))
    return {*re.findall(r"\w+", code) for code in re.findall(r"`([^`]+)`", prose)}


def load_grammar(block, directory):
    path = directory / f"grammar.{block.kind}"
    path.write_text(block.text, encoding="utf-8")
    language = astgen.language(grammar=path)
    return language.parse(language.render(language.sample(0)))


LOADERS = {
    "asdl": load_grammar,
    "lark": load_grammar,
    "json": lambda block, _: json.loads(block.text),
    "cfg": lambda block, _: Fragment(block.text).meaning("Bob sings"),
    "lex": lambda block, _: Lexicon.of(block.text),
}


def test_every_block_has_a_known_kind():
    # `text` is for diagrams and listings, and test_reference.py checks each `signature`.
    kinds = {"python", "console", "sh", "text", "signature", *LOADERS}
    assert [block for block in BLOCKS if block.kind not in kinds] == []
    assert {block.page for block in BLOCKS if block.title} == {"tutorial"}


@pytest.mark.parametrize("block", list_examples("python"))
def test_python_example_passes(block):
    exec(block.text, {})


@pytest.mark.parametrize("block", list_examples(*LOADERS))
def test_data_example_loads(block, tmp_path):
    assert LOADERS[block.kind](block, tmp_path)


@pytest.mark.parametrize("block", list_examples("console"))
def test_command_prints_documented_output(block, command, request):
    for line, expected in re.findall(r"(?ms)^\$ astgen (.*?)\n(.*?)(?=^\$ |\Z)", block.text):
        if line.startswith("ask"):
            request.getfixturevalue("benchmark_data")
        assert command(*shlex.split(line)).stdout == expected


@pytest.mark.parametrize("line", list_shell_commands("astgen"))
def test_command_line_parses_and_runs(line, run, request, tmp_path, monkeypatch):
    """A command that trains, serves or needs a trained model is only parsed."""
    for name, content in INPUT_FILES.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    command, command_arguments = find_command(line.arguments)
    assert not isinstance(command, TyperGroup)
    options = command.make_context(command.name, [*command_arguments]).params
    if dataset_name := options.get("dataset"):
        astgen.dataset(dataset_name)
    setting_names = {assignment.partition("=")[0] for assignment in options.get("settings") or ()}
    assert setting_names <= list_field_names(TrainingConfig, NetworkConfig, CcgSettings)

    needs_training = (options.get("model") or "python") not in list_bundled_names()
    if command.name not in ("train", "serve") and not needs_training and line.launcher != "torchrun":
        if dataset_name or command.name == "ask":
            request.getfixturevalue("benchmark_data")
        status, output, errors = run(*line.arguments)
        assert not status, errors
        assert output.strip()


@pytest.mark.parametrize("line", list_shell_commands("python"))
def test_script_has_documented_options(line):
    script_path, *script_arguments = line.arguments
    source = (ROOT / script_path).read_text("utf-8")
    assert [word for word in script_arguments if word.startswith("--") and f'"{word}"' not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_inline_commands_have_documented_options(page):
    for line in re.findall(r"`astgen ([a-z][^`]*)`", CODE_BLOCK.sub("", page.read_text("utf-8"))):
        command, arguments = find_command(line.split())
        assert len(arguments) < len(line.split()), line
        options = {"--help", *(*parameter.opts for parameter in command.params)}
        assert set(re.findall(r"--[\w-]+", line)) <= options, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    broken_links = []
    for target, anchor in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        text = CODE_BLOCK.sub("", (page.parent / target if target else page).read_text("utf-8"))
        headings = re.findall(r"(?m)^#+ (.*)", text)
        if anchor and anchor not in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]:
            broken_links.append(f"{target}#{anchor}")
    assert broken_links == []


def test_every_setting_is_documented():
    names = list_field_names(TrainingConfig, NetworkConfig) - {"network"}
    assert names - list_documented_names("training.md") == set()
    assert list_field_names(CcgSettings) - list_documented_names("ccg.md") == set()


def test_every_saved_field_is_documented():
    names = list_field_names(NeuralDescription, CcgDescription, NetworkConfig, SubwordConfig, Tokenizer, Component)
    assert names - list_documented_names("format.md") == set()


@pytest.mark.parametrize("model_name", list_bundled_names())
def test_bundled_model_has_only_documented_keys_and_modules(model_name):
    description = json.loads((BUNDLED / model_name / "model.json").read_bytes())
    with safe_open(BUNDLED / model_name / description["files"]["weights"], "numpy") as file:
        module_names = {name.partition(".")[0] for name in file.offset_keys()}
    records = (description.get(key) or {} for key in ("signature", "confidence", "guided", "reranker"))
    names = {*description, *module_names, *(*record for record in records)}
    assert names - list_documented_names("format.md") == set()
