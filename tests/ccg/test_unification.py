from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import AstgenError, ccg
from astgen.ccg import Combinators, Fragment, Lexicon, Parser, parse_category
from astgen.ccg.categories import create_functor
from astgen.ccg.unification import compose_categories, match_argument
from astgen.semantics import show

WORDS = r"""
ann :- NP[sg] : ann
bob :- NP[sg] : bob
they :- NP[pl] : they
sings :- S\NP[sg] : (lambda $x (sing $x))
dances :- S\NP[sg] : dance
sing :- S\NP[pl] : (lambda $x (sing $x))
slept :- S\NP : (lambda $x (sleep $x))
likes :- (S\NP[sg])/NP : (lambda $y (lambda $x (like $x $y)))
hates :- (S\NP[sg])/NP : hate
often :- (S\NP)/(S\NP) : (lambda $p (lambda $x (often ($p $x))))
the :- NP[X]/N[X] : the
big :- N/N : (lambda $f (lambda $x (and (big $x) ($f $x))))
dog :- N[sg] : (lambda $x (dog $x))
dogs :- N[pl] : (lambda $x (dogs $x))
everyone :- T/(T\NP[sg]) : (lambda $p (forall (lambda $x ($p $x))))
and :- (X\X)/X : (lambda $q (lambda $p (and $p $q)))
or :- (var\var)/var : (lambda $q (lambda $p (or $p $q)))
not :- X/X : (lambda $p (not $p))
please :- X/X : (lambda $x $x)
"""
LEXICON = Lexicon.of(WORDS)


def parse_strictly(sentence, lexicon=LEXICON):
    return [show(derivation.term) for derivation in ccg.parse(lexicon, sentence, ["relaxed", "type-changing"])]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("ann slept", "sleep(ann)"),
        ("they slept", "sleep(they)"),
        ("they often sing", "often(sing(they))"),
        ("ann likes they", "like(ann, they)"),
        ("the big dogs sing", "sing(the(λx. big(x) ∧ dogs(x)))"),
        ("everyone sings", "∀x. sing(x)"),
        ("ann sings and they sing", "sing(ann) ∧ sing(they)"),
        ("ann sings and dances", "sing(ann) ∧ dance(ann)"),
        ("ann dances or slept", "dance(ann) ∨ sleep(ann)"),  # noqa: RUF001
        ("ann likes and hates bob", "like(ann, bob) ∧ hate(bob, ann)"),
        ("ann not sings", "¬sing(ann)"),
        ("ann not not sings", "¬¬sing(ann)"),
        ("please ann please sings please", "sing(ann)"),
        ("the big and big dog", "the(λx. big(x) ∧ dog(x))"),
    ],
)
def test_variables_and_features_unify(sentence, expected):
    assert parse_strictly(sentence) == [expected]


@pytest.mark.parametrize(
    "sentence",
    [
        "they sings",
        "ann often sing",
        "the big dogs sings",
        "they slept and sings",
        "they sings and slept",
        "everyone sing",
        "ann sings and",
        "ann sings and and and slept",
        "ann sings bob and sings",
    ],
)
def test_mismatch_has_no_parse(sentence):
    assert parse_strictly(sentence) == []


def test_type_raised_categories_coordinate():
    assert "sing(ann) ∧ sing(bob)" in parse_strictly("ann and bob sings")
    assert "like(ann, they) ∧ like(bob, they)" in parse_strictly("ann likes and bob likes they")


@pytest.mark.parametrize(
    ("function", "argument", "expected"),
    [
        (r"(X\X)/X", r"S\NP[sg]", r"(S\NP[sg])\(S\NP[sg])"),
        (r"(Y/X)/(X/Y)", r"N/NP", "NP/N"),
        (r"(X\X)/X", r"X/(X\NP)", r"(X/(X\NP))\(X/(X\NP))"),
        ("S/NP[sg]", "NP", "S"),
        ("S/NP[sg]", "NP[3,sg]", "S"),
        ("S/NP[3,sg]", "NP[3,pl]", None),
        ("NP/NP", "NP[num=sg]", "NP[num=sg]"),
        ("NP[per=3]/NP[per=3]", "NP[num=sg]", "NP[num=sg,per=3]"),
        ("S/NP[num=pl]", "NP[num=sg]", None),
        ("X/(X/X)", "NP/NP[sg]", "NP[sg]"),
        ("X/(X/X)", "NP[pl]/NP[sg]", None),
        ("S/(X/X)", "(Y/NP)/Y", None),  # the occurs check
        ("S/(S/NP)", r"S\NP", None),
        ("S/T", "NP", None),
    ],
)
def test_application(function, argument, expected):
    instance = match_argument(parse_category(function), parse_category(argument))
    assert (instance and str(instance.result)) == expected


def test_composition_carries_bindings():
    assert str(compose_categories(parse_category(r"X/(X\NP)"), parse_category(r"(S[Y]\NP)/PP[Y]"))) == "S[X]/PP[X]"


plain_categories = st.recursive(
    st.sampled_from(["S", "NP"]).map(parse_category),
    lambda inner: st.builds(create_functor, inner, st.sampled_from("/\\"), inner),
    max_leaves=4,
)


@given(plain_categories, plain_categories, plain_categories)
def test_plain_categories_unify_only_if_identical(result, parameter, argument):
    function = create_functor(result, "/", parameter)
    assert match_argument(function, argument) is (function if parameter is argument else None)


def test_derived_category_size_is_limited():
    conjunction, category, lengths = parse_category(r"(X\X)/X"), parse_category("NP"), []
    while instance := match_argument(conjunction, category):
        category = instance.result
        lengths.append(len(str(category)))
    assert 100 < max(lengths) <= 1_000


def test_lexicon_round_trip_keeps_fillers_and_modifiers_apart():
    reloaded = Lexicon.of(str(LEXICON))
    assert parse_strictly("ann please not sings", reloaded) == ["¬sing(ann)"]


def test_accepted_sentences_match_nltk():
    from nltk.ccg import chart, lexicon

    categories = {
        "ann": "NP[sg]",
        "they": "NP[pl]",
        "sings": r"S\NP[sg]",
        "likes": r"(S\NP[sg])/NP",
        "and": r"(var\var)/var",
    }
    nltk_text = "\n".join([":- S, NP", *(f"{word} => {category}" for word, category in categories.items())])
    oracle = chart.CCGChartParser(lexicon.fromstring(nltk_text), chart.ApplicationRuleSet)
    parser = Parser(LEXICON, Combinators(["application"]))
    accepted_count = 0
    for length in range(1, 5):
        for rest in product(categories, repeat=length):
            words = ["ann", *rest]
            if words.count("and") > 1:  # NLTK has no occurs check, and recurses without end
                continue
            is_accepted = any(str(reading.category) == "S" for reading in parser.parse(" ".join(words)))
            assert is_accepted == any(True for _ in oracle.parse(words)), words
            accepted_count += is_accepted
    assert accepted_count > 5


def test_features_unify_in_context_free_rules():
    fragment = Fragment(
        """
        S -> NP[X] Adv VP[X] : ($2 ($3 $1))
        S -> NP Past : ($2 $1)
        NP[X] -> Name[X] : $1
        ann :- Name[sg] : ann
        they :- NP[pl] : they
        often :- Adv : often
        sings :- VP[sg] : sing
        slept :- Past : sleep
        """
    )
    assert show(fragment.meaning("ann often sings")) == "often(sing(ann))"
    assert show(fragment.meaning("they slept")) == "sleep(they)"
    with pytest.raises(AstgenError, match="no parse"):
        fragment.parse("they often sings")


def test_context_free_rule_may_change_only_features():
    fragment = Fragment("X -> NP : $1\nNP -> NP[sg] : (single $1)\nann :- NP[sg] : ann")
    assert set(map(show, fragment.meanings("ann"))) == {"ann", "single(ann)"}
