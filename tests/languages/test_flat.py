from hypothesis import given
from hypothesis import strategies as st

import astgen
from astgen.languages.flat import Flat


@given(st.integers())
def test_flat_tokens_round_trip(python, seed):
    code = python.render(python.parse(python.render(python.sample(seed))))
    flat = Flat(python)
    assert flat.render(flat.parse(code)) == code


def test_typed_symbol_is_one_token():
    flat, code = Flat(astgen.language("lambda-typed")), "(count:<<e,t>,i> (lambda $0:e (state:<s,t> $0)))"
    assert {"count:<<e,t>,i>", "state:<s,t>"} <= set(flat.parse(code).values())
    assert flat.render(flat.parse(code)) == code
