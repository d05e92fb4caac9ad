import tomllib
from pathlib import Path

import pytest

import astgen
from astgen.serialization.directory import locate_model

INVENTED_CARDS = [
    ("Moss Golem", 4, 3, 17, "Taunt", ", taunt=True"),
    ("Zealous Quokka Rider", 13, 21, 14, "<b>Taunt</b>", ", taunt=True"),
    ("Vex Lancer", 7, 19, 2, "<b>Charge</b>", ", charge=True"),
    ("Dusk Heron", 16, 5, 23, "<b>Stealth</b>", ", stealth=True"),
    ("Brass Tortoise", 2, 2, 31, "Divine Shield", ", divine_shield=True"),
    ("Drifter Kelp", 27, 5, 8, "", ""),
    ("Ibis", 3, 8, 5, "", ""),
    ("Gale Imp", 3, 14, 3, "Windfury", ", windfury=True"),
]


@pytest.fixture(scope="module")
def hearthstone():
    return astgen.load("hearthstone")


@pytest.mark.parametrize(("name", "cost", "attack", "health", "description", "ability"), INVENTED_CARDS)
def test_invented_cards(hearthstone, name, cost, attack, health, description, ability):
    card = {
        "name": name,
        "cost": cost,
        "attack": attack,
        "health": health,
        "rarity": "rare",
        "description": description,
    }
    assert hearthstone.generate(card).code == (
        f"class {name.replace(' ', '')}(MinionCard):\n\n"
        "    def __init__(self):\n"
        f"        super().__init__('{name}', {cost}, CHARACTER_CLASS.ALL, CARD_RARITY.RARE)\n\n"
        "    def create_minion(self, player):\n"
        f"        return Minion({attack}, {health}{ability})"
    )


def test_django_copies_literals_and_never_uses_a_keyword_as_a_name():
    model = astgen.load("django")
    assert model.generate('city is a string "São Tomé".').code == "city = 'São Tomé'"
    assert "'São Tomé'" in model.generate('set city to "São Tomé"').code
    for candidate in model.candidates("define class 2nd-try"):
        assert model.language.is_well_formed(candidate.code)
        assert "class" not in candidate.tree.walk()


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("Show me flights from Denver to Boston.", "( _from $0 denver:_ci ) ( _to $0 boston:_ci )"),
        (
            "Flights from San Francisco to Dallas after 6 am, please!",
            "( _> ( _departure_time $0 ) 600:_ti ) ( _from $0 san_francisco:_ci ) ( _to $0 dallas:_ci )",
        ),
    ],
)
def test_atis_reads_requests_as_typed(text, conditions):
    assert astgen.load("atis").generate(text).code == f"( _lambda $0 e ( _and ( _flight $0 ) {conditions} ) )"


def test_geo_copies_a_rare_name():
    assert astgen.load("geo").generate("What is the capital of Rhode Island?").code == "(capital:<s,c> rhode_island:s)"


def test_ask_prints_the_form_and_the_answer(benchmark_data, command):
    form, answer = command("ask", "Which states border Texas?").stdout.splitlines()
    assert "texas:s" in form
    assert answer == "arkansas; louisiana; new mexico; oklahoma"


@pytest.mark.parametrize(
    ("name", "dataset", "floor"),
    [
        ("django", "django", 77.3),
        ("hearthstone", "hearthstone", 28),
        ("atis", "atis_jia", 81),
        ("geo", "geo880_ccg", 85),
    ],
)
def test_accuracy_floor(benchmark_data, name, dataset, floor):
    model = astgen.load(name)
    report = astgen.evaluate(model, dataset)
    assert report.exact >= floor
    assert all(model.language.is_well_formed(outcome.produced) for outcome in report.outcomes)
    if name == "django":
        assert report.calibration_error < 0.05
    if name == "hearthstone":
        assert report.papers["bleu"] >= 80.75


def test_default_model_accuracy_floor():
    """Exact match is stricter than the benchmark's execution checks, and needs neither a sandbox nor a dataset."""
    path = Path(__file__).parents[2] / "benchmarks" / "everyday" / "dev.toml"
    requests = tomllib.loads(path.read_text(encoding="utf-8"))["request"]
    report = astgen.evaluate("python", data=requests, code_column="reference")
    assert report.exact >= 70


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("sort my_list in descending order", "sorted(my_list, reverse=True)\n"),
        ("What is the square root of `area`?", "import math\nmath.sqrt(area)\n"),
    ],
)
def test_the_default_model_answers_with_its_imports(command, text, printed):
    assert command("generate", text, "--imports").stdout == printed


@pytest.mark.parametrize(
    ("text", "expected_fragment"),
    [
        ('delete the empty folder "logs"', "os.rmdir('logs')"),
        ("check if not all of flags are true", "not all(flags)"),
        ('save obj to the pickle file "a.pkl"', "pickle.dump(obj"),
        ('open "a.zip" and extract it', ".extractall()"),
        ("generate a secure random password", "secrets."),
        ("wait 5 seconds", "time.sleep(5)"),
        ('all files matching "*.txt"', "glob('*.txt')"),
        ("shuffle names", "random.shuffle(names)"),
        ("sum of 이름", "sum(이름)"),
    ],
)
def test_default_model_tells_similar_operations_apart(text, expected_fragment):
    assert expected_fragment in astgen.load("python").generate(text).code


def test_the_default_model_is_small():
    assert sum(path.stat().st_size for path in locate_model("python").iterdir()) <= 20_000_000
