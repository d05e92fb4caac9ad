import pytest
from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen.encoding.guided.records import GuidedStepFields
from astgen.encoding.guided.vocabulary import GuidedVocabulary
from astgen.encoding.tokens import Tokenizer
from astgen.nn.subwords import SubwordConfig
from astgen.nn.wordpiece import SPECIAL_PIECES

TOKENIZER = Tokenizer(phrase_words=12, free_phrases=True)
SUBWORDS = SubwordConfig(SPECIAL_PIECES, 2, 1, 2, 1, 8, 1e-5)
INTEGER, NUMBER = {"type": "integer"}, {"type": "number"}


def list_offered_values(text, **properties):
    """The values that the first of `properties` can copy from `text`."""
    language = astgen.language(schema={"type": "object", "properties": properties})
    vocabulary = GuidedVocabulary(language, TOKENIZER, SUBWORDS)
    request = vocabulary.encode_request(TOKENIZER(text))
    state = language.system.apply_forced(language.start_state())
    mask = vocabulary.get_masks(GuidedStepFields(*vocabulary.encode_step(state, 0, request)), request).copied
    return {span.text for span, is_admitted in zip(request.source.spans, mask[::2], strict=True) if is_admitted}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("timer for 25 minutes", {"1500"}),
        ("timer for twenty five mins", {"1500"}),
        ("wait 45s", {"45"}),
        ("wait 5m", {"300"}),
        ("wait 1h30m", {"5400"}),
        ("wait 1 hour and 30 minutes", {"5400"}),
        ("wait half an hour", {"1800"}),
        ("wait an hour and a half", {"5400"}),
        ("start my 10-minute timer", {"600"}),
        ("wait 2 minutes, then 3 hours", {"120", "10800"}),
        ("wait 90", {"90"}),
        ("wait 2 months", set()),
    ],
)
def test_duration_in_seconds(text, expected):
    assert list_offered_values(text, seconds=INTEGER) == expected


@pytest.mark.parametrize(
    ("text", "name", "description", "expected"),
    [
        ("sleep 2 seconds", "delay_ms", "", {"2000"}),
        ("run 5 km", "distance", "The distance in meters.", {"5000"}),
        ("heat to 212 degrees Fahrenheit", "target", "Temperature (Celsius).", {"100"}),
        ("pay $12.50", "amount_cents", "", {"1250"}),
        ("over 18 months", "term", "The number of years.", {"1.5"}),
        ("at 20 km/h", "distance", "In meters.", {"20"}),
        ("at 20 km", "speed", "In meters per second.", {"20"}),
        ("pause 3 hours", "length", "In minutes or seconds.", {"3"}),
        ("costs 21.50", "price", "", {"21.5"}),
        ("at 15%", "rate", "", {"15", "0.15"}),
    ],
)
def test_unit_of_field(text, name, description, expected):
    assert list_offered_values(text, **{name: NUMBER | {"description": description}}) == expected


def test_fraction_does_not_fill_integer_field():
    assert list_offered_values("wait 90 seconds", minutes=INTEGER) == set()


def test_sibling_fields_take_their_own_units():
    assert list_offered_values("2 hours 30 minutes", minutes=INTEGER, hours=INTEGER) == {"30"}


def test_unit_field_disables_conversion():
    assert list_offered_values("5 km", meters=NUMBER, unit={"type": "string"}) == {"5"}


@pytest.mark.parametrize(
    ("text", "schema", "expected"),
    [
        ("on March 5th, 2023", {"format": "date"}, "2023-03-05"),
        ("on the 5th of Sept 2023", {"description": "As DD/MM/YYYY."}, "05/09/2023"),
        ("at 7:30pm", {"description": "The time, as HH:MM."}, "19:30"),
        ("at 12 am", {"pattern": r"^\d\d:\d\d$"}, "00:00"),
    ],
)
def test_formatted_dates_and_times(text, schema, expected):
    values = list_offered_values(text, when={"type": "string"} | schema)
    assert {value for value in values if any(map(str.isdigit, value))} == {expected}


@given(st.integers(1, 999), st.integers(1, 59))
def test_compound_duration_is_exact(hours, minutes):
    assert list_offered_values(f"{hours} hours {minutes} minutes", seconds=INTEGER) == {
        str(3600 * hours + 60 * minutes)
    }


@given(st.text("0123456789 .-$%/^:xhms\u00b0\u0130e", min_size=1, max_size=30).filter(str.strip))
def test_any_text_offers_only_numbers(text):
    for value in list_offered_values(f"wait {text}", seconds=NUMBER):
        assert float(value) == float(value)
