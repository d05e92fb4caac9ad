"""The rules that a context adds to Python's constraints."""

from random import Random

import pytest

import astgen
from astgen.context.records import Context, Signature, Symbol
from astgen.errors import IllegalActionError
from astgen.transition import ApplyRule, GenToken, complete_derivation

CONTEXT = Context(
    {
        "df": Symbol("pandas.DataFrame", columns={"city": "str", "price": "float", "sold at": "datetime", "id": "int"}),
        "stock": Symbol("pandas.DataFrame", columns={"id": "int", "price": "float", "units": "int"}, keys=("sku",)),
        "table": Symbol("pandas.DataFrame"),
        "prices": Symbol("pandas.Series", "float"),
        "grid": Symbol("numpy.ndarray", "int"),
        "words": Symbol("list", "str"),
        "ages": Symbol("dict", "int"),
        "text": Symbol("str"),
        "n": Symbol("int"),
        "blob": Symbol(),
        "time": Symbol("float"),
        "numpy_module": Symbol("module", module="numpy"),
        "os": Symbol("module", module="os"),
        "urllib": Symbol("module", module="urllib"),
        "point": Symbol("shapes.Point", attributes=frozenset({"x", "y"})),
        "scale": Symbol("function", signature=Signature(("value", "by"), 1, ("clip",), frozenset({"value"}))),
        "Box": Symbol(
            "class", attributes=frozenset({"unit"}), signature=Signature(("size",), required=frozenset({"size"}))
        ),
    }
)


def replay_code(language, code, context=CONTEXT):
    state = language.start_state(context)
    for action in language.actions(language.parse(code)):
        state = language.system.apply(state, action)
    return state


@pytest.mark.parametrize(
    "code",
    [
        "total = 0\nfor word in words:\n    total += len(word)",
        "[(i, c) for i, word in enumerate(words) for c in word if c in text]",
        "[[cell * k for cell in row] for k, row in blob]",
        "[y for word in words if (y := word.strip())]",
        "y if (y := n) else 0",
        "[df['other'] for df in blob]",
        "[text.real for text in range(3)]",
        "for word in words:\n    if n:\n        print(previous)\n    previous = word",
        "for word in words:\n    if word:\n        text.append(1)\n    text = []",
        "def is_even(k):\n    return k == 0 or is_odd(k - 1)\ndef is_odd(k):\n    return not is_even(k)",
        "def count():\n    global calls\n    calls += 1\ncalls = 0",
        "def reset():\n    global text\n    text = []\ntext = ''\nreset()\ntext.append(1)",
        "def outer():\n    def inner():\n        return k\n    k = 1\n    return inner",
        "def first[T](items: list[T]) -> T:\n    return items[0]",
        "class Node:\n    size = 1\n    area = size * size\n    def copy(self) -> Node:\n        return Node()",
        "def f():\n    return [word.real for word in words]\nwords = [1]",
        "def f():\n    return point.z + words[0].real\npoint.z = words[0] = 1",
        "tree = lambda: defaultdict(tree)",
        "with open(text) as file:\n    file.read().split()",
        "try:\n    pass\nexcept OSError as error:\n    print(error.errno)",
        "match blob:\n    case [first, *rest]:\n        print(first, rest)",
        "import yaml\nyaml.anything(1)",
        "from shapes import *\narea(1)",
        "import xml.dom.minidom\nxml.dom.minidom.parse(text)",
        "text = text.split()\ntext.append(1)",
        "if n:\n    text = []\ntext.append(1)\ntext.upper()",
        "words[0] = 1\nwords[0].bit_length()",
        "point.z = 1\nprint(point.x, point.z, point.__dict__, Box.unit, Box.__name__)",
        "sorted(words, key=str.lower) + list(dict.fromkeys(words))",
        "scale(1), scale(1, 2, clip=0), scale(*blob), scale(1, **blob), Box(size=1)",
        "@blob\ndef f(a):\n    pass\nf(1, 2)",
        "np.arange(start=1, stop=5).reshape(2, 2).T",
        "df.price.mean() + df['sold at'].dt.year.max() + df.city.str.len().sum()",
        "df['total'] = df['price'] * 2\ndf.sort_values('total').total",
        "df.loc[df.price > 1, 'flag'] = True\ndf['flag']",
        "df['city'] = pd.to_datetime(df['city'])\ndf['city'].dt.year",
        "df.astype({'price': str})['price'].str.len()",
        "alias = df\nalias['new'] = 1\ndf['new']",
        "for frame in (df, stock):\n    frame['new'] = 1\nstock['new']",
        "df[text] = 1\ndf['new']",
        "df.columns = words\ndf['new']",
        "df.insert(0, 'new', 1)\ndf['new']",
        "df.rename(columns=ages, inplace=True)\ndf['new']",
        "scale(df)\ndf['new']",
        "df.rename(columns={'city': 'town'}).assign(tax=1)[['town', 'tax']]",
        "df.merge(stock, on='id')[['price_x', 'units', 'city']]",
        "df.merge(stock, on='id', suffixes=('', '_stock'))['price_stock']",
        "df.groupby('city', as_index=False)[['price']].sum()['city']",
        "df.groupby('city').agg(total=('price', 'sum')).sort_values('total')",
        "df.set_index(['city', 'id']).loc['Oslo', 'label']",
        "df.reset_index()['index']",
        "df.drop('label'), df.drop(columns='other', errors='ignore'), df.sort_values('label', axis=1)",
        "stock.groupby('sku'), table['any'], table.any_column, df.iloc[0].price, df.T['label']",
    ],
)
def test_correct_code_is_accepted(python, code):
    assert replay_code(python, code).tree == python.parse(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print(missing)", "'missing' is not defined"),
        ("k = k + 1", "'k' is not defined"),
        ("k += 1", "'k' is not defined"),
        ("missing.attribute = 1", "'missing' is not defined"),
        ("del n\nprint(n)", "'n' is not defined"),
        ("len(string)", "'string' is not defined"),
        ("[k for word in words]", "'k' is not defined"),
        ("[word for word in words]\nword", "'word' is not defined"),
        ("[k for k in k]", "'k' is not defined"),
        ("sorted(words, key=lambda word: k)", "'k' is not defined"),
        ("f = lambda: (k := 1)\nk", "'k' is not defined"),
        ("for word in words:\n    k = k + 1", "'k' is not defined"),
        ("for word in words:\n    if word:\n        k += 1", "'k' is not defined"),
        ("for word in words:\n    if word:\n        print(k)\nk = 1", "'k' is not defined"),
        ("def f():\n    return k\ndef g():\n    k = 1", "'k' is not defined"),
        ("def f():\n    n += 1", "'n' is read before"),
        ("def f():\n    n = n + 1", "'n' is read before"),
        ("class A:\n    k = 1\n    def f(self):\n        return k", "'k' is not defined"),
        ("class A:\n    k = 1\n    items = [k for _ in words]", "'k' is not defined"),
        ("def f[T](item=T):\n    pass", "'T' is not defined"),
        ("def f():\n    text.parts[0] = 1", "no attribute 'parts'"),
        ("df[u'cost']", "no column 'cost'"),
        ("os.path.joins", "os.path has no attribute 'joins'"),
        ("numpy_module.random.shuffled", "no attribute 'shuffled'"),
        ("time.sleep(1)", "float has no attribute 'sleep'"),
        ("from math import cube", "no attribute 'cube'"),
        ("datetime.now() - datetime.timedelta(1)", "no attribute 'timedelta'"),
        ("text.strip().split()[0].append(1)", "str has no attribute 'append'"),
        ("[word.sort() for word in words]", "str has no attribute 'sort'"),
        ("words.sort().reverse()", "NoneType has no attribute"),
        ("ages['Ann'].upper()", "int has no attribute 'upper'"),
        ("point.z", "no attribute 'z'"),
        ("grid.append(1)", "no attribute 'append'"),
        ("df.cost", "no attribute 'cost'"),
        ("df.city.dt.year", "of str has no attribute 'dt'"),
        ("prices.str.len()", "of float has no attribute 'str'"),
        ("df.city.str.lowercase()", "no attribute 'lowercase'"),
        ("df['cost']", "no column 'cost'"),
        ("df['cost'] += 1", "no column 'cost'"),
        ("df['cost'] = df['cost'] * 2", "no column 'cost'"),
        ("df[['city', 'cost']]", "no column 'cost'"),
        ("df[['city']]['price']", "no column 'price'"),
        ("df.loc[df.price > 1, 'cost']", "no column 'cost'"),
        ("df[(df.price > 1) & df.city.isin(words)].head()['cost']", "no column 'cost'"),
        ("df[df.city.str.contains('a')]['cost']", "no column 'cost'"),
        ("stock['cost'] = 1\ndf['cost']", "no column 'cost'"),
        ("other = df.copy()\nother['cost'] = 1\ndf['cost']", "no column 'cost'"),
        ("[df['cost'] for _ in words]", "no column 'cost'"),
        ("def f():\n    return df['cost']", "no column 'cost'"),
        ("df.groupby(['city', 'cost'])", "no column 'cost'"),
        ("df.groupby('city')['cost']", "no column 'cost'"),
        ("df.groupby('city').agg({'cost': 'sum'})", "no column 'cost'"),
        ("df.groupby('city').agg(total=('cost', 'sum'))", "no column 'cost'"),
        ("df.sort_values(by='cost')", "no column 'cost'"),
        ("df.drop('cost', axis=1)", "no column 'cost'"),
        ("df.merge(stock, on='city')", "no column 'city'"),
        ("pd.merge(df, stock, left_on='units', right_on='id')", "no column 'units'"),
        ("pd.pivot_table(df, index='city', values='cost')", "no column 'cost'"),
        ("scale()", "required argument 'value'"),
        ("scale(1, 2, 3)", "3 positional arguments"),
        ("scale(value=1)", "no keyword parameter 'value'"),
        ("scale(1, 2, by=3)", "both by position and by keyword"),
        ("Box()", "required argument 'size'"),
        ("def f(a, *, b):\n    pass\nf(1)", "required argument 'b'"),
        ("len(words, 1)", "2 positional arguments"),
        ("sorted(words, descending=True)", "no keyword parameter 'descending'"),
        ("text.replace('a')", "required argument 'new'"),
        ("df.sort_values('city', reverse=True)", "no keyword parameter 'reverse'"),
        ("df.shape()", "tuple is not callable"),
        ("math(1)", "module math is not callable"),
    ],
)
def test_violation_is_rejected_only_under_a_context(python, code, message):
    with pytest.raises(IllegalActionError, match=message):
        replay_code(python, code)
    assert replay_code(python, code, None).tree is not None


def derive_until(python, code, token):
    """The state just before `token` is generated."""
    actions = python.actions(python.parse(code))
    state = python.start_state(CONTEXT)
    for action in actions[: actions.index(GenToken(token))]:
        state = python.system.apply(state, action)
    return state


@pytest.mark.parametrize(
    ("code", "viable_pieces", "rejected_pieces"),
    [
        (
            "PLACEHOLDER",
            ["wor", "df.", "df.pr", "np.lin", "os.path.", "random.", "datetime.n"],
            ["missing.", "zz", "df.zz"],
        ),
        ("text.strip().PLACEHOLDER", ["up"], ["app"]),
        ("df['PLACEHOLDER']", ["sold", "sold "], ["cost"]),
        ("df[['city', 'PLACEHOLDER']]", ["pri"], ["cost"]),
        ("sorted(words, PLACEHOLDER=1)", ["rev"], ["desc"]),
    ],
)
def test_unfinished_value_is_rejected_at_its_first_impossible_piece(python, code, viable_pieces, rejected_pieces):
    state = derive_until(python, code, "PLACEHOLDER")
    for piece in viable_pieces + rejected_pieces:
        assert (python.system.try_apply(state, GenToken(piece, last=False)) is not None) == (piece in viable_pieces)


def test_keyword_and_extra_argument_are_rejected_before_their_values(python):
    assert python.system.try_apply(derive_until(python, "sorted(words, desc=1)", "desc"), GenToken("desc")) is None
    state = python.system.apply(derive_until(python, "len(words)", "words"), GenToken("words"))
    assert python.system.try_apply(state, ApplyRule("Int")) is None


def test_correct_code_is_accepted_character_by_character(python):
    code = "urllib.parse.quote(datetime.date.today().isoformat()) + df.sort_values(by='id')['sold at'].name.__doc__"
    state = python.start_state(CONTEXT)
    for action in python.actions(python.parse(code)):
        pieces = [action]
        if isinstance(action, GenToken):
            pieces = [*(GenToken(character, last=False) for character in action.token), GenToken("")]
        for piece in pieces:
            state = python.system.apply(state, piece)
    assert python.render(state.tree) == code


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("os.getcwd(), time.real, numpy_module.pi", []),
        ("np.mean(Counter(words))", ["from collections import Counter", "import numpy as np"]),
        ("urllib.parse.quote(text)", ["import urllib.parse"]),
        ("datetime(2020, 1, 2)", ["from datetime import datetime"]),
        ("datetime.date.today()", ["import datetime"]),
        ("requests.get(text)", ["import requests"]),
        ("random = random.random()", ["import random"]),
        ("[json.loads(word) for word in words], [math.pi for math in blob]", ["import json"]),
        ("sys.stdout = blob", ["import sys"]),
        ("missing + math.pi + time.time()", ["import math"]),
    ],
)
def test_imports_complete_the_context(python, code, expected):
    assert python.list_imports(python.parse(code), CONTEXT) == expected


@pytest.mark.parametrize("context", [Context(), CONTEXT])
def test_every_state_can_be_closed(python, context):
    rng = Random(0)
    for _ in range(40):
        state = python.start_state(context)
        for action in python.actions(python.sample(rng, 40)):
            state = python.system.try_apply(state, action) or state
        tree = complete_derivation(python.system, state, 60, python.accepts_tree).tree
        assert replay_code(python, python.render(tree), context).tree is not None


def test_grammar_of_a_saved_model_enforces_a_context():
    language = astgen.load("django").language
    assert replay_code(language, "[word.upper() for word in words]").tree is not None
    with pytest.raises(IllegalActionError, match="no column 'cost'"):
        replay_code(language, "df['cost']")


def test_other_languages_ignore_a_context():
    language = astgen.language("lambda")
    assert language.start_state(CONTEXT).frame.slot is language.start_state().frame.slot
