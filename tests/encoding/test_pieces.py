from hypothesis import given
from hypothesis import strategies as st

from astgen.encoding.pieces import select_common_pieces, split_value


@given(st.text(), st.sets(st.text(min_size=1, max_size=3)))
def test_pieces_spell_their_value(value, copies):
    pieces = split_value(value, {("ab", False), ("ab", True)}, copies)
    assert "".join(text for text, _ in pieces) == value
    assert [last for _, last in pieces] == [False] * (len(pieces) - 1) + [True]


def test_the_vocabulary_holds_what_cannot_be_copied():
    values = [("rows.append", {"rows"}), ("cols.append", {"cols"}), ("total", {"total"})]
    pieces = select_common_pieces(values, 1, 10, True)
    assert [piece for piece in pieces if len(piece[0]) > 1] == [(".append", True)]
    assert split_value("jobs.append", set(pieces), {"jobs"}) == [("jobs", False), (".append", True)]
