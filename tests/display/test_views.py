import json
import math
import subprocess
import sys
from statistics import fmean

import pandas as pd
import pytest

import astgen
from astgen.views.history import MAX_POINTS, History

REQUEST = "append row to queue"
SCRIPT = "<script>alert($0, $1)</script>"


def test_language_displays_its_grammar(parse_display, asdl):
    language = asdl("move = simple | Loop(int times, move* body)\nsimple = Step | Turn")
    rows = [["type", "constructors"], ["move", "Loop(int times, move* body)\nany simple"], ["simple", "Step\nTurn"]]
    assert parse_display(language).rows == parse_display(language.grammar).rows == rows


def test_tree_displays_field_names_when_given_a_grammar(parse_display, python):
    tree = python.parse("f(x)")
    assert parse_display(tree).texts == ["Module", "Expr", "Call", "Name", "'f'", "Name", "'x'"]
    assert parse_display(tree.draw(python.grammar)).texts[-4:] == ["args", "Name", "id", "'x'"]
    with pytest.raises(astgen.CodeError, match="no constructor Module"):
        tree.draw(astgen.language("lambda").grammar)


def test_large_trees_are_truncated_with_a_caption(parse_display, python):
    wide = parse_display(python.parse(str(list(range(2_000)))))
    assert "… 1,980 more" in wide.texts
    assert wide.texts[-1] == "43 of 4,003 nodes and values are drawn."
    deep = astgen.Tree("Leaf")
    for _ in range(5_000):
        deep = astgen.Tree("Not", (deep,))
    assert parse_display(deep).texts[-1] == "150 of 5,001 nodes and values are drawn."


def test_derivation_displays_actions_copies_and_attention(parse_display, model):
    derivation = model.explain(REQUEST, "queue.append(row)")
    page = parse_display(derivation)
    assert page.marks[:3] == ["append", "row", "queue"]
    assert page.rows[0] == ["field", "action", "module", "probability"]
    for (field, action, module, probability), step in zip(page.rows[1:], derivation.steps, strict=True):
        assert (field.strip(), action, module) == (step.field, str(step.action), step.module)
        assert float(probability) == pytest.approx(step.probability, abs=1e-3)
    [attention] = page.drawings
    assert attention.texts[-5:-1] == REQUEST.split()
    assert all("Reduce" not in text for text in parse_display(derivation.heat_map("primitive type")).texts)
    with pytest.raises(astgen.AstgenError, match="primitive type"):
        derivation.heat_map("primitive")


def test_incomplete_derivation_displays_legal_moves(parse_display, model):
    start = model.begin(REQUEST)
    page = parse_display(start)
    assert "The next action fills Module.body" in page.text
    assert [row[0] for row in page.rows[-5:]] == [str(move.action) for move in start.moves(5)]
    assert len(parse_display(start.moves(3)).rows) == 4
    assert parse_display(start.heat_map()).texts[:-1] == REQUEST.split()


def test_script_in_request_is_escaped(parse_display, model):
    request, code = f'set row to "{SCRIPT}"', f"row = '{SCRIPT}'"
    derivation = model.explain(request, code)
    report = astgen.evaluate(model, data=[(request, f"other({SCRIPT!r})")])
    values = [derivation, model.begin(request), derivation.finish(), model.candidates(request), report]
    for value in [*values, model.generate_batch([request]), model.generate_batch([{SCRIPT: 1}])]:
        assert SCRIPT in parse_display(value).text
    assert repr(SCRIPT) in parse_display(derivation.tree).texts


def test_rows_convert_to_data_frames(parse_display, model):
    candidates = model.candidates(REQUEST, beam=3)
    assert pd.DataFrame(candidates.rows()).code.tolist() == [candidate.code for candidate in candidates]
    assert [row[0] for row in parse_display(candidates[:2]).rows[1:]] == [
        candidate.code for candidate in candidates[:2]
    ]

    batch = model.generate_batch(iter([REQUEST, "  "]))
    frame = pd.DataFrame(batch.rows())
    assert frame.request.tolist() == [REQUEST, "  "]
    assert frame.code.isna().tolist() == frame.error.notna().tolist() == [False, True]
    assert parse_display(batch).rows[2][1] == "refused: the request is empty"
    assert parse_display(batch[:0]).text == "No requests."

    derivation = model.explain(REQUEST)
    steps = pd.DataFrame(derivation.rows())
    assert steps.probability.prod() == pytest.approx(math.exp(derivation.score))
    assert "row" in steps.copied.tolist()
    for result in (candidates, batch, derivation, derivation.before(1).moves()):
        assert json.loads(json.dumps(result.rows())) == result.rows()


def test_report_displays_scores_and_most_confident_errors(parse_display, model):
    wrong = [(f"return self.name{number}", "pass") for number in range(12)]
    report = astgen.evaluate(model, data=[(REQUEST, "queue.append(row)"), *wrong], beam=1)
    page = parse_display(report)
    assert ["exact match", "7.7"] in page.rows
    assert ["12", "wrong shape"] in [row[:2] for row in page.rows]
    assert [row[0] for row in page.rows[-10:]] == [miss.text for miss in report.misses[:10]]
    assert page.text.endswith("The first 10 of 12 misses, surest first.")
    assert "self.name" not in parse_display(report.show(0)).text
    assert pd.DataFrame(report.rows()).correct.tolist() == [True] + [False] * 12


def test_trained_model_has_history(parse_display, pairs, tiny, tmp_path):
    trained = astgen.train(data=pairs, dev=pairs[:2], language="python", out=tmp_path, steps=8, settings=tiny)
    frame = pd.DataFrame(trained.history.rows())
    assert frame.step.tolist() == list(range(1, 9))
    assert frame.loss.iloc[-1] < frame.loss.iloc[0]
    assert frame.dropna().step.tolist() == [2, 4, 6, 8]
    assert {"training loss", "dev exact match"} <= set(parse_display(trained.history).texts)
    assert astgen.load(tmp_path).history is None


def test_long_history_is_bounded_and_preserves_means(parse_display):
    history = History()
    assert parse_display(history).texts == ["Nothing to draw yet."]
    for step in range(1, 10_002):
        history.add_loss(step, step / 10, 1 / step)
    assert MAX_POINTS // 2 < len(history.losses) <= MAX_POINTS
    ends = [0, *(point.step for point in history.losses)]
    assert ends[-1] == 10_001
    for start, point in zip(ends, history.losses, strict=False):
        assert point.loss == pytest.approx(fmean(1 / step for step in range(start + 1, point.step + 1)))


def test_commands_without_a_model_do_not_import_display():
    arguments = [sys.executable, "-X", "importtime", "-m", "astgen", "actions", "pass"]
    imported = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "astgen.grammar.tree" in imported
    assert "astgen.display" not in imported
