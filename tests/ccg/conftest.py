from pathlib import Path

import pytest

import astgen
from astgen.ccg import Fragment, Lexicon

EXAMPLES = Path(__file__).parents[2] / "examples" / "ccg"
CITIES = ["oslo", "lima", "cairo", "perth", "quito", "san juan"]
TEMPLATES = [
    ("trains from {a} to {b}", "(lambda $0 e (and (train $0) (from $0 {A}) (to $0 {B})))"),
    ("show me the buses to {a}", "(lambda $0 e (and (bus $0) (to $0 {A})))"),
    ("buses from {a} please", "(lambda $0 e (and (bus $0) (from $0 {A})))"),
    ("show me trains {a} to {b}", "(lambda $0 e (and (train $0) (from $0 {A}) (to $0 {B})))"),
    ("the cheapest trains to {a}", "(argmin $0 (and (train $0) (to $0 {A})) (fare $0))"),
    ("count the buses from {a}", "(count $0 (and (bus $0) (from $0 {A})))"),
    ("trains on line {n}", "(lambda $0 e (and (train $0) (line $0 {n}:ln)))"),
]


def format_constant(city):
    return f"{city.replace(' ', '_')}:ci"


@pytest.fixture(scope="session")
def examples_directory():
    return EXAMPLES


@pytest.fixture(scope="session")
def flights():
    return Lexicon.read(EXAMPLES / "flights.lex")


@pytest.fixture(scope="session")
def english():
    return Fragment.read(EXAMPLES / "english.cfg")


@pytest.fixture(scope="session")
def travel_pairs():
    """Pairs that never mention the last two cities."""
    slots = [
        {"a": a, "b": b, "A": format_constant(a), "B": format_constant(b)}
        for a, b in zip(CITIES[:4], CITIES[3::-1], strict=True)
    ]
    return [
        {"text": text.format(n=number, **slot), "code": code.format(n=number, **slot)}
        for number, slot in enumerate(slots, 1)
        for text, code in TEMPLATES
    ]


@pytest.fixture(scope="session")
def train_ccg(travel_pairs):
    names = [{"text": city.title(), "code": format_constant(city)} for city in CITIES]
    names += [{"text": f"{number}", "code": f"{number}:ln"} for number in range(1, 5)]
    defaults = {"data": travel_pairs, "language": "lambda", "lexicon": names, "decoder": "ccg", "quiet": True}
    return lambda out, **options: astgen.train(out=out, **{**defaults, **options})


@pytest.fixture(scope="session")
def ccg_directory(train_ccg, tmp_path_factory):
    directory = tmp_path_factory.mktemp("ccg")
    train_ccg(directory)
    return directory


@pytest.fixture(scope="session")
def learned_model(ccg_directory):
    return astgen.load(ccg_directory)
