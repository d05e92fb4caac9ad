import pytest

import astgen
from astgen import AstgenError, Tree


class Dice(astgen.Language):
    """`2d6+1d8`: at most three terms, in any order."""

    def __init__(self, grammar="roll = Roll(dice+ terms)\ndice = Dice(int count, int sides)"):
        rules = astgen.Constraints({"int": astgen.Primitive(("1", "6"), str.isdecimal, str.isdecimal)})
        rules.on("add", "Roll.terms")(lambda site: site.require(site.count < 3, "at most three terms"))
        super().__init__(grammar, rules)

    def parse(self, code):
        terms = (term.split("d") for term in code.split("+"))
        return Tree("Roll", (tuple(Tree("Dice", (str(int(count)), str(int(sides)))) for count, sides in terms),))

    def render(self, tree):
        return "+".join("d".join(term.children) for term in tree.items())

    def canonical(self, tree):
        return tuple(sorted(term.children for term in tree.items()))


ROWS = [(f"roll {n} dice with {n + 3} sides", f"{n}d{n + 3}") for n in range(1, 9)]


@pytest.fixture(scope="module")
def model_directory(tiny, tmp_path_factory):
    out, settings = tmp_path_factory.mktemp("dice"), {**tiny, "learning_rate": 0.02}
    astgen.train(data=ROWS, language=Dice(), out=out, steps=40, settings=settings, quiet=True)
    return out


def test_train_save_and_load(model_directory):
    model = astgen.load(model_directory, language=Dice())
    assert model.generate("roll 30 dice with 100 sides").code == "30d100"
    assert all(candidate.code.count("+") < 3 for candidate in model.sample("roll", 30, temperature=50, seed=0))


def test_load_requires_language_with_same_grammar(model_directory):
    with pytest.raises(AstgenError, match=r"Dice, is defined in Python.*language="):
        astgen.load(model_directory)
    with pytest.raises(AstgenError, match="another grammar"):
        astgen.load(
            model_directory, language=Dice("roll = Roll(dice+ terms)\ndice = Dice(int sides, int count) | Coin")
        )


def test_parse_and_constraint_errors_mark_bad_rows(tmp_path):
    with pytest.raises(AstgenError, match=r"(?s)row 1: invalid literal.*row 2: at most three"):
        astgen.train(data=[("a", "xd6"), ("b", "1d2+1d2+1d2+1d2")], language=Dice(), out=tmp_path)


def test_lexicon_supplies_unseen_values(tiny, tmp_path):
    shapes = {"tetrahedron": 4, "cube": 6, "octahedron": 8, "Pentagonal Top": 10, "soccer ball": 32, "golf ball": 100}
    rows = [(f"roll {n} of the {name}", f"{n}d{shapes[name]}") for name in list(shapes)[:-1] for n in (1, 2, 3)]
    lexicon, settings = [(name, str(sides)) for name, sides in shapes.items()], {**tiny, "learning_rate": 0.02}
    model = astgen.train(data=rows, lexicon=lexicon, language=Dice(), out=tmp_path, steps=40, settings=settings)
    assert model.generate("roll 7 of the Golf ball").code == "7d100"
