"""Literals reach the answers of trained models exactly."""

import importlib.util
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import astgen

SPEC = importlib.util.spec_from_file_location("literals", Path(__file__).parents[2] / "benchmarks" / "literals.py")
benchmark = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(benchmark)

ORDER_GRAMMAR = """
start: "goto" ESCAPED_STRING -> goto | "wait" INT -> wait | "order" INT SIZE -> order
SIZE: "large" | "small"
%import common (INT, ESCAPED_STRING, WS)
%ignore WS
"""
CITIES = ["北京", "上海", "广州", "深圳", "杭州", "成都", "哈尔滨", "西安", "武汉", "南京", "乌鲁木齐", "重庆"]


@pytest.fixture(scope="module")
def python_model():
    return astgen.load("python")


@pytest.fixture(scope="module")
def hearthstone_model():
    return astgen.load("hearthstone")


def get_best_code(model, text):
    return model.candidates(text, top=1)[0].code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("check if x is greater than .5", "x > 0.5"),
        ("divide total by 10,000", "total / 10000"),
        ("divide total by -1.5", "total / -1.5"),
        ("check if x is between -1.5 and -0.5", "-1.5 <= x <= -0.5"),
        ("multiply price by twenty five", "price * 25"),
        ("random number between 10-20", "random.randint(10, 20)"),
        ("replace '-' with '' in phone", "phone.replace('-', '')"),
        (r'delete the file "C:\temp\new.txt"', r"os.remove('C:\\temp\\new.txt')"),
        (r'split text on "\n"', r"text.split('\n')"),
        (r'replace the regex "(a)(b)" with "\2\1" in text', r"re.sub('(a)(b)', '\\2\\1', text)"),
        ("delete the folder /home/me/My Documents", "shutil.rmtree('/home/me/My Documents')"),
        ("check if ${HOME}/notes.txt exists", "os.path.exists('${HOME}/notes.txt')"),
        ("length of नाम", "len(नाम)"),
        ("length of cafe\u0301", "len(caf\xe9)"),
        ("increment n by one", "n += 1"),
        ("the second one of xs", "xs[1]"),
        ("the 3rd item of xs", "xs[2]"),
    ],
)
def test_python_answer(python_model, text, expected):
    assert get_best_code(python_model, text) == expected


def test_django_writes_a_negative_decimal():
    assert get_best_code(astgen.load("django"), "if x is smaller than -65.25,") == "if x < -65.25:\n    pass"


@pytest.mark.parametrize("model_name", ["python", "device"])
def test_random_literals_are_exact(model_name, python_model, tmp_path):
    model = python_model if model_name == "python" else benchmark.train_device_model(tmp_path)
    for form_set in ("development", "held-out"):
        cases = benchmark.generate_cases(model_name, form_set, count=300, seed=7)
        outcomes = list(benchmark.run_cases(model, model_name, cases))
        misses = [outcome for outcome in outcomes if not outcome.is_exact]
        assert len(misses) <= 0.01 * len(outcomes), misses
        assert not [miss for miss in misses if miss.confidence >= 0.5]


def test_trained_model_copies_unseen_values(tmp_path, tiny):
    rng, pairs = Random(0), []
    for _ in range(100):
        city, seconds = rng.choice(CITIES), rng.randint(1, 30)
        count, size = rng.randint(1, 3), rng.choice(["large", "small"])
        pairs += [
            {"text": rng.choice(["带我去{}吧", "我想去{}"]).format(city), "code": f'goto "{city}"'},
            {"text": f"pause {seconds} seconds", "code": f"wait {seconds}"},
            {"text": f"{('one', 'two', 'three')[count - 1]} {size} pizzas", "code": f"order {count} {size}"},
        ]
    (tmp_path / "order.lark").write_text(ORDER_GRAMMAR)
    options = {"steps": 200, "settings": tiny, "device": "cpu", "quiet": True}
    model = astgen.train(data=pairs, grammar=tmp_path / "order.lark", out=tmp_path / "model", **options)
    expected = {
        "pause 45s": "wait 45",
        "37 large pizzas": "order 37 large",
        "带我去昆明吧": 'goto "昆明"',
        "我想去石家庄": 'goto "石家庄"',
    }
    assert {text: get_best_code(model, text) for text in expected} == expected


NUMBERS = st.integers(0, 12) | st.integers(-9, 999).filter(lambda number: number != -1)


@settings(max_examples=25)
@given(
    name=st.sampled_from(["7 Dwarves", "101 Imps", "Agent 47", "42", "!!!", "火龙", 'The "Boss"', "Deal 3 Damage"]),
    numbers=st.tuples(NUMBERS, NUMBERS, NUMBERS),
    card_type=st.sampled_from([("Minion", "health"), ("Weapon", "durability")]),
)
def test_card_values_reach_their_positions(hearthstone_model, name, numbers, card_type):
    (cost, attack, defense), (class_name, defense_field) = numbers, card_type
    code = get_best_code(hearthstone_model, {"name": name, "cost": cost, "attack": attack, defense_field: defense})
    assert f"({class_name}Card):" in code
    assert f"super().__init__({name!r}, {cost}," in code
    assert code.endswith(f"return {class_name}({attack}, {defense})")


def test_name_with_a_leading_digit_gives_a_class(hearthstone_model):
    card = {"name": "7 Dwarves", "cost": "three", "attack": 2, "health": "05"}
    assert get_best_code(hearthstone_model, card).startswith("class SevenDwarves(MinionCard):")
