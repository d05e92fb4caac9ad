"""Decodes with random weights over random schemas, and validates every output with the `jsonschema` library.

python benchmarks/schemas.py --count 10000
"""

import argparse
import json
import statistics
import time
from random import Random
from typing import Any

from jsonschema import Draft202012Validator
from random_schemas import create_random_schema

import astgen
from astgen.encoding.tokens import Tokenizer
from astgen.encoding.vocabulary import Vocabulary
from astgen.model.neural import NeuralModel
from astgen.nn.config import NetworkConfig
from astgen.nn.network import create_random_network

_DECODES_PER_SCHEMA = 10
_MAX_EXTRA_STEPS = 40  # beyond those of the shortest derivation
# Texts to copy: valid ones of each type and format, and ones that are nearly valid.
_WORDS = """
    0 1 2 5 5.0 007 -3 -1.5 0.3 .5 19.99 1000 1,200 1e3 1e999 NaN twenty true null ABC ABCD 555-0100 slab notes.txt on
    2024-02-29 2023-02-29 09:30:00Z 25:00:00Z 2024-05-01T09:30:00+02:00 P3D PT ann@example.com ann@ 192.0.2.7
    192.0.2.300 https://example.com/a?b=c 2001:db8::1 123e4567-e89b-12d3-a456-426614174000 x_offset created_at id name
    "" "two größe
""".split()  # noqa: SIM905
_PIECES = [(text, is_final) for text in ("a", "1", "-", " ", '"', "\\", "\n", "x_") for is_final in (True, False)]


def list_errors(schemas: dict[str, Any], language: astgen.Language, code: str, tree: astgen.Tree) -> list[str]:
    """`schemas` holds the parameters of each tool, or one schema under the empty name."""
    if "" in schemas:
        values = [("", json.loads(code))]
    else:
        values = [(call["name"], call["arguments"]) for call in language.convert_to_value(tree)]
    errors = [
        error.message
        for name, value in values
        for error in Draft202012Validator(
            schemas[name], format_checker=Draft202012Validator.FORMAT_CHECKER
        ).iter_errors(value)
    ]
    if language.canonical(language.parse(code)) != language.canonical(tree):
        errors.append("the code parses to a different tree")
    return errors


def check_decodes(count: int, seed: int) -> bool:
    """Half of the languages are tool lists, and half of the decodes are sampled. Returns whether any is invalid."""
    rng, config = Random(seed), NetworkConfig(width=32, heads=2, encoder_layers=1, decoder_layers=1)
    build_seconds = []
    decode_count = invalid_count = closed_count = caught_count = rejected_count = 0
    while decode_count < count:
        index = len(build_seconds)
        names = rng.sample(["find", "shop.order", "get-status"], rng.randint(1, 3)) if index % 2 else [""]
        schemas = {name: create_random_schema(rng, is_object=bool(name)) for name in names}
        tools = [{"name": name, "parameters": schema} for name, schema in schemas.items()]
        start_time = time.process_time()
        try:
            language = astgen.language(tools=tools) if index % 2 else astgen.language(schema=schemas[""])
        except astgen.AstgenError as error:
            if "unsatisfiable" not in str(error) and "limit" not in str(error):
                raise
            rejected_count += 1
            continue
        build_seconds.append(time.process_time() - start_time)
        vocabulary = Vocabulary(language, Tokenizer(), _WORDS, _PIECES)
        network = create_random_network(config, vocabulary, seed * count + index, scale=1 + index % 5)
        model = NeuralModel(language, network, language.system.start().min_total_steps + _MAX_EXTRA_STEPS)
        texts = [" ".join(rng.sample(_WORDS, 15)) for _ in range(min(_DECODES_PER_SCHEMA, count - decode_count))]
        is_sampled = index % 4 < 2
        for [best] in model.stream_samples(texts, 1, 1.0, index) if is_sampled else model.stream(texts):
            if errors := list_errors(schemas, language, best.code, best.tree):
                invalid_count += 1
                print(f"{best.code!r} under {json.dumps(schemas)}: {errors}", flush=True)
            closed_count += best.closed_early
        decode_count += len(texts)
        caught_count += model.caught
    print(f"{decode_count:,} decodes over {len(build_seconds):,} languages: {invalid_count} invalid")
    print(f"  {closed_count:,} closed early; the final check rejected {caught_count} trees")
    print(f"  {rejected_count:,} further languages were rejected as unsatisfiable or too large")
    print(f"  median time to build a language: {1e3 * statistics.median(build_seconds):.1f} ms")
    return invalid_count > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="decodes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    raise SystemExit(check_decodes(options.count, options.seed))
