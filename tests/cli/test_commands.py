import json
import os
import select
import subprocess
import sys

import pytest


def test_actions_prints_the_derivation(run):
    _, out, _ = run("actions", "return x")
    assert out.splitlines() == [
        "ApplyRule(Module)    program root",
        "  ApplyRule(Return)  stmt* body",
        "    ApplyRule(Name)  expr? value",
        "      GenToken('x')  dotted id",
        "  Reduce             stmt* body",
    ]


@pytest.mark.parametrize("arguments", [("actions", "f(x)"), ("generate", "--model=geo", "which states border texas")])
def test_commands_import_no_unused_library(command, arguments):
    result = command(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "typer" in modules
    assert not modules & {"astor", "fastapi", "pooch", "python_calamine", "rich", "sacrebleu", "torch"}


def test_sample_is_seeded(run, python):
    first, repeated, other = (
        run("sample", "--language", "python", "-n", 5, "--seed", seed, "--json")[1] for seed in (1, 1, 2)
    )
    assert first == repeated != other
    assert [python.is_well_formed(json.loads(line)["code"]) for line in first.splitlines()] == [True] * 5


def test_generate_prints_only_the_code(run, tiny_model_directory):
    assert run("generate", "call f with x", "--model", tiny_model_directory) == (0, "f(x)\n", "")


def test_generate_samples(run, tiny_model_directory):
    options = (
        "generate",
        "call f with x",
        "--model",
        tiny_model_directory,
        "--temperature",
        2,
        "--top",
        4,
        "--json",
        "--seed",
        1,
    )
    assert len(json.loads(run(*options)[1])["candidates"]) == 4
    assert run(*options) == run(*options)


def test_input_keeps_its_order_around_a_bad_request(run, tiny_model_directory, tmp_path):
    lines = ["\ufeffcall f with x", "", "x " * 2_000, "set n to 4 "]
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode())
    status, out, err = run("generate", "--input", tmp_path / "in.txt", "--model", tiny_model_directory, "--json")
    first, rejected, last = map(json.loads, out.splitlines())
    assert (first["text"], first["candidates"][0]["code"], last["candidates"][0]["code"]) == (
        lines[0][1:],
        "f(x)",
        "n = 4",
    )
    assert rejected["candidates"] == []
    assert status == 1
    assert "line 3: the request has 2,000 tokens" in err


def test_early_close_prints_a_note(run, tiny_model_directory):
    assert "closed early" in run("generate", "call f with x", "--model", tiny_model_directory, "--max-steps", 6)[2]


def test_train_then_evaluate(run, pairs_file, tmp_path):
    data = ("--data", pairs_file, "--dev", pairs_file, "--language", "python")
    status, out, err = run(
        "train", *data, "--out", tmp_path, "--steps", 60, "--set", "width=32", "--set", "learning-rate=0.02"
    )
    assert (status, out) == (0, "")
    assert "dev exact 100.0" in err
    assert json.loads(run("evaluate", tmp_path, "--data", pairs_file, "--json")[1])["exact"] == 100
    assert "exact match" in run("evaluate", tmp_path, "--data", pairs_file)[1]


def test_data_list_gives_credit(run):
    assert "Oda et al." in run("data", "list")[1]


def test_data_fetch_prints_the_verified_files(run, benchmark_data):
    assert run("data", "fetch", "django")[1].splitlines() == list(map(str, benchmark_data("django").fetch_files()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["actions", "x = ("], "never closed"),
        (["actions", "f(a=1, a=2)"], "repeated"),
        (["sample", "--grammar", "missing.asdl"], "cannot read missing.asdl"),
        (["generate"], "either a request or --input"),
        (["generate", "x", "--model", "nowhere"], "no model 'nowhere'"),
        (["data", "fetch", "imagenet"], "the datasets are: apidocs, atis, atis_jia, conala"),
        (["train", "--out", "unused"], "either a dataset or --data"),
    ],
)
def test_invalid_input_prints_one_error(run, arguments, message):
    status, out, _ = run(*arguments)
    assert status.startswith("error: ")
    assert message in status
    assert not out


def test_low_confidence_prints_a_note(run, tiny_model_directory):
    arguments = ("generate", "purple monkey dishwasher", "--model", tiny_model_directory, "--min-confidence", 0)
    confidence = json.loads(run(*arguments, "--json")[1])["candidates"][0]["confidence"]
    assert f"unsure of this answer (confidence {confidence:.2f})" in run(*arguments, "--unsure-below", 1)[2]
    assert not run(*arguments, "--unsure-below", confidence / 2)[2]


def test_evaluate_shows_the_misses_of_a_spreadsheet(run, tiny_model_directory, tmp_path):
    (tmp_path / "a.csv").write_text("Ask;Want\ncall f with x;f(x)\nset n to 4;n = 5\n")
    out = run(
        "evaluate", tiny_model_directory, "--data", tmp_path / "a.csv", "--text-column=ask", "--code-column=want"
    )[1]
    assert "1 wrong value" in out
    assert out.splitlines()[-1].split() == ["n", "=", "5", "|", "n", "=", "4"]


def test_dataset_in_another_language_is_rejected(run):
    status, out, _ = run("evaluate", "geo", "geo")
    assert not out
    assert status == "error: geo is in lambda, and the model writes lambda-typed, as these do: geo880_ccg"


def test_ccg_entries_as_lexicon_name_the_setting(run, pairs_file, tmp_path):
    (entries := tmp_path / "seed.lex").write_text("oslo :- NP : oslo")
    status, *_ = run(
        "train", "--data", pairs_file, "--language", "python", "--lexicon", entries, "--out", tmp_path / "m"
    )
    assert "--lexicon takes" in status
    assert status.endswith("lexicons=FILE")


def test_stdin_is_answered_while_the_pipe_is_open():
    arguments = [sys.executable, "-m", "astgen", "generate", "--model", "geo", "--input", "-"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        for state in (b"texas", b"ohio"):
            process.stdin.write(b"what is the capital of " + state + b"\n")
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == b"(capital:<s,c> " + state + b":s)\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "name", "content", "expected"),
    [
        (["generate", "--model=geo", "--input"], "a.csv", "id,request,owner\n1,a b,c", "with --text-column,"),
        (["generate", "--model=geo", "--input"], "a.jsonl", '{"request": "a"}', "with --text-column\n"),
        (["evaluate", "geo", "--data"], "a.csv", "text,code\nohio,ohio:s\nb,(", "pass --skip-bad-rows."),
        (["evaluate", "geo", "--data"], "a.csv", "`beam=1`,b", "'`beam=1`,b'); name other columns with --text-column"),
    ],
)
def test_errors_name_flags(run, tmp_path, arguments, name, content, expected):
    (tmp_path / name).write_text(content)
    status, _, stderr = run(*arguments, tmp_path / name)
    assert expected in f"{status}{stderr}"


def test_train_searches_import_paths(run, tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "colors.lark").write_text('COLOR: "red" | "blue"\n')
    (grammar := tmp_path / "paint.lark").write_text('start: "paint" COLOR\n%import colors.COLOR\n%ignore " "\n')
    (data := tmp_path / "pairs.csv").write_text("text,code\nmake it red,paint red\nmake it blue,paint blue\n")
    arguments = ("train", "--data", data, "--grammar", grammar, "--out", tmp_path / "model", "--steps", 1)
    assert "cannot find colors.lark" in run(*arguments)[0]
    assert run(*arguments, "--set", "width=32", "--import-path", library)[0] == 0
