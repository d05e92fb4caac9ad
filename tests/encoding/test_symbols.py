import pytest

from astgen.encoding.guided.symbols import SymbolTable, list_request_words
from astgen.encoding.tokens import Tokenizer
from astgen.languages.symbols import LexiconEntry

LEXICON = {"pepper": "PEPPER", "green pepper": "CAPSICUM", "gluten-free": "GF", "北京": "PEK"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Peppers, please", ["PEPPER"]),
        ("two green\N{NO-BREAK SPACE}peppers", ["CAPSICUM"]),
        ("gluten free with pepper", ["GF", "PEPPER"]),
        ("带我去北京吧", ["PEK"]),
        ("peppermint", []),
    ],
)
def test_longest_phrases_are_the_maximal_mentions(asdl, text, expected):
    entries = [LexiconEntry(phrase, value) for phrase, value in LEXICON.items()]
    table = SymbolTable(asdl("order = Order(string* items)"), [(value, True) for value in LEXICON.values()], entries)
    mentions = table.find_mentions(list_request_words(Tokenizer()(text)))
    assert [table.symbols[mention.symbol_id].text.name for mention in mentions if mention.is_maximal] == expected
