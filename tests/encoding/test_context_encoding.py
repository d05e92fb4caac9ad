import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen.context.records import Context, ContextualRequest, Symbol
from astgen.encoding.context_records import Strength
from astgen.encoding.context_selection import MAX_CONTEXT_TOKENS
from astgen.encoding.features import TokenFeatures, count_words
from astgen.encoding.tokens import MAX_TOKENS, Tokenizer
from astgen.encoding.vocabulary import Vocabulary

TOKENIZER = Tokenizer(use_context=True)


def build_frame(*labels):
    return Symbol("pandas.DataFrame", columns=dict.fromkeys(labels, "float"))


def tokenize_request(text, tokenizer=TOKENIZER, **symbols):
    return tokenizer(ContextualRequest(text, Context(symbols)))


def list_links(request):
    return [
        (request.text[request.tokens[first].start : request.tokens[last].end], entry.name, strength)
        for entry, first, last, strength in request.linked_context.links
    ]


@pytest.mark.parametrize(
    ("mention", "label", "strength"),
    [
        ("Price", "Price", Strength.EXACT),
        ("Unit Price", "Unit Price", Strength.EXACT),
        ("price", "Price", Strength.NORMALIZED),
        ("order dates", "OrderDate", Strength.NORMALIZED),
        ("cities", "CITY", Strength.NORMALIZED),
        ("ids", "ID", Strength.NORMALIZED),
        ("first name", "firstname", Strength.NORMALIZED),
        ("name of the city", "city_name", Strength.NORMALIZED),
        ("revenue", "Revenue ($)", Strength.NORMALIZED),
        ("annee", "Année", Strength.NORMALIZED),
        ("city", "city_name", Strength.PARTIAL),
        ("quantity", "qty", Strength.PARTIAL),
        ("prcie", "price", Strength.PARTIAL),
        ("custmer_id", "customer_id", Strength.PARTIAL),
        ("maximum temperature", "temp_max", Strength.PARTIAL),
        ("temperature", "temp_max", Strength.APPROXIMATE),
        ("date of birth", "dob", Strength.APPROXIMATE),
    ],
)
def test_mention_is_linked_and_copies_the_exact_label(mention, label, strength):
    request = tokenize_request(f"sort by {mention} please", sales=build_frame(label, "other"))
    assert list_links(request) == [(mention, label, strength)]
    assert any(span.text == label and request.text[span.start : span.end] == mention for span in request.spans)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("read sales.csv and /data/price", []),
        ("replace 'price list' with 5", []),
        ("append 1 to lst0", ["lst0"]),
        ("print x.sales", []),
        ("select '%' and 'PRICE'", ["%", "price"]),
    ],
)
def test_coincidental_matches_are_not_linked(text, expected):
    request = tokenize_request(text, sales=build_frame("price", "col5", "%"), lst0=Symbol("list"), lst1=Symbol("list"))
    assert [name for _, name, _ in list_links(request)] == expected


def test_longer_mention_takes_precedence():
    request = tokenize_request("mean unit price", sales=build_frame("price", "unit_price"))
    assert list_links(request) == [
        ("unit price", "unit_price", Strength.NORMALIZED),
        ("price", "price", Strength.PARTIAL),
    ]


def test_large_context_keeps_the_relevant_entries():
    symbols = {f"table{index}": build_frame("id", f"value{index}") for index in range(200)}
    symbols["table77"] = build_frame(*(f"feature_{index}" for index in range(498)), "Price", "city_name")
    request = tokenize_request("average price by city", **symbols)
    names = [token.entry.name for token in request.linked_context.tokens]
    assert len(names) <= MAX_CONTEXT_TOKENS
    assert {"table77", "Price", "city_name"} <= set(names)
    assert request.linked_context.owners[0] == "table77"


def test_context_tokens_are_not_request_text():
    text = " ".join(["a"] * MAX_TOKENS)
    request = tokenize_request(text, sales=build_frame("price"))
    assert (request.text, request.tokens) == (text, TOKENIZER(text).tokens)
    assert count_words([request]) == {"a": 1}
    assert len(TokenFeatures([], TOKENIZER)(request)) == MAX_TOKENS + 2


def test_numbered_variables_have_equal_features():
    features = TokenFeatures(["lst"], TOKENIZER)
    first, second = (features(tokenize_request(f"sort {name}", **{name: Symbol("list")})) for name in ("lst", "lst17"))
    assert first == second


def test_model_without_use_context_copies_linked_names_with_its_own_span_kinds():
    tokenizer = Tokenizer()
    request, plain = tokenize_request("mean price", tokenizer, sales=build_frame("Price")), tokenizer("mean price")
    assert request.spans == [*plain.spans, plain.spans[-1]._replace(text="Price")]
    assert TokenFeatures([], tokenizer)(request) == TokenFeatures([], tokenizer)(plain)


def test_variable_is_copied_although_the_vocabulary_has_its_dotted_name(python):
    vocabulary = Vocabulary(python, TOKENIZER, [], [("df.head", True), (".head", True)])
    request = vocabulary.encode_request(tokenize_request("first rows", df=build_frame("a")))
    actions = vocabulary.derive_actions(python.parse("df.head()"), request)
    assert [action.token for action in actions if hasattr(action, "token")] == ["df", ".head"]


FRAGMENTS = st.sampled_from(
    ["price", "Price", "a", "of", " ", "_", "'", '"', ".", "1", "-2", "é", "价", "%", "\n", "ids"]
)
TEXTS = st.lists(FRAGMENTS, max_size=6).map("".join)


@given(st.lists(TEXTS, max_size=4), st.lists(TEXTS, max_size=5))
def test_features_and_spans_are_in_range(words, labels):
    symbols = {"a": build_frame(*labels), "price": Symbol("dict", keys=tuple(labels)), "_": Symbol("other.Type")}
    request = tokenize_request(" ".join(["show", *words, *labels]), **symbols)
    features = TokenFeatures([], TOKENIZER)
    rows = features(request)
    assert all(len(row) == len(rows[0]) and 0 <= min(row) <= max(row) < features.size for row in rows)
    assert all(span.first <= span.last < len(rows) and span.kind < TOKENIZER.span_kinds for span in request.spans)
