"""A derivation that can be inspected, and extended one action at a time."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise
from sys import maxsize
from typing import Any, NamedTuple, Protocol

from astgen.encoding.records import EncodedRequest
from astgen.encoding.vocabulary import Vocabulary, convert_to_copy
from astgen.errors import AstgenError
from astgen.grammar import Tree
from astgen.model.candidate import Candidate, DisplayList
from astgen.model.limits import DEFAULT_BEAM, check_search_limits, check_search_steps, check_search_tokens
from astgen.search.beam import follow_prefix
from astgen.search.results import SearchOptions
from astgen.search.scorer import ScoredDerivation, Scorer
from astgen.transition import Action, ApplyRule, Copy, Reduce, State
lazy from astgen.display import Svg
lazy from astgen.views import candidates as views

_MODULES = _COMPOSITE_TYPE, _CONSTRUCTOR_FIELD, _PRIMITIVE_TYPE = (
    "composite type",
    "constructor field",
    "primitive type",
)


class Step(NamedTuple):
    """One action of a derivation, with the model's view of it.

    Attributes:
        action: The action.
        field: The field that it fills, such as `Call.args`.
        depth: The depth of that field in the tree.
        module: The network module that chose the action, or `grammar` if it was forced.
        probability: The probability of the action, given the earlier ones.
        attention: A weight for each of the derivation's `tokens`. Empty if the action was forced.
    """

    action: Action
    field: str
    depth: int
    module: str
    probability: float
    attention: list[float]


class Move(NamedTuple):
    """A legal next `action` and its `probability`."""

    action: Action
    probability: float


class Moves(DisplayList[Move]):
    """Legal next actions, likeliest first."""

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary for each move, with the keys `action` and `probability`."""
        return [{"action": str(move.action), "probability": move.probability} for move in self]

    def _repr_html_(self) -> str:
        return views.render_moves(self).markup


class SearchingModel(Protocol):
    max_steps: int

    @property
    def vocabulary(self) -> Vocabulary: ...

    def search_requests(self, requests: Sequence[EncodedRequest], options: SearchOptions) -> list[list[Candidate]]: ...


class Derivation:
    """The actions chosen so far for a request. It is immutable: its methods return new derivations."""

    def __init__(
        self, model: SearchingModel, scorer: Scorer, request: EncodedRequest, state: State | None = None
    ) -> None:
        self._model, self._scorer, self._request = model, scorer, request
        self._vocabulary, self._system = model.vocabulary, model.vocabulary.language.system
        self._state = state or model.vocabulary.language.start_state(request.source.context)
        while action := self._state.forced_action:
            self._state = self._system.apply(self._state, action)
        self._example = self._vocabulary.encode_derivation(request, self._state)

    @property
    def request(self) -> str:
        """The text as the model read it. The span of a Copy indexes this."""
        return self._request.source.text

    @property
    def tokens(self) -> list[str]:
        """What the encoder read: the tokens of the request, then any names from its context."""
        source = self._request.source
        return [*(token.text for token in source.tokens), *source.context_names]

    @property
    def actions(self) -> list[Action]:
        """The actions so far, including those that the grammar forced."""
        return [convert_to_copy(action, self._request) for action in self._state.actions]

    @property
    def field(self) -> str | None:
        """The field that the next action fills, or None if the derivation is complete."""
        return None if self.tree else str(self._state.frame.slot)

    @property
    def tree(self) -> Tree | None:
        """None until the derivation is complete."""
        return self._state.tree

    @property
    def code(self) -> str | None:
        """None until the derivation is complete."""
        return self._vocabulary.language.render(self.tree) if self.tree else None

    @property
    def score(self) -> float:
        """The natural logarithm of the probability of the actions."""
        return math.fsum(self._scored.action_scores)

    @cached_property
    def steps(self) -> list[Step]:
        """A `Step` for each of `actions`."""
        choices, steps = zip(self._scored.action_scores, self._scored.attention.tolist(), strict=True), []
        for (state, _), action in zip(pairwise(self._state.list_history()), self.actions, strict=True):
            module = "grammar" if state.forced_action else _get_module_name(action)
            score, attention = (0.0, []) if state.forced_action else next(choices)
            steps.append(Step(action, str(state.frame.slot), state.frame.depth, module, math.exp(score), attention))
        return steps

    def moves(self, top: int | None = 10) -> Moves:
        """Lists the legal next actions with their probabilities, likeliest first.

        Args:
            top: The maximum number of actions, or None for all.
        """
        return Moves(islice(self._legal_moves, top))

    def apply(self, action: Action | Move) -> Derivation:
        """Returns this derivation with `action`, and the actions that the grammar then forces.

        Args:
            action: An action, or an entry of `moves()`.

        Raises:
            CodeError: `action` is not legal here, or its token is neither in the vocabulary nor in the request.
        """
        return self._replace_state(
            self._system.apply(self._state, action.action if isinstance(action, Move) else action)
        )

    def before(self, index: int) -> Derivation:
        """Returns the derivation in which the action at `index` is still to be chosen."""
        return self._replace_state(self._vocabulary.run_actions(self._state.actions[:index], self._request))

    def derive_code(self, code: str | Candidate) -> Derivation:
        """Returns the complete derivation of a candidate, or the shortest derivation of a text.

        Raises:
            CodeError: `code` is not in the language, or has a character that the model cannot write.
        """
        if isinstance(code, Candidate):
            actions = code.actions
        else:
            actions = self._vocabulary.derive_actions(self._vocabulary.language.parse(code), self._request)
        return self._replace_state(self._system.run(actions))

    def finish(self, beam: int = DEFAULT_BEAM) -> Candidate:
        """Returns the best candidate that starts with these actions.

        Args:
            beam: The width of the search.

        Raises:
            AstgenError: `beam` exceeds a limit.
        """
        check_search_limits(beam, 1, None)
        check_search_steps(beam, self._model.max_steps)
        check_search_tokens(beam, len(self._request.tokens))
        max_steps = self._model.max_steps + self._state.min_total_steps
        [[candidate]] = self._model.search_requests(
            [self._request], SearchOptions(beam, 1, max_steps, prefix=self._state)
        )
        return candidate

    def rows(self) -> list[dict[str, Any]]:
        """One dictionary for each action. `copied` is the mention, or the name in scope, that a Copy took."""
        return [
            {
                "action": str(step.action),
                "field": step.field,
                "depth": step.depth,
                "module": step.module,
                "probability": step.probability,
                "copied": self._get_copied_text(step.action) if isinstance(step.action, Copy) else None,
            }
            for step in self.steps
        ]

    def heat_map(self, module: str | None = None) -> Svg:
        """Draws each choice's attention to the request.

        Args:
            module: Draw only the choices of `composite type`, `constructor field` or `primitive type`.

        Raises:
            AstgenError: `module` is none of these.
        """
        if module not in (None, *_MODULES):
            raise AstgenError(f"`module={module!r}` chooses no actions; those that do are: {', '.join(_MODULES)}")
        steps = [step for step in self.steps if step.attention and module in (None, step.module)]
        return views.render_attention(self.tokens, steps)

    def _get_copied_text(self, action: Copy) -> str:
        return self.request[slice(*action.span)] or action.token

    def _replace_state(self, state: State) -> Derivation:
        return Derivation(self._model, self._scorer, self._request, state)

    @cached_property
    def _scored(self) -> ScoredDerivation:
        return self._scorer.score_derivations([self._example])[0]

    @cached_property
    def _legal_moves(self) -> list[Move]:
        if self.tree:
            return []
        vocabulary, request = self._vocabulary, self._request
        session = self._scorer.start_session([request])
        hypothesis = follow_prefix(session, vocabulary, request, 0, self._state)
        session.score_next_actions([hypothesis], maxsize)
        scores: dict[Action, float] = {}
        for action_id, score in zip(hypothesis.action_ids, hypothesis.action_scores, strict=True):
            if action_id < vocabulary.action_count + 2 * len(request.spans):  # the other ids are padding
                scores.setdefault(convert_to_copy(vocabulary.get_action(action_id, request), request), score)
        legal_actions = [action for action in scores if self._system.try_apply(self._state, action)]
        return [Move(action, math.exp(scores[action])) for action in legal_actions]

    def _repr_html_(self) -> str:
        return views.render_derivation(self).markup

    def __repr__(self) -> str:
        position = f"of {self.code!r}" if self.tree else f"at {self.field}"
        return f"<Derivation {position}, {self._state.step_count} actions>"


def _get_module_name(action: Action) -> str:
    if isinstance(action, Reduce):
        return _CONSTRUCTOR_FIELD
    return _COMPOSITE_TYPE if isinstance(action, ApplyRule) else _PRIMITIVE_TYPE
