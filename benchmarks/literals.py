"""How often an answer holds the exact value of the literal in its request.

    python benchmarks/literals.py [--count N] [--seed N] [--model python|device] [--misses]

A case is a random literal of some kind in a random form of request. The `development` forms were used while the reader
and the coverage penalties were tuned, and the `held-out` forms were not. `device` is a small language whose model is
trained here, on plain integers, decimals, words and quoted strings only.
"""

import argparse
import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import NamedTuple

import astgen
from astgen.encoding.literals import spell_number

type Value = int | float | str


class Sample(NamedTuple):
    typed: str
    values: tuple[Value, ...]


class Case(NamedTuple):
    kind: str
    request: str
    values: tuple[Value, ...]


class Outcome(NamedTuple):
    case: Case
    code: str
    confidence: float
    is_exact: bool


def draw_word(rng: Random) -> str:
    return "".join(rng.choices(ascii_lowercase, k=rng.randint(4, 8)))


def draw_decimal(rng: Random) -> str:
    return f"{rng.randint(0, rng.choice([3, 99]))}.{rng.choice(['', '0', '2', '7', '14'])}{rng.randint(1, 9)}"


def create_number(typed: str) -> Sample:
    return Sample(typed, (ast.literal_eval(typed),))


def create_quoted(value: str, rng: Random) -> Sample:
    quote = rng.choice("'\"")
    return Sample(f"{quote}{value}{quote}", (value,))


def create_bare(value: str) -> Sample:
    return Sample(value, (value,))


def draw_grouped(rng: Random) -> Sample:
    value = rng.choice([1000 * rng.randint(1, 999), rng.randint(1000, 99_999_999)])
    return Sample(f"{value:,}", (value,))


def draw_number_words(rng: Random) -> Sample:
    head, tail = rng.randint(2, 9), rng.randint(3, 99)
    return rng.choice(
        [
            Sample(spell_number(tail), (tail,)),
            Sample(spell_number(tail).replace(" ", "-"), (tail,)),
            Sample(f"{spell_number(head)} hundred and {spell_number(tail)}", (100 * head + tail,)),
            Sample(f"{spell_number(tail)} thousand", (1000 * tail,)),
            Sample(f"{head} million", (head * 10**6,)),
        ]
    )


def draw_range(rng: Random) -> Sample:
    low = rng.randint(3, 90)
    high = low + rng.randint(2, 400)
    return Sample(f"{low}{rng.choice('--\N{EN DASH}')}{high}", (low, high))


def draw_unit(rng: Random) -> Sample:
    value = rng.randint(3, 999)
    return Sample(f"{value}{rng.choice(['s', 'ms', 'kg', 'px', 'cm', 'MB'])}", (value,))


def draw_windows_path(rng: Random) -> str:
    directory, stem = rng.choice(["temp", "Users\\ann", "bin", "reports\\2024"]), rng.choice(["new", "table", "x1"])
    return f"{rng.choice('CD')}:\\{directory}\\{stem}.{rng.choice(['txt', 'csv'])}"


def draw_posix_path(rng: Random) -> str:
    root = rng.choice(["${HOME}", "$HOME", "~", "..", ".", "/var/log", "data", "/srv/app-2"])
    return f"{root}/{rng.choice(['', 'v1.2/', '2024-01/', '.cache/'])}{draw_word(rng)}.{rng.choice(['txt', 'json'])}"


def draw_url(rng: Random) -> str:
    return f"https://{draw_word(rng)}.org/{rng.choice(['', 'a/b.html', 'api/v2?id=17&x=a', 'docs#part-3'])}"


def draw_name(rng: Random) -> Sample:
    name = rng.choice(
        ["नाम", "सूची", "données", "größe", "año", "имя", "λίστα", "名前", "ชื่อ", "قائمة", "이름", "số_điểm"]
    )
    return Sample(unicodedata.normalize(rng.choice(["NFC", "NFD"]), name), (name,))


PATTERNS = [r"\d+", r"\bcat\b", r"(\w+)\s\1", r"[a-z]+\.txt", r"^\s*#", r"\t\d{2}"]
# Each kind has the group of forms that it fits, and a function that draws a sample.
KINDS: dict[str, tuple[str, Callable[[Random], Sample]]] = {
    "integer": ("number", lambda rng: create_number(str(rng.randint(3, 10 ** rng.randint(1, 7))))),
    "negative integer": ("number", lambda rng: create_number(f"-{rng.randint(3, 999)}")),
    "decimal": ("number", lambda rng: create_number(draw_decimal(rng))),
    "negative decimal": ("number", lambda rng: create_number(f"-{draw_decimal(rng)}")),
    "leading point": ("number", lambda rng: create_number(f".{rng.randint(1, 99)}")),
    "thousands": ("number", draw_grouped),
    "exponent": ("number", lambda rng: create_number(f"{rng.choice(['1', '2.5'])}e{rng.choice(['-3', '-9', '6'])}")),
    "number words": ("number", draw_number_words),
    "unit": ("number", draw_unit),
    "range": ("range", draw_range),
    "string": ("string", lambda rng: create_quoted(f"{draw_word(rng)}{rng.choice(['', ' 42', ', ok!', '-é'])}", rng)),
    "empty string": ("string", lambda rng: create_quoted("", rng)),
    "escape": ("string", lambda rng: rng.choice([Sample(r'"\n"', ("\n",)), Sample(r"'a\tb'", ("a\tb",))])),
    "regular expression": ("pattern", lambda rng: create_quoted(rng.choice(PATTERNS), rng)),
    "template": ("template", lambda rng: create_quoted(rng.choice([r"\2\1", r"\1-\2", r"<\g<1>>", r"\1\n"]), rng)),
    "quoted Windows path": ("path", lambda rng: create_quoted(draw_windows_path(rng), rng)),
    "Windows path": ("path", lambda rng: create_bare(draw_windows_path(rng))),
    "POSIX path": ("path", lambda rng: create_bare(draw_posix_path(rng))),
    "URL": ("url", lambda rng: create_bare(draw_url(rng))),
    "name": ("name", draw_name),
}

# By model, set and group. Forms are separated by bars.
FORMS = {
    ("python", "development"): {
        "number": "divide total by {}|check if x is greater than {}|multiply price by {}|append {} to nums|set x to {}"
        "|subtract {} from balance|keep the numbers in values that are less than {}",
        "range": "random number between {}|pick a random integer from {}",
        "string": "replace '-' with {} in phone|set name to {}|check if line is equal to {}|append {} to words",
        "pattern": "find all matches of the regex {} in text|split line on the pattern {}",
        "template": 'replace the regex "(a)(b)" with {} in text',
        "path": "delete the file {}|check if {} exists|read the file {}",
        "url": "set link to {}|append {} to urls",
        "name": "length of {}|sort {} in descending order",
    },
    ("python", "held-out"): {
        "number": "add {} to every element of scores|is speed at least {}|count how many times {} occurs in data"
        "|increase offset by {}|remove {} from the list readings|what is rate times {}?|the larger of y and {}",
        "range": "generate a random int in the range {}|check whether age is between {}",
        "string": "join parts with {}|count the occurrences of {} in tokens|remove {} from the list tags|print {}",
        "pattern": "does s match the regex {}|remove everything that matches the pattern {} from body",
        "template": r"substitute the pattern '(\w+) (\w+)' with {} in title",
        "path": "get the size of the file {}|read the lines of {}|write report to the file {}|file extension of {}",
        "url": "check if address starts with {}|remove {} from the list links",
        "name": "reverse the list {}|convert {} to uppercase|sum of {}",
    },
    ("device", "development"): {
        "number": "pause {}|set the level to {}|pause for {} seconds and then go to kitchen",
        "range": "sweep between {}",
        "string": "say {}",
        "pattern": "say {}",
        "template": "say {}",
        "path": "open {}",
        "url": "open {}",
        "name": "go to {}",
    },
    ("device", "held-out"): {
        "number": "wait {} seconds|adjust the level to {}|say 'done' and then set the level to {}",
        "range": "sweep from {}|scan from {} and then go to dock",
        "string": "announce {} and then pause 5",
        "pattern": "announce {}",
        "template": "announce {}",
        "path": "load the file {}|pause 3 and then open {}",
        "url": "load {} and then go to lab",
        "name": "drive to {} and then pause 8",
    },
}

DEVICE_GRAMMAR = r"""
start: command+
?command: "wait" SIGNED_NUMBER ";"                -> wait
        | "level" SIGNED_NUMBER ";"               -> level
        | "sweep" SIGNED_NUMBER SIGNED_NUMBER ";" -> sweep
        | "say" ESCAPED_STRING ";"                -> say
        | "open" ESCAPED_STRING ";"               -> open
        | "goto" ESCAPED_STRING ";"               -> goto
%import common (SIGNED_NUMBER, ESCAPED_STRING, WS)
%ignore WS
"""
DEVICE_WORDINGS = {
    "wait {number};": ["pause {number}", "pause for {number} seconds", "wait {number} seconds"],
    "level {number};": ["set the level to {number}", "adjust the level to {number}"],
    "sweep {low} {high};": [
        "sweep between {low} and {high}",
        "sweep from {low} to {high}",
        "scan from {low} to {high}",
    ],
    'say "{phrase}";': ['say "{phrase}"', "say '{phrase}'", 'announce "{phrase}"', "announce '{phrase}'"],
    'open "{path}";': ["open {path}", 'open "{path}"', "load the file {path}", "load the file '{path}'", "load {path}"],
    'goto "{word}";': ["go to {word}", "drive to {word}"],
}


def draw_device_command(rng: Random) -> tuple[str, str]:
    slots = {
        "number": rng.choice([rng.randint(1, 99), rng.randint(1, 9999), draw_decimal(rng)]),
        "low": rng.randint(1, 50),
        "high": rng.randint(51, 500),
        "phrase": " ".join(draw_word(rng) for _ in range(rng.randint(1, 3))),
        "path": f"{rng.choice(['', 'docs/', '/tmp/'])}{draw_word(rng)}.txt",
        "word": draw_word(rng),
    }
    code = rng.choice(list(DEVICE_WORDINGS))
    return rng.choice(DEVICE_WORDINGS[code]).format_map(slots), code.format_map(slots)


def train_device_model(directory: Path) -> astgen.Model:
    rng, pairs = Random(0), []
    for _ in range(600):
        texts, codes = zip(*(draw_device_command(rng) for _ in range(rng.randint(1, 2))), strict=True)
        pairs.append({"text": " and then ".join(texts), "code": " ".join(codes)})
    grammar = directory / "device.lark"
    grammar.write_text(DEVICE_GRAMMAR, encoding="utf-8")
    settings = {"width": 64, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "precision": "float32"}
    return astgen.train(
        data=pairs, grammar=grammar, out=directory / "model", steps=300, settings=settings, device="cpu", quiet=True
    )


def generate_cases(model_name: str, form_set: str, count: int, seed: int) -> Iterator[Case]:
    """`count` cases, spread evenly over the kinds."""
    rng, kinds = Random(seed), list(KINDS)
    for index in range(count):
        kind = kinds[index % len(kinds)]
        group, draw_sample = KINDS[kind]
        sample, form = draw_sample(rng), rng.choice(FORMS[model_name, form_set][group].split("|"))
        yield Case(kind, form.replace("{}", sample.typed), sample.values)


def list_python_values(code: str) -> list[Value]:
    """The constants and names of `code`, read by CPython's parser."""
    values: list[Value] = []
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float()) as operand):
                operand.value = -operand.value  # the walk reaches the operand later
            case ast.Constant(value=value) | ast.Name(id=value):
                values.append(value)
    return values


def list_device_values(code: str) -> list[Value]:
    tokens = re.findall(r'"(?:\\.|[^"\\])*"|[-+.\d][-+.\de]*', code)
    # A name is the same in either normal form.
    return [unicodedata.normalize("NFC", json.loads(token)) if token[0] == '"' else float(token) for token in tokens]


def run_cases(model: astgen.Model, model_name: str, cases: Iterable[Case]) -> Iterator[Outcome]:
    list_values = list_python_values if model_name == "python" else list_device_values
    for case in cases:
        best = model.candidates(case.request, top=1)[0]
        values = list_values(best.code)
        yield Outcome(case, best.code, best.confidence, all(value in values for value in case.values))


def print_report(title: str, outcomes: Sequence[Outcome], show_misses: bool) -> None:
    misses = [outcome for outcome in outcomes if not outcome.is_exact]
    confident_count = sum(outcome.confidence >= 0.5 for outcome in misses)
    print(f"{title}: {1 - len(misses) / len(outcomes):.2%} exact; {confident_count} misses at confidence 0.5 or more")
    for kind, count in Counter(outcome.case.kind for outcome in misses).most_common():
        print(f"  {kind}: {count} misses")
    if show_misses:
        for outcome in misses:
            print(f"    {outcome.case.request}  ->  {outcome.code!r} ({outcome.confidence:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000, help="cases for each model and set of forms")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", choices=("python", "device"), action="append")
    parser.add_argument("--misses", action="store_true", help="list each miss")
    arguments = parser.parse_args()
    for name in arguments.model or ("python", "device"):
        with TemporaryDirectory() as directory:
            model = astgen.load("python") if name == "python" else train_device_model(Path(directory))
        for form_set in ("development", "held-out"):
            cases = generate_cases(name, form_set, arguments.count, arguments.seed)
            print_report(f"{name}, {form_set} forms", list(run_cases(model, name, cases)), arguments.misses)


if __name__ == "__main__":
    main()
