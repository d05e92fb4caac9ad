"""Reading a library from its source, and generating code under it."""

import importlib
import inspect
import json
import sys
from textwrap import dedent

import pytest

import astgen
from astgen.context import api_files, api_reader
from astgen.context.api_reader import read_api
from astgen.context.introspection import convert_signature
from astgen.context.signatures import parse_signature
from astgen.errors import DataError, IllegalActionError, ModelError, TrainingError
from astgen.languages.python.api_fitting import fit_api

SOURCES = {
    "plotter/__init__.py": """
        from .shapes import *
        from ._canvas import Canvas, render as draw
        from . import colors
        MAX_LAYERS = 8
    """,
    "plotter/_canvas.py": """
        import functools
        class Canvas:
            def __init__(self, width, height=100):
                self.width = width
            def add(self, shape, /, *, layer=0): ...
            @classmethod
            def load(cls, path): ...
            @property
            def area(self): ...
        @functools.cache
        def render(canvas, scale=1): ...
    """,
    "plotter/colors.py": """
        import enum
        import logging
        logger = logging.getLogger()
        class Color(enum.Enum):
            RED = 1
            BLUE = 2
        def blend(first, second, *others, ratio=0.5): ...
        def _clamp(value): ...
    """,
    "plotter/shapes.py": """
        import abc
        import dataclasses
        from typing import ClassVar, NamedTuple
        class Shape(abc.ABC):
            DEFAULT_LAYER = 0
            def __init__(self, name, color=None): ...
            @abc.abstractmethod
            def outline(self): ...
            def move(self, x, y): ...
        class Square(Shape):
            def outline(self): ...
        class Circle(Square):
            def __init__(self, radius, **options):
                super().__init__("circle", **options)
        class Point(NamedTuple):
            x: int
            y: int = 0
        @dataclasses.dataclass
        class Style:
            COUNT: ClassVar[int] = 0
            width: int
            dashes: list = dataclasses.field(default_factory=list)
            cache: dict = dataclasses.field(init=False)
        @dataclasses.dataclass(kw_only=True)
        class TextStyle(Style):
            font: str
        class Left(Square): ...
        class Right(Square):
            def __init__(self, side): ...
        class Diamond(Left, Right): ...
        class Scaled(type):
            def __init__(cls, *arguments):
                original = cls.__init__
                def initialize(self, scale=1, **options):
                    original(self, **options)
                cls.__init__ = initialize
        class Arrow(metaclass=Scaled):
            def __init__(self, head=None): ...
    """,
    "plotter/extras/widgets.py": """
        from fractions import Fraction
        from functools import singledispatch
        class Ratio(Fraction): ...
        @singledispatch
        def export(value): ...
    """,
    "plotter/tests/test_shapes.py": "def check_shapes(): ...",
}


def write_sources(directory, sources):
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(dedent(source))
    return directory


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return write_sources(tmp_path_factory.mktemp("library"), SOURCES) / "plotter"


@pytest.fixture(scope="module")
def language(python, package):
    return python.with_api(read_api(package))


@pytest.fixture
def importable_package(package, monkeypatch):
    monkeypatch.syspath_prepend(package.parent)
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "plotter"]:
        del sys.modules[name]


def run_code(language, code, context=None):
    return language.run_derivation(language.parse(code), context and astgen.read_context(context))


def fit_to_code(language, *snippets):
    return fit_api(language, language.api, [(language.parse(code), None) for code in snippets])


@pytest.mark.parametrize("name", ["Shape", "Square", "Point", "Style", "TextStyle", "Diamond"])
def test_constructor_signature_equals_that_of_the_imported_class(language, importable_package, name):
    expected = convert_signature(inspect.signature(getattr(importlib.import_module("plotter"), name)))
    assert parse_signature(language.api.modules["plotter.shapes"].classes[name].signature) == expected


@pytest.mark.parametrize(
    ("code", "imports"),
    [
        ("draw(Canvas(MAX_LAYERS), scale=2)", ["from plotter import " + n for n in ("Canvas", "MAX_LAYERS", "draw")]),
        (
            "blend(Color.RED, Color.BLUE.value)",
            ["from plotter.colors import Color", "from plotter.colors import blend"],
        ),
        ("plotter.extras.widgets.export(1, mode=2)", ["import plotter.extras.widgets"]),
        ("import plotter\nplotter.extras.widgets.Ratio(1, 2).numerator", ["import plotter.extras.widgets"]),
        ("from plotter.colors import _clamp\n_clamp(math.pi)", ["import math"]),
        ("Circle(2, color=1).move(1, y=Circle.DEFAULT_LAYER)", ["from plotter import Circle"]),
        ("Arrow(2, head=1)", ["from plotter import Arrow"]),
        ("Point(1)._replace(y=Point(2).x)", ["from plotter import Point"]),
        ("canvas = Canvas(1)\ncanvas.add(canvas.width, layer=canvas.area)", ["from plotter import Canvas"]),
        ("def draw(depth):\n    draw(depth - 1)", []),
        (
            "class Star(Shape):\n    def outline(self):\n        super().__init__('star')\n        return Star",
            ["from plotter import Shape"],
        ),
    ],
)
def test_valid_code_gets_imports_that_exist(language, importable_package, code, imports):
    run_code(language, code)
    assert language.list_imports(language.parse(code)) == imports
    exec("\n".join(imports), {})


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("paint(1)", "'paint' is not defined"),
        ("def main():\n    return paint(1)", "no defined name|'paint' is not defined"),
        ("check_shapes()", "not defined"),
        ("logger.info(1)", "not defined"),
        ("_clamp(1)", "not defined"),
        ("draw()", "required argument 'canvas'"),
        ("Color.GREEN", "Color has no attribute 'GREEN'"),
        ("Canvas.width", "no attribute 'width'"),
        ("Canvas.load()", "required argument 'path'"),
        ("Canvas(1).add(shape=1)", "no keyword parameter 'shape'"),
        ("Canvas(1).erase()", "no attribute 'erase'"),
        ("Canvas(1)()", "not callable"),
        ("Square()", "required argument 'name'"),
        ("Circle(1, name='a')", "no keyword parameter 'name'"),
        ("Arrow(1, 2)", "2 positional arguments"),
        ("Arrow(tail=1)", "no keyword parameter 'tail'"),
        ("[Shape('a') for _ in 'ab']", "Shape is abstract"),
        ("plotter.colors.mix(1)", "plotter.colors has no attribute 'mix'"),
        ("from plotter.colors import mix", "no attribute 'mix'"),
        ("import plotter.colors as palette\npalette.blend(1)", "required argument 'second'"),
        ("class Star(Shape):\n    pass", "lacks the abstract method 'outline'"),
        ("class Star(Square):\n    def __init__(self):\n        super().__init__()", "required argument 'name'"),
        ("class Star(Square):\n    def grow(self):\n        super().grow()", "no attribute 'grow'"),
    ],
)
def test_invalid_code_is_rejected(language, code, message):
    with pytest.raises(IllegalActionError, match=message):
        run_code(language, code)


def test_context_extends_and_shadows_the_api(language):
    context = astgen.read_context({"page": 1, "draw": lambda: None})
    assert language.list_imports(language.parse("Canvas(page, draw())"), context) == ["from plotter import Canvas"]
    with pytest.raises(IllegalActionError, match="1 positional"):
        run_code(language, "draw(page)", context)


def test_free_variables_are_allowed_if_a_pair_reads_one(language):
    assert not fit_to_code(language, "draw(Canvas(1))", "paint(1)").language.api.allows_free_variables
    fitted = fit_to_code(language, "draw(page)", "paint(page)", "class Star(Polygon): pass")
    assert fitted.violations == {1: "the name 'paint' is not defined", 2: "the name 'Polygon' is not defined"}
    code = "total += draw(string.upper(), json.dumps(page))"
    assert fitted.language.list_imports(language.parse(code)) == ["from plotter import draw", "import json"]
    with pytest.raises(IllegalActionError, match="'page' is not defined"):
        run_code(fitted.language, "draw(page)", {"sheet": 1})


def test_pairs_of_one_code_base_supply_project_names(language):
    fitted = fit_to_code(
        language, "def create_logo(size): pass", "draw(create_logo(1), Banner())", "draw(create_border(1))"
    )
    assert fitted.language.api.project_names == {"Banner": "()", "create_logo": "(size)"}
    assert (fitted.assumed_names, list(fitted.violations)) == (["Banner"], [2])
    assert fitted.language.list_imports(language.parse("create_logo(Banner())")) == []
    assert not fit_to_code(language, "def create_logo(size): pass", "draw(page)").language.api.project_names


@pytest.mark.parametrize("seed", range(3))
def test_random_model_generates_only_valid_code(create_random_model, language, seed):
    model = create_random_model(language, "draw(Canvas(1).add(Color.RED), scale=plotter.MAX_LAYERS)", seed)
    for candidate in model.candidates(f"draw layer {seed}"):
        assert language.render(run_code(language, candidate.code).tree) == candidate.code


def test_module_name_is_resolved_without_running_any_package(tmp_path, monkeypatch):
    sources = {"outer/__init__.py": "raise SystemExit", "outer/inner/__init__.py": "1 / 0\ndef start(delay): ..."}
    monkeypatch.syspath_prepend(write_sources(tmp_path, sources))
    api = read_api("outer.inner")
    assert api.modules["outer.inner"].functions == {"start": "(delay)"}
    assert api == read_api(tmp_path / "outer" / "inner")
    assert "outer" not in sys.modules


def test_directory_of_modules_with_an_excluded_one(tmp_path):
    sources = {"first.py": "from second import *\nclass A(B): ...", "second.py": "from first import *\nclass B(A): ..."}
    write_sources(tmp_path, {**sources, "legacy/old.py": "print 'text'"})
    with pytest.raises(DataError, match=r"old\.py.*`api_exclude='legacy\.old'`"):
        read_api(tmp_path)
    assert list(read_api(tmp_path, ["leg*"]).modules) == ["first", "second"]
    with pytest.raises(DataError, match="`api_exclude='third'` matches no module"):
        read_api(tmp_path, ["legacy", "third"])


@pytest.mark.parametrize("name", ["no_such_library", "json.no_such_module", "sys", "", "missing/directory"])
def test_missing_source_is_an_error(name):
    with pytest.raises(DataError, match=f"`api='{name}'`"):
        read_api(name)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(api_files, name) for name in ("MAX_MODULES", "MAX_FILE_BYTES", "MAX_TOTAL_BYTES")]
    + [(api_reader, "MAX_API_NAMES")],
)
def test_limits(package, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(DataError, match="has more than 3 "):
        read_api(package)


def test_training_saves_the_api_and_lists_violating_pairs(package, tiny, tmp_path, capsys):
    rows = [{"text": f"draw {name}", "code": f"draw({name})"} for name in ("page", "sheet", "cover", "poster")]
    rows.append({"text": "erase page", "code": "draw(page, erase=True)"})
    options = {"steps": 1, "device": "cpu", "quiet": True}
    astgen.train(data=rows, api=package, api_exclude=["*.extras"], out=tmp_path / "first", settings=tiny, **options)
    assert "5: the function has no keyword parameter 'erase'" in capsys.readouterr().err
    model = astgen.load(tmp_path / "first")
    assert model.language.api.modules == read_api(package, ["plotter.extras"]).modules
    assert model.language.api.allows_free_variables
    assert astgen.train(data=rows[:4], base=model, out=tmp_path / "tuned", **options).language.api == model.language.api

    path = tmp_path / "first" / "model.json"
    description = json.loads(path.read_text())
    description["signature"]["api"]["modules"]["plotter"]["exports"] = 3
    path.write_text(json.dumps(description))
    with pytest.raises(ModelError, match="is damaged"):
        astgen.load(tmp_path / "first")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"language": "lambda"}, "only to the built-in language python"), ({"decoder": "seq2seq"}, "cannot enforce")],
)
def test_api_requires_python_constraints(package, tmp_path, options, message):
    with pytest.raises(TrainingError, match=message):
        astgen.train(data=[{"text": "a", "code": "a"}], api=package, out=tmp_path, **options)


def test_command_passes_the_api_options(run, package, pairs_file, tmp_path):
    status, *_ = run("train", "--data", pairs_file, "--out", tmp_path, "--api", package, "--api-exclude", "old")
    assert "--api-exclude old matches no module" in status


def test_bundled_card_model_calls_the_engine_correctly():
    card = {"name": "Gale Axe", "cost": 5, "attack": 2, "durability": 8, "description": "Windfury, Overload: (2)"}
    model = astgen.load("hearthstone")
    assert "from hearthbreaker.game_objects import Weapon" in model.candidates(card, top=1)[0].imports
    with pytest.raises(IllegalActionError, match="no keyword parameter 'windfury'"):
        run_code(model.language, "Weapon(2, 8, windfury=True)")
