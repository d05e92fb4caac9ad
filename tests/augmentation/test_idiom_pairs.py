import ast
import re
from random import Random

import pytest

from astgen.augmentation import idiom_pairs
from astgen.augmentation.idiom_filling import PairBuilder
from astgen.augmentation.idiom_noise import add_wording_noise, inflect_verb
from astgen.augmentation.idiom_pairs import generate_pairs, generate_training_pairs, generate_validation_pairs
from astgen.augmentation.idiom_symbols import find_free_names, is_module_name
from astgen.augmentation.idiom_templates import PairTemplate
from astgen.augmentation.renaming import generate_variants
from astgen.context.records import ContextualRequest


@pytest.fixture(scope="module")
def pairs():
    return generate_pairs(2000, seed=0)


def build_pairs(template):
    return list(filter(None, (PairBuilder(template, Random(seed)).build_pair() for seed in range(500))))


def test_pairs_round_trip(pairs, python):
    for pair in pairs[:300]:
        tree = python.parse(pair.code)
        assert python.replay(python.actions(tree)) == tree


def test_training_pairs_are_the_chunks_of_consecutive_seeds(monkeypatch):
    monkeypatch.setattr(idiom_pairs, "CHUNK_SIZE", 20)
    first_chunk, second_chunk = generate_pairs(20, seed=0), generate_pairs(10, seed=1)
    assert list(generate_training_pairs(30)) == first_chunk + second_chunk
    assert not {str(pair.text) for pair in first_chunk} & {str(pair.text) for pair in generate_validation_pairs(30)}


def test_context_defines_every_name_that_is_read(pairs):
    contextual_pairs = [pair for pair in pairs if isinstance(pair.text, ContextualRequest)]
    assert 0.55 < len(contextual_pairs) / len(pairs) < 0.8
    for request, code, _ in contextual_pairs:
        undefined_names = set(find_free_names(ast.parse(code))) - set(request.context.symbols)
        assert all(map(is_module_name, undefined_names)), code


def test_unnamed_variable_is_unique_or_conventional():
    template = PairTemplate("len($list100)", "get the length of $list100", "", "number", {"list100": "[1]"})
    unnamed_count = 0
    for request, code in build_pairs(template):
        name = code.removeprefix("len(").removesuffix(")")
        if name in re.findall(r"\w+", str(request)) or not name.isidentifier():
            continue
        unnamed_count += 1
        if isinstance(request, ContextualRequest):
            assert [key for key, symbol in request.context.symbols.items() if symbol.type == "list"] == [name]
        else:
            assert name == "lst"
    assert unnamed_count > 50


def test_frame_has_the_columns_that_are_read():
    given = {"frame100": "pd.DataFrame({'a': ['x']})", "column100": "'a'", "column2100": "'b'"}
    template = PairTemplate(
        "$frame100[$column2100] = $frame100[$column100]", "copy $column100 of $frame100 to $column2100", "", "", given
    )
    matches = [
        (request.context.symbols[match[1]], match[2])
        for request, code in build_pairs(template)
        if isinstance(request, ContextualRequest) and (match := re.search(r"= (\w+)\[\('(.+)'\)\]", code))
    ]
    assert {symbol.columns[label] for symbol, label in matches} == {"str"}


def test_path_has_the_extension_of_its_format():
    template = PairTemplate("zipfile.ZipFile($path100)", "open $path100", "", "", {"path100": "'a.zip'"})
    paths = [match[1] for _, code in build_pairs(template) if (match := re.search("'(.*)'", code))]
    assert {path.rpartition(".")[2] for path in paths} == {"zip"}


def test_frame_without_context_has_a_type_noun_or_a_typical_name():
    template = PairTemplate("$frame100.T", "transpose $frame100", "", "", {"frame100": "pd.DataFrame()"})
    texts = [request for request, _ in build_pairs(template) if isinstance(request, str)]
    assert sum(bool(re.search("(?i)df|frame|table", text)) for text in texts) > 0.85 * len(texts)


def test_withheld_request_is_excluded(monkeypatch):
    assert "sort my_list in descending order" in idiom_pairs.WITHHELD_REQUESTS
    texts = [str(pair.text) for pair in generate_pairs(8, seed=0)]
    monkeypatch.setattr(idiom_pairs, "WITHHELD_REQUESTS", [f"{text.upper()}!" for text in texts])
    assert not {str(pair.text) for pair in generate_pairs(8, seed=0) if pair.origin.startswith("idiom")} & set(texts)


def test_noise_keeps_slots_quoted_text_and_protected_words():
    text = "remove the largest element 'the largest element' of $list100 by average and total_count"
    variants = {add_wording_noise(text, Random(seed), protected_words={"average"}) for seed in range(500)}
    assert len(variants) > 200
    for variant in variants:
        assert all(part in variant for part in ("'the largest element'", "$list100", "average", "total_count"))


@pytest.mark.parametrize(
    ("verb", "participle", "third_person"),
    [
        ("get", "getting", "gets"),
        ("remove", "removing", "removes"),
        ("copy", "copying", "copies"),
        ("match", "matching", "matches"),
    ],
)
def test_verbs_are_inflected(verb, participle, third_person):
    assert inflect_verb(f"{verb} it", "ing") == f"{participle} it"
    assert inflect_verb(f"{verb} it", "s") == f"{third_person} it"


def test_variant_renames_the_request_the_code_and_the_context():
    variants = generate_variants("Reverse list `xs`", "xs[::-1]", 50, Random(0))
    assert len(variants) == 50
    for request, code in variants:
        name = code.removesuffix("[::-1]")
        assert name != "xs"
        assert name in str(request)
        assert isinstance(request, str) or request.context.symbols[name].type == "list"


@pytest.mark.parametrize(
    ("text", "code"),
    [("reverse a list", "xs[::-1]"), ("strip a string", "s = s.strip()"), ("decode hex '4a'", "'4a'.decode('hex')")],
)
def test_unnamed_variable_or_removed_api_has_no_variants(text, code):
    assert generate_variants(text, code, 5, Random(0)) == []


def test_constraints_allow_the_code_in_its_context(pairs, python):
    for request, code, _ in pairs[:400]:
        if isinstance(request, ContextualRequest):
            state = python.start_state(request.context)
            for action in python.actions(python.parse(code)):
                state = python.system.apply(state, action)
