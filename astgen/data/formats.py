"""Readers for the files of the benchmark datasets. Each takes a split's files and its entry in the spec."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from astgen.data.examples import Example, deduplicate_examples
from astgen.languages import language
from astgen.resources import read_text
lazy from astgen.augmentation.idiom_pairs import generate_training_pairs, generate_validation_pairs
lazy from astgen.augmentation.renaming import generate_variants

_BUCKET_COUNT = 12
_FIRST_WORD = re.compile(r"@|\w+")
# What a bare block header or decorator needs around it to be a statement.
_PREFIXES = {"elif": "if True: pass\n", "else": "if True: pass\n", "except": "try: pass\n", "finally": "try: pass\n"}
_SUFFIXES = {"try": "\nexcept: pass", "@": "\ndef dummy(): pass"}


def _read_parallel_lines(
    files: list[Path], repair_code: Callable[[str], str], first_line: int = 1, last_line: int | None = None
) -> list[Example]:
    """`files` are the requests and the code, with one example per line."""
    texts, codes = (read_text(path).removesuffix("\n").split("\n")[first_line - 1 : last_line] for path in files)
    code_path = str(files[-1])
    return [
        Example(text.strip(), repair_code(code.strip()), f"{code_path}, line {line_number}")
        for line_number, (text, code) in enumerate(zip(texts, codes, strict=True), first_line)
    ]


def complete_header(line: str) -> str:
    """Completes a bare block header or decorator to a statement, as the papers on Django do."""
    keyword = match[0] if (match := _FIRST_WORD.match(line)) else ""
    body = " pass" if line.endswith(":") else ""
    return f"{_PREFIXES.get(keyword, '')}{line}{body}{_SUFFIXES.get(keyword, '')}"


def _read_django(files: list[Path], split: Mapping[str, Any]) -> list[Example]:
    return _read_parallel_lines(files, complete_header, *split["lines"])


def _read_hearthstone(files: list[Path], _split: Mapping[str, Any]) -> list[Example]:
    # One example lacks the line break after a backslash.
    return _read_parallel_lines(files, lambda code: code.replace("§", "\n").replace(" \\ ", " \\\n").strip())


def _read_conala(files: list[Path], split: Mapping[str, Any]) -> list[Example]:
    """A question's examples are similar, so a split takes whole questions, in `buckets` by the hash of their id."""
    return [
        Example(record["rewritten_intent"] or record["intent"], record["snippet"], f"{files[0]}, item {item_number}")
        for item_number, record in enumerate(json.loads(read_text(files[0])), 1)
        if crc32(str(record["question_id"]).encode()) % _BUCKET_COUNT in split.get("buckets", range(_BUCKET_COUNT))
    ]


def _read_api_documentation(files: list[Path], _split: Mapping[str, Any]) -> list[Example]:
    """The snippets were generated from signatures; those that are not valid Python are omitted."""
    python = language("python")
    records = enumerate(map(json.loads, read_text(files[0]).splitlines()), 1)
    examples = (
        Example(record["intent"], record["snippet"], f"{files[0]}, line {line_number}")
        for line_number, record in records
    )
    return [example for example in deduplicate_examples(examples) if python.is_well_formed(example.code)]


def _read_idioms(files: list[Path], split: Mapping[str, Any]) -> list[Example]:
    """Generates `pairs` examples. If `files` has CoNaLa's file, each of its examples can add `variants` more."""
    generate = generate_validation_pairs if split.get("held_out") else generate_training_pairs
    examples = [Example(*pair) for pair in generate(split["pairs"])]
    if files:
        rng = Random(0)
        for text, code, origin in _read_conala(files, split):
            examples += [Example(*pair, origin) for pair in generate_variants(str(text), code, split["variants"], rng)]
    return examples


def _read_tab_separated(files: list[Path], split: Mapping[str, Any]) -> list[Example]:
    examples = []
    for path in files:
        for line_number, line in enumerate(read_text(path).splitlines(), 1):
            text, form = line.split("\t")
            unclosed_count = form.count("(") - form.count(")") if split.get("close_brackets") else 0
            examples.append(Example(text.strip(), form.strip() + " )" * unclosed_count, f"{path}, line {line_number}"))
    return examples


def _read_ccg(files: list[Path], _split: Mapping[str, Any]) -> list[Example]:
    """Each example is a question, its logical form and an empty line."""
    examples = []
    for path in files:
        lines = [
            (line_number, line.strip())
            for line_number, line in enumerate(read_text(path).splitlines(), 1)
            if line.strip()
        ]
        for (line_number, text), (_, form) in zip(lines[::2], lines[1::2], strict=True):
            examples.append(Example(text, form, f"{path}, line {line_number}"))
    return examples


def read_noun_phrases(path: Path, mark: str) -> list[tuple[str, str]]:
    """Lines such as `salt lake city :- NP : salt_lake_city:ci`. `mark` goes before each type."""
    entries = re.findall(r"(?m)^(.+?)\s*:- NP :\s*(\S+):(\w+)\s*$", read_text(path))
    return [(phrase, f"{name}:{mark}{type_name}") for phrase, name, type_name in entries]


READERS: dict[str, Callable[[list[Path], Mapping[str, Any]], list[Example]]] = {
    "api-documentation": _read_api_documentation,
    "ccg": _read_ccg,
    "idioms": _read_idioms,
    "tab-separated": _read_tab_separated,
    "django": _read_django,
    "conala": _read_conala,
    "hearthstone": _read_hearthstone,
}
