from random import Random

import astgen
from astgen.augmentation.recombination import Recombiner
from astgen.encoding.components import Component
from astgen.encoding.spellings import CASES
from astgen.encoding.tokens import Pair, Tokenizer


def recombine_pairs(name, rows, method, synthetic_probability=0.0, lexicon=(), **options):
    """Returns the (text, code) of the new pairs that `method` of Recombiner generates from `rows`."""
    language, tokenizer = astgen.language(name), Tokenizer(**options).with_lexicon(lexicon)
    pairs = [Pair(tokenizer(text), language.parse(code)) for text, code in rows]
    recombiner = Recombiner(
        language.fit_to_trees(pair.tree for pair in pairs) if name == "prolog" else language,
        tokenizer,
        pairs,
        Random(0),
        synthetic_probability,
    )
    samples = recombiner.draw(getattr(recombiner, method), 40)
    return {(pair.request.text, language.render(pair.tree)) for pair in samples if pair not in pairs}


def test_entities_are_swapped_within_their_kind():
    rows = [
        ("trains to new delhi", "( _train new_delhi:_ci )"),
        ("is pune near", "( _near pune:_ci )"),
        ("buses to navi mumbai on monday", "( _bus navi_mumbai:_ci monday:_da )"),
    ]
    assert recombine_pairs("lambda-jia", rows, "entities", spellings=CASES, phrase_words=2) == {
        ("trains to navi mumbai", "( _train navi_mumbai:_ci )"),
        ("buses to new delhi on monday", "( _bus new_delhi:_ci monday:_da )"),
    }


def test_prolog_name_is_typed_by_its_functor():
    rows = [("see goa", "see(state(goa))"), ("visit assam", "visit(state(assam))"), ("see pune", "see(city(pune))")]
    assert {text for text, _ in recombine_pairs("prolog", rows, "entities")} == {"see assam", "visit goa"}


def test_component_is_swapped_in_every_spelling():
    rows = [({"name": "Big Cat"}, "BigCat = 'Big Cat'"), ({"name": "Old Hen"}, "OldHen = 'Old Hen'\npass")]
    assert recombine_pairs("python", rows, "entities", components=[Component("name")], spellings=CASES) == {
        ("Old Hen", "OldHen = 'Old Hen'"),
        ("Big Cat", "BigCat = 'Big Cat'\npass"),
    }


def test_python_phrases_nest_and_concatenate():
    rows = [("the length of rows", "len(rows)"), ("return total", "return total")]
    assert ("return the length of rows", "return len(rows)") in recombine_pairs("python", rows, "phrases")
    assert ("the length of rows | return total", "len(rows)\nreturn total") in recombine_pairs(
        "python", rows, "concatenation"
    )


def test_set_replaces_an_entity_through_exists():
    rows = [
        ("lakes in goa", "(lambda $0:e (in:<e,<s,t>> $0 goa:s))"),
        ("what are big states", "(lambda $0:e (and:<t*,t> (state:<s,t> $0) (big:<e,t> $0)))"),
    ]
    joined = "(and:<t*,t> (state:<s,t> $1) (big:<e,t> $1) (in:<e,<s,t>> $0 $1))"
    assert recombine_pairs("lambda-typed", rows, "phrases") == {
        ("lakes in big states", f"(lambda $0:e (exists:<<e,t>,t> (lambda $1:e {joined})))")
    }


def test_prolog_goal_replaces_an_entity():
    rows = [("lakes in goa", "ans(A, (in(A, B), is(B, state(goa))))"), ("big states", "ans(A, (state(A), big(A)))")]
    assert ("lakes in big states", "ans ( A , ( in ( A , B ) , state ( B ) , big ( B ) ) )") in recombine_pairs(
        "prolog", rows, "phrases"
    )


def test_bare_name_is_typed_by_any_argument_of_its_predicate():
    rows = [("use c", "skill(A, c)"), ("know go", "skill(A, go)"), ("in goa", "place(A, goa)")]
    assert {text for text, _ in recombine_pairs("prolog", rows, "entities")} == {"use go", "know c"}


def test_prolog_queries_are_joined_without_duplicates():
    rows = [("remote jobs", "job(A), remote(A)"), ("paid jobs", "job(A), paid(A)")]
    assert ("remote jobs | paid jobs", "job ( A ) , remote ( A ) , paid ( A )") in recombine_pairs(
        "prolog", rows, "concatenation"
    )


def test_synthetic_entities_keep_their_shape_and_spelling():
    rows = [("set Big Cat to 12", "BIG_CAT = 12"), ("set Old Hen to 7", "OLD_HEN = 7")]
    pairs = recombine_pairs("python", rows, "entities", synthetic_probability=1.0, spellings=CASES, phrase_words=2)
    assert len(pairs) == 40
    for text, code in pairs:
        _, first, second, _, number = text.split()
        assert (first.istitle(), code) == (True, f"{first.upper()}_{second.upper()} = {number}")


def test_dominant_word_of_a_kind_is_not_randomized():
    rows = [(f"print {name}", f"print({name})") for name in ("left", "right", "top", "bottom")]
    pairs = recombine_pairs("python", rows, "entities", synthetic_probability=1.0)
    assert len(pairs) == 40
    assert all(code == f"print({text.removeprefix('print ')})" for text, code in pairs)


def test_lexicon_phrases_are_swapped_within_their_type():
    lexicon = [("Air Goa", "ag:_al"), ("Blue Wing Lines", "bw:_al"), ("pune", "pnq:_ap")]
    rows = [("fly air goa", "( _by ag:_al )"), ("no blue wing lines", "( _no bw:_al )"), ("to pune", "( _to pnq:_ap )")]
    assert recombine_pairs("lambda-jia", rows, "entities", lexicon=lexicon) == {
        ("fly blue wing lines", "( _by bw:_al )"),
        ("no air goa", "( _no ag:_al )"),
    }


def test_pairs_without_entities_keep_their_frequency(python):
    pairs = [Pair(Tokenizer()(text), python.parse(code)) for text, code in (("do nothing", "pass"), ("say 1", "p(1)"))]
    recombiner = Recombiner(python, Tokenizer(), pairs, Random(0), synthetic_probability=1.0)
    assert 70 < list(recombiner.draw(recombiner.entities, 200)).count(pairs[0]) < 130


def test_phrase_is_extracted_from_a_frequent_template_and_reused():
    names = ["alpha", "beta", "gamma", "delta", "omega", "sigma"]
    rows = [(f"return {name}", f"return {name}") for name in names]
    rows += [(f"return the length of {name}", f"return len({name})") for name in names]
    rows += [("if ready then return rows", "if ready:\n    return rows")]
    codes = dict(recombine_pairs("python", rows, "subtrees"))
    assert any(
        codes.get(f"if ready then return the length of {name}") == f"if ready:\n    return len({name})"
        for name in names
    )
    assert all(text.count("the length of") == code.count("len(") > 0 for text, code in codes.items())
