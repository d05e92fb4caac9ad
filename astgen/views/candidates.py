"""Notebook views of candidates and derivations."""

from collections.abc import Iterable, Sequence

lazy from astgen import display
lazy from astgen.transition import Action, Copy
lazy from astgen.views.protocols import CandidateLike, DerivationLike, MoveLike, RefusalLike, StepLike

_MAX_STEPS = 150
_MAX_NEXT_MOVES = 5  # listed below an incomplete derivation
_MAX_INDENT_DEPTH = 12


def render_candidate(candidate: CandidateLike) -> display.Html:
    summary = f"confidence {display.format_probability(candidate.confidence)}, score {candidate.score:z.2f}"
    if candidate.closed_early:
        summary += ", closed early"
    return display.render_page(
        _render_request(candidate.request, candidate.actions),
        display.render_code("\n".join([*candidate.imports, candidate.code])),
        display.render_note(summary),
    )


def render_candidates(candidates: Sequence[CandidateLike]) -> display.Html:
    request = _render_request(candidates[0].request, candidates[0].actions) if candidates else None
    return display.render_page(request, display.render_table(candidates, _build_candidate_row, "candidates"))


def render_batch(results: Sequence[CandidateLike | RefusalLike]) -> display.Html:
    return display.render_page(display.render_table(results, _build_result_row, "requests"))


def render_derivation(derivation: DerivationLike) -> display.Html:
    request = _render_request(derivation.request, derivation.actions)
    steps = display.render_table(derivation.steps, _build_step_row, "actions", _MAX_STEPS) if derivation.steps else None
    if derivation.code is None:
        next_field = display.render_note(f"The next action fills {derivation.field}:")
        return display.render_page(request, steps, next_field, render_moves(derivation.moves(None), _MAX_NEXT_MOVES))
    score = display.render_note(f"score {derivation.score:z.2f}")
    attention = display.render_details("Attention", derivation.heat_map())
    return display.render_page(request, display.render_code(derivation.code), steps, score, attention)


def render_moves(moves: Sequence[MoveLike], limit: int = 50) -> display.Html:
    return display.render_page(display.render_table(moves, _build_move_row, "legal moves", limit))


def render_attention(tokens: Sequence[str], steps: Sequence[StepLike]) -> display.Svg:
    actions, weights = [str(step.action) for step in steps], [step.attention for step in steps]
    return display.render_heat_map(actions, tokens, weights, "each action's attention to the request")


def _render_request(text: str, actions: Iterable[Action]) -> display.Html:
    return display.render_highlighted(text, (action.span for action in actions if isinstance(action, Copy)))


def _render_action(action: Action) -> display.Cell:
    text = str(action)
    if isinstance(action, Copy):
        return display.render_highlighted(text, [(text.index("(") + 1, text.rindex(")"))])
    return text


def _build_candidate_row(candidate: CandidateLike) -> dict[str, display.Cell]:
    code = display.render_code(candidate.code)
    if candidate.closed_early:
        code = display.render_page(code, display.render_note("closed early"))
    return {"code": code, "confidence": display.render_bar(candidate.confidence), "score": candidate.score}


def _build_result_row(result: CandidateLike | RefusalLike) -> dict[str, display.Cell]:
    if result.code is None:
        note = display.render_note(f"refused: {result.error}")
        return {"request": result.request, "code": note, "confidence": None, "score": None}
    return {"request": _render_request(result.request, result.actions), **_build_candidate_row(result)}


def _build_step_row(step: StepLike) -> dict[str, display.Cell]:
    return {
        "field": "\N{NO-BREAK SPACE}" * 2 * min(step.depth, _MAX_INDENT_DEPTH) + step.field,
        "action": _render_action(step.action),
        "module": step.module,
        "probability": display.render_bar(step.probability),
    }


def _build_move_row(move: MoveLike) -> dict[str, display.Cell]:
    return {"move": _render_action(move.action), "probability": display.render_bar(move.probability)}
