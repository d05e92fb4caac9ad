import csv
import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import AstgenError
from astgen.data import files
from astgen.data.examples import BadRows

PAIRS = [("call f, twice", "f(f(1, 2))"), ("größe", "x = 'a;b'")]


def read_examples(data, *columns):
    examples = files.read_examples(data, bad_rows := BadRows(), *columns)
    bad_rows.raise_errors()
    return examples


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            '{"text": "call f, twice", "code": "f(f(1, 2))"}\n\n{"Text": "größe", "CODE": "x = \'a;b\'", "n": 1}',
        ),
        ("a.json", '[{"text": "call f, twice", "code": "f(f(1, 2))"}, {"text": "größe", "code": "x = \'a;b\'"}]'),
        ("a.csv", 'text,code\n"call f, twice","f(f(1, 2))"\ngröße,x = \'a;b\'\n'),
        ("a.csv", "\ufeffMy pairs;\r\n;\r\nText;Code\r\ncall f, twice;f(f(1, 2))\r\n;\r\ngröße;\"x = 'a;b'\"\r\n"),
        ("a.jsonl", '["call f, twice", "f(f(1, 2))"]\n["größe", "x = \'a;b\'"]\n'),
        ("a.txt", '["Code", "Text"]\n["f(f(1, 2))", "call f, twice"]\n["x = \'a;b\'", "größe"]'),
        ("a.json", '[\n["call f, twice", "f(f(1, 2))"],\n["größe", "x = \'a;b\'"]\n]'),
        ("a.csv", 'text,code\n"call f, twice","f(f(1, 2))"\n\ufefftext,code\ngröße,x = \'a;b\'\n'),
        ("a.tsv", "id\tcode\ttext\n1\tf(f(1, 2))\tcall f, twice\n2\tx = 'a;b'\tgröße\n"),
    ],
)
def test_file_formats(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert [example[:2] for example in read_examples(tmp_path / name)] == PAIRS


def test_rows_in_memory():
    assert [
        example[:2] for example in read_examples([PAIRS[0], dict(zip(("text", "code"), PAIRS[1], strict=True))])
    ] == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            b'{"text": "a"}\n{"text": "b", "code": "b"}\n{oops',
            "(?s)2 bad rows.*line 1: 'code'.*line 3: not JSON",
        ),
        ("a.csv", b'text,code\n"a\nb",c\ncall,f(1, 2)', "line 4: more cells than columns"),
        ("a.csv", b'text,code\na,"f(\nb,c\n', "line 2: unexpected end.*runs to line 3"),
        ("a.csv", b"question,answer\na,b", "no header row.*question,answer.*`text_column=`"),
        ("a.jsonl", b'{"question": "a", "code": "b"}', "no 'text', only \\['question', 'code'\\]"),
        ("a.csv", b"text,code\n", "no examples"),
        ("a.jsonl", b'["a", "b", "c"]\n["a", "b"]', r"line 1: expected an object.*pair, got \['a', 'b', 'c'\]"),
        ("a.json", b'{\n"rows": [{"text": "a", "code": "b"}]\n}', r"no 'text', only \['rows'\]"),
        ("a.json", b'[\n{"text": "a", "code": "b"},\n]', "a.json: not JSON"),
        ("a.tsv", b'text\tcode\ngreet me\t"a, b"', "line 2: the double quotes of"),
        ("a.tsv", b'text\tcode\na b\t"""a"""\nc\t"hi".upper()', "line 3: the double quotes of"),
        ("a.xlsx", b"text,code\na,b", "cannot read .* as a spreadsheet"),
        ("a.csv", b"", "no examples"),
        ("a.csv", "text,code\né,x".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_the_line_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AstgenError, match=message):
        read_examples(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "Question;Text;SQL\nask;note;f()"), ("a.jsonl", '{"QUESTION": "ask", "text": "note", "sql": "f()"}')],
)
def test_other_columns_can_be_named(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_examples(tmp_path / name, "question", "Sql")[0][:2] == ("ask", "f()")


def test_data_frame():
    frame = pytest.importorskip("pandas").DataFrame(PAIRS, columns=["Text", "Code"])
    assert [example[:2] for example in read_examples(frame)] == PAIRS


CELLS = st.text('ab ,;"\t|\né', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.sampled_from(",;\t"), st.booleans())
def test_any_table_that_a_spreadsheet_writes_reads_back(tmp_path_factory, pairs, separator, titled):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("Pairs", "")] * titled + [("Text", "Code"), ("", ""), *pairs])
    assert [example[:2] for example in read_examples(path)] == pairs


@pytest.mark.parametrize(
    "codes", [['"hello"'], ['"hi".upper()'], ['"a b"', "x"], ['"a" + "b"', '""', '"a, b"'], ['print("a")', '"a, b"']]
)
def test_plain_tsv_keeps_its_quotes(tmp_path, codes):
    (tmp_path / "a.tsv").write_text("text\tcode\n" + "".join(f"say it\t{code}\n" for code in codes))
    assert [example.code for example in read_examples(tmp_path / "a.tsv")] == codes


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_quoted_tsv_is_unquoted(tmp_path, quoting):
    pairs = [("say it", '"hello"'), ("shout", '"hi".upper()'), ("two", "a\nb"), ("plain", "f(1, 2)")]
    with (tmp_path / "a.tsv").open("w", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=quoting).writerows([("text", "code"), *pairs])
    assert [example[:2] for example in read_examples(tmp_path / "a.tsv")] == pairs


def test_json_lines_with_a_single_pair(tmp_path):
    (tmp_path / "a.jsonl").write_text('["call f", "f()"]\n')
    assert [example[:2] for example in read_examples(tmp_path / "a.jsonl")] == [("call f", "f()")]


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_spreadsheet_is_read_from_the_sheet_with_the_columns(tmp_path):
    pairs = [*PAIRS, ("a number", 42), ("a boolean", True), ("a string", '"hello"')]
    rows = [[], [None, "My pairs"], [None, " Text", "CODE"], [], *([None, *pair] for pair in pairs)]
    examples = read_examples(write_workbook(tmp_path / "a.xlsx", Notes=[["see Pairs"]], Pairs=rows))
    assert [example[:2] for example in examples] == [(text, str(code)) for text, code in pairs]
    assert examples[0].origin.endswith("sheet 'Pairs', row 5")


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"A": [["text", "code"], ["a", datetime.date(2026, 1, 2)]]}, "row 2: 'code' must be text, got datetime"),
        ({"A": [["text", "code"], ["a", "#NAME?"]]}, "row 2: 'code' must be text, got .*NAME"),
        ({"A": [["question", "answer"], ["a", "b"]]}, "no header row.*question.*`text_column=`"),
        ({"train": [["text", "code"]], "test": [["text", "code"]]}, r"several sheets \('train', 'test'\)"),
        ({}, "no examples"),
    ],
)
def test_invalid_spreadsheet_names_the_cause(tmp_path, sheets, message):
    with pytest.raises(AstgenError, match=message):
        read_examples(write_workbook(tmp_path / "a.xlsx", **sheets))
