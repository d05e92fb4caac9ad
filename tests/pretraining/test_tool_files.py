import re
from decimal import Decimal

import pytest

from astgen.pretraining.files import get_tools_directory
from astgen.pretraining.records import build_arguments
from astgen.pretraining.spelled_numbers import list_readings
from astgen.pretraining.tool_files import parse_tool_file, read_tool_file

DEFINITION = """@ ship | Ship a parcel.
city* string | The destination.
origin string | The origin.
count integer | How many.
rate number | The insurance rate.
speed enum(next_day, standard) | The service.
fragile boolean | Whether it breaks.
grid array<array<integer>> | The positions.
"""


def list_calls(examples):
    return [
        (utterance.text, build_arguments(utterance, [examples.tool] * len(utterance.tool_names)))
        for utterance in examples.utterances
    ]


def test_readme_example_is_parsed():
    example = re.search(r"```text\n(.*?)```", (get_tools_directory() / "README.md").read_text(), re.DOTALL)[1]
    [examples], invalid_lines = parse_tool_file(example, "florist")
    assert invalid_lines == []
    assert examples.negatives == ["How long do cut tulips last?"]
    assert list_calls(examples) == [
        (
            "Send two bunches of roses to Leeds today",
            [{"bouquets": [{"count": 2, "flowers": ["rose"]}], "city": "Leeds", "express": True}],
        ),
        (
            "A posy to York and the same to Hull",
            [{"bouquets": [{"count": 1}], "city": "York"}, {"bouquets": [{"count": 1}], "city": "Hull"}],
        ),
    ]


@pytest.mark.parametrize(
    ("line", "text", "arguments"),
    [
        ("within [city,origin Oslo]", "within Oslo", {"city": "Oslo", "origin": "Oslo"}),
        (r"\[x\] to [city a\=b\[0\]]", "[x] to a=b[0]", {"city": "a=b[0]"}),
        ("[city Rome] at [rate 4.5%=0.045]", "Rome at 4.5%", {"city": "Rome", "rate": 0.045}),
        ("[city Rome] [speed Standard]", "Rome Standard", {"city": "Rome", "speed": "standard"}),
        ("[city Rome] [grid.0 1] [grid.0 2]; [grid.1 3]", "Rome 1 2; 3", {"city": "Rome", "grid": [[1, 2], [3]]}),
    ],
)
def test_marks_give_text_and_arguments(line, text, arguments):
    [examples], _ = parse_tool_file(f"{DEFINITION}> {line}", "post")
    assert list_calls(examples) == [(text, [arguments])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("> [count 2] parcels", "call 1 has no mark for the required parameter 'city'"),
        ("> [city Rome] [2:count 2]", "call 2 has no mark"),
        ("> [town Rome]", "no parameter 'town'"),
        ("> [city Rome=Roma]", "takes no '=Roma'"),
        ("> [city Rome] [city Oslo]", "marks it twice"),
        ("> [city Rom]an", "inside a word"),
        ("> [city Rome", "unbalanced"),
        ("> [city Rome] [count several=3]", "'several' of 'count' does not spell 3"),
        ("> [city Rome] [count 2.5]", "has the value 2.5"),
        ("> [city Rome] [speed fast]", "'fast' is not a choice"),
        ("> [city Rome] [fragile glass]", "needs '=true' or '=false'"),
        ("> [city Rome] [grid 1]", "needs an index"),
        ("weight float | The weight.", "unknown type 'float'"),
        ("city string | Again.", "defined twice"),
        ("city.code string | The code.", "is not an object"),
    ],
)
def test_invalid_line_is_reported_with_number_and_cause(line, cause):
    [examples], [invalid_line] = parse_tool_file(DEFINITION + line, "post")
    assert examples.utterances == []
    assert invalid_line.line_number == 9
    assert cause in invalid_line.cause


def test_invalid_line_is_skipped_with_warning(tmp_path):
    path = tmp_path / "post.txt"
    path.write_text(f"{DEFINITION}> to [town Rome]\n> to [city Rome]\n")
    with pytest.warns(UserWarning, match="post.txt, line 9 is skipped"):
        [examples] = read_tool_file(path)
    assert list_calls(examples) == [("to Rome", [{"city": "Rome"}])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("200,000", ["200000"]),
        ("-3.5", ["-3.5"]),
        ("minus forty-two", ["-42"]),
        ("2.5 million", ["2500000"]),
        ("5 percent", ["5", "0.05"]),
        ("3rd", ["3"]),
        ("An", ["1"]),
        ("1,23", []),
        ("two weeks", []),
    ],
)
def test_number_readings(text, expected):
    assert list_readings(text) == list(map(Decimal, expected))


def test_bundled_tool_files_are_valid():
    paths = sorted(get_tools_directory().glob("*.txt"))
    assert paths
    assert [(path.name, line) for path in paths for line in parse_tool_file(path.read_text(), "").invalid_lines] == []
