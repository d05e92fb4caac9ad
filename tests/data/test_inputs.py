import os

import openpyxl
import pytest

from astgen import AstgenError
from astgen.data.inputs import read_request_batches

REQUESTS = ["call f, twice", 'say "größe"']


def read_entries(path, **options):
    return [entry for batch in read_request_batches(str(path), **options) for entry in batch]


def read_content(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode())
    return read_entries(tmp_path / name, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '\ufeffcall f, twice\r\n\r\n say "größe"\r\n'),
        ("a.csv", '"call f, twice"\r\n\r\n"say ""größe"""\r\n'),
        ("a.csv", 'call f, twice;\n;\n"say ""größe""";\n'),
        ("a.csv", 'text\ncall f, twice\n\nsay "größe"\n'),
        ("a.CSV", '\ufeffRequests;\r\n;\r\nId;Text\r\n1;call f, twice\r\n2;"say ""größe"""\r\n'),
        ("a.tsv", 'text\tcode\ncall f, twice\tf()\nsay "größe"\t\n'),
        ("a.jsonl", '{"Text": "call f, twice", "code": "f()"}\n\n"say \\"größe\\""\n'),
        ("a.json", '[{"text": "call f, twice"},\n "say \\"größe\\""]'),
    ],
)
def test_file_formats(tmp_path, name, content):
    assert [(entry.request, entry.error) for entry in read_content(tmp_path, name, content)] == [
        (text, "") for text in REQUESTS
    ]


def test_a_line_of_a_plain_file_is_never_a_header(tmp_path):
    assert [entry.request for entry in read_content(tmp_path, "a.txt", 'text\n"a"\n')] == ["text", '"a"']


def test_another_column_can_be_named(tmp_path):
    assert read_content(tmp_path, "a.csv", "id,Question\n1,why", text_column="question")[0].request == "why"
    with pytest.raises(AstgenError, match="names the column 'query'"):
        read_content(tmp_path, "a.csv", "id,Question\n1,why", text_column="query")


def test_a_row_of_components_is_one_request(tmp_path):
    components = ["name", "cost"]
    assert read_content(tmp_path, "a.csv", "Name,Cost,\nImp,1,", components=components)[0].request == {
        "name": "Imp",
        "cost": "1",
    }
    assert read_content(tmp_path, "a.jsonl", '{"name": "Imp"}', components=components)[0].request == '{"name": "Imp"}'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,a, b\n2,fine", "more cells"),
        ("a.jsonl", '\n{"txet": "a"}\n{"text": "fine"}', "'text' is missing"),
        ("a.jsonl", '\n{oops\n{"text": "fine"}', "not JSON"),
        ("a.jsonl", '\n["call f", "f()"]\n"fine"', r"got the array ['call f', 'f()']"),
    ],
)
def test_a_bad_row_keeps_its_position(tmp_path, name, content, cause):
    bad_entry, valid_entry = read_content(tmp_path, name, content)
    assert (bad_entry.origin.endswith("line 2"), cause in bad_entry.error, valid_entry.request) == (True, True, "fine")


@pytest.mark.parametrize(
    "content",
    [
        "id,request,owner\n1,sort x,ann\n2,reverse y,bob\n",
        "id, request, owner\n1, sort x, ann\n",
        "My requests\n\nTicket id;User request\n1;sort x\n2;reverse y\n",
        "id,request\nsort x\nreverse y\nprint z\n",
        "1\tsort x\n2\treverse y\n",
        "request\nsort x\nreverse y\n",
        "text,text\nsort x,reverse y\n",
    ],
)
def test_table_without_the_column_is_rejected(tmp_path, content):
    with pytest.raises(AstgenError, match=r"no header row that names the column 'text'.*`text_column=`"):
        read_content(tmp_path, "a.csv", content)


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize("line", ["concatenate title, text, footer", "print a; text", "join a, b, c"])
def test_request_that_mentions_the_column_is_not_a_header(tmp_path, line, index):
    lines = ["sort x", "call f, twice", "reverse y"]
    lines.insert(index, line)
    assert [entry.request for entry in read_content(tmp_path, "a.csv", "\n".join(lines))] == lines


def test_ambiguous_header_is_rejected(tmp_path):
    with pytest.raises(AstgenError, match=r"line 2: .* may be a header or a request"):
        read_content(tmp_path, "a.csv", "sort x\njoin title, text, footer\njoin a, b, c")


def test_rows_above_the_header_are_reported(tmp_path, capsys):
    assert [entry.request for entry in read_content(tmp_path, "a.csv", "My list\ntext\nsort x")] == ["sort x"]
    assert "line 2 is the header" in capsys.readouterr().err


def test_quoted_request_may_span_lines(tmp_path):
    entries = read_content(tmp_path, "a.csv", '"sort x,\nthen y"\nreverse y\n')
    assert [(entry.request, entry.origin[-1]) for entry in entries] == [("sort x,\nthen y", "1"), ("reverse y", "3")]


def test_text_column_makes_any_file_a_table(tmp_path):
    assert read_content(tmp_path, "a.txt", "id\task\n1\tsort x", text_column="ask")[0].request == "sort x"


def write_sheet(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)
    return path


@pytest.mark.parametrize("rows", [[[text] for text in REQUESTS], [["id", "Text"], *enumerate(REQUESTS)]])
def test_spreadsheet_with_or_without_a_header(tmp_path, rows):
    assert [entry.request for entry in read_entries(write_sheet(tmp_path / "a.xlsx", rows))] == REQUESTS


def test_spreadsheet_without_the_column_is_rejected(tmp_path):
    with pytest.raises(AstgenError, match="`text_column=`"):
        read_entries(write_sheet(tmp_path / "a.xlsx", [["id", "request"], *enumerate(REQUESTS)]))


def test_pipe_is_read_in_batches_of_the_available_lines():
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor, "rb"), open(write_descriptor, "wb", buffering=0) as pipe:
        batches = read_request_batches(f"/dev/fd/{read_descriptor}")
        pipe.write("first\ngrö".encode()[:-1])
        assert [entry.request for entry in next(batches)] == ["first"]
        pipe.write("ö".encode()[-1:] + b"\n" + b"more\n" * 500)
        assert [entry.request for entry in next(batches)] == ["grö"] + ["more"] * 500
