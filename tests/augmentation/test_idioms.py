import contextlib
import io
import os
from collections import Counter
from string import Template
from types import ModuleType

import pytest

from astgen.augmentation.idiom_tables import read_slot_tables
from astgen.augmentation.idioms import get_slot_kind, read_idioms

IDIOMS = read_idioms()
TOPICS = sorted({idiom.origin.partition(".")[0] for idiom in IDIOMS})


def import_modules(source, python):
    exec("\n".join(python.list_imports(python.parse(source))), modules := {})
    return modules


def run_check(idiom, python):
    """Runs an idiom of the corpus with only the imports that astgen reports for it, and returns its check's value."""
    variables = [slot for slot in idiom.slots if get_slot_kind(slot) != "name"]
    code = Template(idiom.code).substitute({**idiom.given, **{slot: f"_{slot}" for slot in variables}})
    exec(idiom.setup, setup_scope := import_modules(idiom.setup, python))
    scope = {name: value for name, value in setup_scope.items() if not isinstance(value, ModuleType)}
    scope |= {
        f"_{slot}": eval(idiom.given[slot], import_modules(idiom.given[slot], python) | setup_scope)
        for slot in variables
    }
    scope |= import_modules(code, python)
    try:
        compiled = compile(code, idiom.origin, "eval")
    except SyntaxError:
        compiled = compile(code, idiom.origin, "exec")
        assert not idiom.noun
        assert not idiom.gives
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        result = eval(compiled, scope)
    check_variables = {slot: scope[f"_{slot}"] for slot in variables} | {"result": result, "printed": stdout.getvalue()}
    return eval(idiom.check, import_modules(idiom.check, python) | scope | check_variables)


@pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")
@pytest.mark.parametrize("topic", TOPICS)
def test_idioms_pass_their_checks(topic, python, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", os.environ.copy())
    for index, idiom in enumerate(read_idioms(topic)):
        (directory := tmp_path / str(index)).mkdir()
        monkeypatch.chdir(directory)
        assert run_check(idiom, python), idiom.origin


def test_corpus_is_large_and_has_no_duplicates():
    assert len({idiom.code for idiom in IDIOMS}) == len(IDIOMS) >= 800
    phrasing_counts = Counter(text for idiom in IDIOMS for text in {*idiom.say, *idiom.noun})
    assert [text for text, count in phrasing_counts.items() if count > 1] == []


def test_every_phrasing_has_the_slots_of_its_code():
    kinds = {*read_slot_tables()["variables"], *read_slot_tables()["stand_ins"], "name"}
    for idiom in IDIOMS:
        assert len(idiom.say) >= 3, idiom.origin
        assert set(map(get_slot_kind, idiom.slots)) <= kinds, idiom.origin
        for text in (*idiom.say, *idiom.noun):
            assert set(Template(text).get_identifiers()) == set(idiom.slots), text
