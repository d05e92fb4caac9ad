from html.parser import HTMLParser
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from astgen import AstgenError, ccg
from astgen.ccg import RELAXED, STRICT, Combinators, Lexicon, Parser, parse_category
from astgen.ccg.categories import create_functor
from astgen.semantics import parse_term, show
from astgen.semantics.normal import normalize_term

PEOPLE = r"""
ann :- NP : ann
bob :- NP : bob
sings :- S\NP : (lambda $x (sing $x))
likes :- (S\NP)/NP : (lambda $y (lambda $x (like $x $y)))
might :- (S\NP)/(S\NP) : (lambda $p (lambda $x (might ($p $x))))
today :- (S\NP)\(S\NP) : (lambda $p (lambda $x (today ($p $x))))
"""
COORDINATION = r"""
hates :- (S\NP)/NP : (lambda $y (lambda $x (hate $x $y)))
and :- ((S/NP)\(S/NP))/(S/NP) : (lambda $p (lambda $q (lambda $x (and ($q $x) ($p $x)))))
"""

categories = st.recursive(
    st.sampled_from(["S", "NP", "S[dcl]", "NP[3,sg]", "N[X]"]).map(parse_category),
    lambda inner: st.builds(create_functor, inner, st.sampled_from("/\\"), inner),
    max_leaves=8,
)


@given(categories)
def test_category_round_trip(category):
    assert parse_category(str(category)) is category


def test_slashes_associate_left():
    assert parse_category(r"NP\N\(S\NP/NP)/N") is parse_category(r"((NP\N)\((S\NP)/NP))/N")


def test_strict_parse(flights):
    [only] = ccg.parse(flights, "Show me flights to Prague")
    assert (show(only.term), str(only.category), only.relaxed) == ("λx. flight(x) ∧ to(x, PRG)", "S", [])


@pytest.mark.parametrize(
    ("sentence", "rule", "meaning"),
    [
        ("flights one way", "disharmonic-application", "λx. flight(x) ∧ one_way(x)"),
        ("flights Boston to Prague", "missing-word", "λx. flight(x) ∧ from(x, BOS) ∧ to(x, PRG)"),
        ("Northwest Air to Prague", "missing-noun", "λx. airline(x, NWA) ∧ to(x, PRG)"),
    ],
)
def test_relaxed_rule_is_necessary_and_sufficient(flights, sentence, rule, meaning):
    others = [other for other in RELAXED if other != rule]
    for best in (ccg.parse(flights, sentence)[0], ccg.parse(flights, sentence, without=others)[0]):
        assert (show(best.term), best.relaxed) == (meaning, [rule])
    assert ccg.parse(flights, sentence, without=[rule]) == []


def test_disharmonic_composition(flights):
    sentence, meaning = "to Prague the latest flight", "argmax(λx. flight(x) ∧ to(x, PRG), λx. departure(x))"
    assert show(ccg.parse(flights, sentence)[0].term) == meaning
    assert meaning not in [
        show(derivation.term) for derivation in ccg.parse(flights, sentence, ["disharmonic-composition"])
    ]


@pytest.mark.parametrize(
    ("sentence", "required_rule", "meaning"),
    [
        ("ann likes and bob hates ann", "type-raising", "like(ann, ann) ∧ hate(bob, ann)"),
        ("ann likes and bob hates ann", "composition", "like(ann, ann) ∧ hate(bob, ann)"),
        ("ann likes today bob", "crossed-composition", "today(like(ann, bob))"),
    ],
)
def test_combinator_is_required(sentence, required_rule, meaning):
    lexicon = Lexicon.of(PEOPLE + COORDINATION)
    assert [show(derivation.term) for derivation in ccg.parse(lexicon, sentence, ["relaxed"])] == [meaning]
    assert ccg.parse(lexicon, sentence, ["relaxed", required_rule]) == []


def test_spurious_ambiguity_is_merged_and_real_ambiguity_is_kept():
    lexicon = Lexicon.of(PEOPLE)
    assert len(ccg.parse(lexicon, "ann " + "might " * 20 + "likes bob")) == 1
    readings = {show(derivation.term) for derivation in ccg.parse(lexicon, "ann might sings today")}
    assert readings == {"might(today(sing(ann)))", "today(might(sing(ann)))"}


def test_readings_match_nltk():
    from nltk.ccg import chart, lexicon

    nltk_lexicon = lexicon.fromstring(
        r"""
        :- S, NP
        ann => NP {ann}
        sings => S\NP {\x.sing(x)}
        likes => (S\NP)/NP {\y x.like(x,y)}
        might => (S\NP)/(S\NP) {\P x.might(P(x))}
        today => (S\NP)\(S\NP) {\P x.today(P(x))}
        """,
        True,
    )
    oracle = chart.CCGChartParser(nltk_lexicon, chart.ApplicationRuleSet + chart.CompositionRuleSet)
    parser = Parser(Lexicon.of(PEOPLE), Combinators(["application", "composition", "crossed-composition"]))
    parsed_count = 0
    for length in range(1, 5):
        for rest in product(["ann", "sings", "likes", "might", "today"], repeat=length):
            words = ["ann", *rest]
            expected = {str(tree.label()[0].semantics()) for tree in oracle.parse(words)}
            assert {
                show(derivation.term).replace(" ", "") for derivation in parser.parse(" ".join(words))
            } == expected, words
            parsed_count += bool(expected)
    assert parsed_count > 10


def test_skip_is_optional_and_reported(flights):
    assert ccg.parse(flights, "um flights to uh Prague please") == []
    best = ccg.parse(flights, "um flights to uh Prague please", skip=True)[0]
    assert (show(best.term), best.skipped) == ("λx. flight(x) ∧ to(x, PRG)", ["um", "uh"])


def test_ill_typed_combination_is_pruned():
    lexicon = Lexicon.of(
        "largest :- NP/N : (lambda $f:<e,t> (argmax:<<e,t>,<<e,i>,e>> $f size:<e,i>))\n"
        "state :- N : state:<e,t>\narea :- N : area:<e,i>"
    )
    assert ccg.parse(lexicon, "largest state")
    assert not ccg.parse(lexicon, "largest area")


def test_weights_rank_entries():
    lexicon = Lexicon.of("bank :- N : shore // 1\nbank :- N : lender // 2.5\nbank :- N : tilt // a note")
    assert [derivation.code for derivation in ccg.parse(lexicon, "Bank!")] == ["lender", "shore", "tilt"]


def test_lexicon_round_trip_with_bom_and_crlf(flights, tmp_path):
    path = tmp_path / "saved.lex"
    path.write_bytes(b"\xef\xbb\xbf" + f"\n{flights}\n".replace("prague", "Prague").replace("\n", "\r\n").encode())
    assert str(Lexicon.read(path)) == str(flights)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flights N flight", "expected words :- category : meaning"),
        ("flights :- N/ : flight", "'N/' is not a category"),
        ("flights :- (N : flight", "is not a category"),
        ("flights :- N[] : flight", "is not a feature list"),
        ("flights :- N[sg,X] : flight", "is not a feature list"),
        ("flights :- N[num=X] : flight", "is not a feature list"),
        ("flights :- N : (flight $0)", r"\$0 is not bound"),
        ("flights :- N : (lambda $0 (flight $0)))", "brackets do not match"),
        ("flights :- N : flight:<e", "is not a type"),
        ("flights :- X/X : flight", "add nothing"),
    ],
)
def test_invalid_line_is_reported(line, message):
    with pytest.raises(AstgenError, match=f"lexicon, line 2: .*{message}"):
        Lexicon.of(f"// first\n{line}")


def test_invalid_requests_are_rejected(flights):
    for sentence, message in [("flights " * 51, "51 words; the limit is 50"), (" ?! ", "no words")]:
        with pytest.raises(AstgenError, match=message):
            ccg.parse(flights, sentence)
    with pytest.raises(AstgenError, match="unknown rule 'magic'"):
        ccg.parse(flights, "flights", ["magic"])
    with pytest.raises(AstgenError, match="no normal form"):
        ccg.parse(Lexicon.of("a :- S/N : (lambda $x ($x $x))\nb :- N : (lambda $x ($x $x))"), "a b")


def test_derivation_text_layout():
    assert str(ccg.parse(Lexicon.of(PEOPLE), "Ann likes Bob")[0]).splitlines() == [
        "ann  likes               bob",
        "---  ------------------  ---",
        r"NP   (S\NP)/NP           NP",
        "ann  λx. λy. like(y, x)  bob",
        "     ---------------------->",
        r"     S\NP",
        "     λx. like(x, bob)",
        "---------------------------<",
        "S",
        "like(ann, bob)",
    ]


def test_derivation_html_is_escaped():
    page, tags, text = HTMLParser(), set(), []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), text.append
    page.feed(ccg.parse(Lexicon.of("<script> :- N : <img>&amp"), "<script>")[0]._repr_html_())
    assert not tags & {"script", "img"}
    assert {"<script>", "<img>&amp"} <= set(text)


def test_parse_command(command, examples_directory):
    arguments = ("ccg", "parse", "--lexicon", examples_directory / "flights.lex")
    expected = "(lambda $x:e (and:<t*,t> (flight:<e,t> $x) (from:<e,<ci,t>> $x BOS:ci) (to:<e,<ci,t>> $x PRG:ci)))"
    assert normalize_term(parse_term(command(*arguments, "flights Boston to Prague").stdout)) == normalize_term(
        expected
    )
    failed = command(*arguments, "flights to Paris")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr == "error: the sentence has no parse; the lexicon lacks: paris\n"


def test_geo880_seed_lexicon_parses(benchmark_data):
    dataset_spec = benchmark_data("geo880_ccg")
    lexicon = Lexicon.read(
        dataset_spec.fetch_file("geo880_ccg/seed.lex"), dataset_spec.fetch_file("geo880_ccg/np-list.lex")
    )
    best = Parser(lexicon, Combinators.for_lexicon(lexicon, STRICT)).parse("what states border texas")[0]
    assert best.code == "(lambda $0:e (and:<t*,t> (state:<s,t> $0) (next_to:<lo,<lo,t>> $0 texas:s)))"
