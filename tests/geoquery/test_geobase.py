import pytest

import astgen
from astgen.errors import CodeError
from astgen.geoquery.answers import compute_answer
from astgen.geoquery.facts import read_geobase
from astgen.geoquery.queries import convert_query
from astgen.semantics import parse_term

WORLD = read_geobase("""
state('north mark','nm','ost',5.0e+3,10,1,'ost','a','b','c').
state('south mark','sm','sund',900,30,2,'sund','a','b','c').
state('fen','fe','reed',70,7,3,'reed','a','b','c').
city('north mark','nm','ost',200000).
city('south mark','sm','ost',10).
river('ale',800,['north mark','south mark']).
river('burn',20,['fen']).
border('north mark','nm',['south mark']).
border('south mark','sm',['north mark','fen']).
border('fen','fe',['south mark']).
highlow('fen','fe','mount tuft',3,'bog',-1).
highlow('north mark','nm','old peak',90,'shore',0).
road('1',['fen']).
country('usa',5970,47).
""")
PROLOG = astgen.language("prolog")


@pytest.mark.parametrize(
    ("query", "term", "names"),
    [
        (
            "_answer(A, (_state(A), _next_to(A, B), _const(B, _stateid('north mark'))))",
            "(lambda $0 (next_to $0 north_mark:s))",
            ["south mark"],
        ),
        ("_answer(A, (_population(B, A), _const(B, _cityid(ost, sm))))", "(population:<lo,i> ost_sm:c)", ["10"]),
        ("_answer(A, _largest(A, _state(A)))", "(argmax (lambda $0 (state $0)) size)", ["south mark"]),
        (
            "_answer(A, _largest(B, (_state(A), _density(A, B))))",
            "(argmax (lambda $0 (state $0)) density)",
            ["north mark"],
        ),
        (
            "_answer(A, _most(A, B, (_state(A), _next_to(A, B))))",
            "(argmax (lambda $0 (state $0)) (lambda $0 (count (lambda $1 (next_to $0 $1)))))",
            ["south mark"],
        ),
        ("_answer(A, _count(B, (_major(B), _city(B)), A))", "(count (lambda $0 (and (major $0) (city $0))))", ["1"]),
        ("_answer(A, _sum(B, _river(B), _len(B), A))", "(sum (lambda $0 (river $0)) len)", ["820.0"]),
        (
            "_answer(A, (_state(A), \\+ (_traverse(B, A), _major(B))))",
            "(lambda $0 (and (state $0) (not (loc ale_river:r $0))))",
            ["fen"],
        ),
        (
            "_answer(A, (_higher(A, B), _const(B, _placeid('mount tuft'))))",
            "(lambda $0 (> (elevation $0) (elevation mount_tuft:m)))",
            ["old peak"],
        ),
    ],
)
def test_prolog_and_lambda_denotations_match(query, term, names):
    denotation = WORLD.denote(convert_query(PROLOG.parse(query)))
    assert denotation == WORLD.denote(parse_term(term))
    assert sorted(map(str, denotation)) == names


def test_query_without_answer_variable_is_rejected():
    with pytest.raises(CodeError, match="_answer"):
        convert_query(PROLOG.parse("_state(A)"))


@pytest.mark.parametrize("name", ["geo880_ccg", "geo880_jia"])
def test_training_forms_have_nonempty_denotations(benchmark_data, name):
    dataset_spec = benchmark_data(name)
    answers = [
        compute_answer(astgen.language(dataset_spec.language), example.code)
        for example in dataset_spec.examples("train")
    ]
    assert sum(map(bool, answers)) > 0.93 * len(answers)
