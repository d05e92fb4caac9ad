"""Functions, Pydantic models, dataclasses and TypedDicts as schemas and tools."""

import subprocess
import sys
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from functools import partial, wraps
from typing import Annotated, Literal, NotRequired, TypedDict
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, TypeAdapter

import astgen
from astgen.errors import AstgenError
from astgen.languages.symbols import SymbolDescription


class Color(Enum):
    RED = "red"
    DARK_BLUE = "dark blue"


class Priority(IntEnum):
    LOW = 1
    VERY_HIGH = 2


class Circle(BaseModel):
    kind: Literal["circle"]
    radius: float = Field(gt=0)


class Group(BaseModel):
    """Several shapes.

    Attributes:
        shapes: The members.
    """

    kind: Literal["group"]
    shapes: list[Annotated[Circle | Group, Field(discriminator="kind")]]
    colors: set[Color] = set()
    code: str | None = Field(None, pattern=r"^[A-Z]{2}\d$", alias="short-code")


@dataclass
class Ticket:
    identifier: UUID
    due: date | None
    position: tuple[int, str]
    cost: Decimal
    priority: Priority = Priority.LOW
    counts: dict[Color, int] = field(default_factory=dict)


class Filter(TypedDict):
    """Select rows."""

    column: Annotated[str, Field(min_length=2)]
    limit: NotRequired[int]


def get_parameters(tool):
    [definition] = astgen.language(tools=[tool]).list_tool_definitions()
    return definition["parameters"]


@pytest.mark.parametrize("python_type", [Group, Ticket, Filter, list[Circle], Color, dict[int, bool]])
def test_samples_are_instances_of_the_type(python_type):
    language, adapter = astgen.language(schema=python_type), TypeAdapter(python_type)
    for seed in range(30):
        adapter.validate_json(language.render(language.sample(seed)), strict=True)


def test_classes_are_tools_with_their_docstrings():
    language = astgen.language(tools=[Group, Ticket, Filter])
    descriptions = {tool["name"]: tool["description"] for tool in language.list_tool_definitions()}
    assert descriptions == {"Group": "Several shapes.", "Ticket": "", "Filter": "Select rows."}
    assert language.describe_symbol("Group.shapes") == SymbolDescription("shapes", "The members.", "object")
    assert language.describe_symbol("priority_2") == SymbolDescription("2", "very high")
    assert "Group.colors" in language.unordered_fields


@pytest.mark.parametrize(
    "docstring",
    [
        "Move a\nfile.\n\nArgs:\n    path: The file\n        to move.\n    retries (int): Attempts.",
        "Move a file.\n\nParameters\n----------\npath : str\n    The file to move.\nretries : int\n    Attempts.",
        "Move a file.\n\n:param path: The file to move.\n:param retries: Attempts.\n:type retries: int\n:returns: None",
    ],
    ids=["google", "numpy", "sphinx"],
)
def test_docstring_styles(docstring):
    def move_file(path: str, retries=None):
        pytest.fail("a tool must not be called")

    move_file.__doc__ = docstring
    language = astgen.language(tools=[move_file])
    assert language.describe_symbol("move_file").description == "Move a file."
    assert language.describe_symbol("move_file.path") == SymbolDescription("path", "The file to move.", "string")
    assert language.describe_symbol("move_file.retries") == SymbolDescription("retries", "Attempts.", "integer")


def test_signature_gives_types_bounds_and_required_keys():
    async def plan_trip(
        start: date,
        mode: Literal["car", "rail"],
        note,
        seats: Annotated[int, Field(ge=1, le=9, description="Seats")] = 1,
        *args,
        color: "Color | None" = None,  # noqa: UP037
        is_urgent=False,
        budget: float = Field(10.0, gt=0),
        **kwargs,
    ) -> UndefinedResult: ...  # noqa: F821

    language = astgen.language(tools=plan_trip)
    assert str(language.grammar.constructors["plan_trip"]) == (
        "plan_trip(string start, mode_type mode, note_type? note, integer? seats, color_type? color, "
        "is_urgent_type? is_urgent, number? budget)"
    )
    assert language.describe_symbol("plan_trip.seats") == SymbolDescription("seats", "Seats", "integer", ("1",))
    assert language.is_well_formed("plan_trip(start='2024-02-29', mode='car', note=[1], is_urgent=True)")
    assert not language.is_well_formed("plan_trip(start='today', mode='car', note=1)")
    assert not language.is_well_formed("plan_trip(start='2024-02-29', mode='car', note=1, seats=10)")


def test_methods_partials_and_decorated_functions():
    class Lamp:
        def set_level(self, level: int, room: str = "hall"):
            """Dim the lamp."""

        def __call__(self, level: int): ...

    method = Lamp().set_level
    assert list(get_parameters(method)["properties"]) == ["level", "room"]
    assert list(get_parameters(partial(method, room="attic"))["properties"]) == ["level"]
    assert get_parameters(wraps(method)(lambda *args, **kwargs: None)) == get_parameters(method)
    assert get_parameters(Lamp())["properties"]["level"]["type"] == "integer"


def test_functions_without_a_schema_are_rejected():
    class Connection: ...

    def run_query(connection: Connection): ...
    def load_rows(table: UndefinedTable): ...  # noqa: F821
    def negate_number(number: int, /): ...

    for tool, message in [
        (run_query, "'run_query' has no JSON Schema: .*Connection"),
        (load_rows, "'load_rows' has no JSON Schema: .*UndefinedTable"),
        (negate_number, "positional-only parameter 'number'"),
        (lambda: None, "needs a name"),
    ]:
        with pytest.raises(AstgenError, match=message):
            astgen.language(tools=[tool])


def test_json_tools_import_no_heavy_library():
    program = (
        "import sys, astgen;"
        "astgen.language(tools=[{'name': 'f', 'parameters': {'a': {'type': 'string', 'format': 'date'}}}]);"
        "print({'pydantic', 'jsonschema', 'lark', 'docstring_parser'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
