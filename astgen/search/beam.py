"""Best-first beam search, batched over requests.

Scores only fall as a derivation grows. So an unlikely alternative waits in a priority queue, and is scored only if the
better hypotheses end up below it. As in plain beam search, about `beam` hypotheses of each length are kept.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import count, pairwise
from math import inf
from sys import maxsize
from typing import Any

from astgen.encoding.records import REDUCE_ID, EncodedRequest
from astgen.encoding.required_code import RequiredCode, build_required_code, is_excluded
from astgen.encoding.vocabulary import Vocabulary
from astgen.search.results import FinishedHypothesis, Rescorer, SearchOptions, SearchResult
from astgen.search.scorer import Scorer, ScoringSession
from astgen.transition import State, complete_derivation

_MIN_ACTION_SCORE = -87.0  # float32 rounds a smaller probability to 0
_SPARE_ACTION_COUNT = 2  # fetched beyond the beam's width, because the constraints may reject some
# Hypotheses within this many nats of the queue's best are scored in the same call. More means fewer calls, and more
# rows that turn out to be unnecessary.
_LOOKAHEAD_FOR_BEST = 0.5
_LOOKAHEAD_FOR_SEVERAL = 8.0


class Hypothesis:
    """A partial derivation. It implements ScorableHypothesis."""

    __slots__ = (
        "action_ids",
        "action_scores",
        "cache",
        "closed_early",
        "is_primitive",
        "length",
        "parent_cache",
        "request_index",
        "required_code",
        "score",
        "state",
        "step",
    )

    cache: Any
    action_ids: list[int]
    action_scores: list[float]

    def __init__(
        self, request_index: int, state: State, step: tuple[int, ...], score: float, parent: Hypothesis | None
    ) -> None:
        self.request_index, self.state, self.step, self.score = request_index, state, step, score
        self.is_primitive = state.frame.slot.primitive is not None
        self.parent_cache = parent.cache if parent else None
        self.length: int = parent.length + 1 if parent else 0
        self.closed_early: bool = parent.closed_early if parent else False  # the step budget overruled the model
        self.required_code: RequiredCode | None = None  # what the request's components still require


def search_trees(
    scorer: Scorer,
    vocabulary: Vocabulary,
    requests: Sequence[EncodedRequest],
    options: SearchOptions,
    rescorers: Sequence[Rescorer] = (),
) -> list[SearchResult]:
    """At least one finished hypothesis for each request, rescored, in no particular order."""
    session = scorer.start_session(requests, options.sampling)
    searches = [
        _RequestSearch(session, vocabulary, request, index, options, rescorers)
        for index, request in enumerate(requests)
    ]
    running = searches
    while running := [search for search in running if search.active]:
        session.score_next_actions([*search.active for search in running], options.beam + _SPARE_ACTION_COUNT)
        for search in running:
            search.advance()
    results = [search.result for search in searches]
    for rescorer in rescorers:
        rescorer.rescore(results, options)
    return results


def follow_prefix(
    session: ScoringSession, vocabulary: Vocabulary, request: EncodedRequest, request_index: int, prefix: State
) -> Hypothesis:
    """The hypothesis at `prefix`, ready to be scored. Raises CodeError for a token that the model cannot write."""
    parent, score, action_id = None, 0.0, REDUCE_ID
    for state, successor in pairwise(prefix.list_history()):
        if successor.action and not state.forced_action:
            parent = Hypothesis(request_index, state, vocabulary.encode_step(state, action_id, request), score, parent)
            session.score_next_actions([parent], maxsize)
            action_id = vocabulary.get_action_id(successor.action, request)
            score += max(parent.action_scores[parent.action_ids.index(action_id)], _MIN_ACTION_SCORE)
    return Hypothesis(request_index, prefix, vocabulary.encode_step(prefix, action_id, request), score, parent)


class _RequestSearch:
    def __init__(
        self,
        session: ScoringSession,
        vocabulary: Vocabulary,
        request: EncodedRequest,
        request_index: int,
        options: SearchOptions,
        rescorers: Sequence[Rescorer],
    ) -> None:
        self.result = SearchResult(request)
        self.active: list[Hypothesis] = []  # to be scored before the next `advance`
        self._session, self._vocabulary, self._options, self._rescorers = session, vocabulary, options, rescorers
        self._language = vocabulary.language
        # An entry is an action that is still to be tried: its negated score, a tiebreaker, its parent and its rank.
        self._queue: list[tuple[float, int, Hypothesis, int]] = []
        self._order = count()
        self._costs_by_length: dict[int, list[float]] = defaultdict(list)  # the sorted, negated scores of those kept
        self._thresholds: dict[str, float] = {}  # by code: the log-probability that can still overtake it
        self._min_score = -inf  # a hypothesis at or below this cannot reach the result
        self._lookahead = _LOOKAHEAD_FOR_BEST if options.top == 1 else _LOOKAHEAD_FOR_SEVERAL

        system = self._language.system
        prefix = options.prefix or self._language.start_state(request.source.context)
        state = system.apply_forced(prefix)
        self._longest = root = follow_prefix(session, vocabulary, request, request_index, state or prefix)
        self._best_rejected: tuple[float, State] | None = None  # the likeliest tree that lacks required code
        if state and request.source.outputs and not options.prefix and not options.sampling:
            required_code = build_required_code(request, vocabulary)
            root.required_code = required_code and required_code.advance(None, state)
        if state is None or state.tree is not None or state.min_total_steps > options.max_steps:
            self._complete(root, closed_early=False)
        else:
            self.active = [root]

    def advance(self) -> None:
        """Replaces the active hypotheses, which have been scored, by the best legal extensions in the queue."""
        self._extend()
        if not self.active and not self.result.hypotheses and self._best_rejected:
            self._finish(*self._best_rejected, closed_early=True)
        if not self.active and not self.result.hypotheses:
            self._session.score_next_actions([self._longest], maxsize)
            self._costs_by_length.pop(self._longest.length, None)
            self.active = [self._longest]
            self._extend()
            if not self.active and not self.result.hypotheses:
                self._complete(self._longest, closed_early=True)

    def _extend(self) -> None:
        queue, order, options, request = self._queue, self._order, self._options, self.result.request
        vocabulary, system, beam = self._vocabulary, self._language.system, options.beam
        for parent in self.active:
            if parent.required_code and parent.required_code.forced_actions:
                parent.action_ids = [vocabulary.get_action_id(parent.required_code.forced_actions[0], request)]
                parent.action_scores = [0.0]
            score = parent.score + parent.action_scores[0]
            if score > self._min_score:  # false for NaN
                heappush(queue, (-score, next(order), parent, 0))
        active: list[Hypothesis] = []
        self.active = active
        max_cost = inf
        while queue and len(active) < beam and queue[0][0] <= max_cost and queue[0][0] < -self._min_score:
            cost, _, parent, rank = heappop(queue)
            kept_costs = self._costs_by_length[parent.length]
            # A hypothesis that has waited may be better than those that filled its length meanwhile.
            if len(kept_costs) >= beam and (cost >= kept_costs[beam - 1] or len(kept_costs) >= 2 * beam - 1):
                continue
            if rank + 1 < len(parent.action_ids):
                sibling_score = parent.score + parent.action_scores[rank + 1]
                if sibling_score > self._min_score:
                    heappush(queue, (-sibling_score, next(order), parent, rank + 1))

            action_id = parent.action_ids[rank]
            action = vocabulary.get_action(action_id, request)
            if request.source.excluded_symbols and is_excluded(parent.state, action, request.source.excluded_symbols):
                continue
            state = system.try_apply(parent.state, action)
            if state is not None and state.frame.slot.only_rule:
                state = system.apply_forced(state)
            if state is None:
                continue
            if state.min_total_steps > options.max_steps:
                parent.closed_early = True  # inherited by the less likely actions, which are tried after this one
                continue
            required_code = parent.required_code and parent.required_code.advance(parent.state, state)
            if state.tree is None:
                step = vocabulary.encode_step(state, action_id, request)
                child = Hypothesis(parent.request_index, state, step, -cost, parent)
                child.required_code = required_code
                if not active:
                    max_cost = cost + self._lookahead
                active.append(child)
                if child.length > self._longest.length:
                    self._longest = child
            elif required_code:
                self._best_rejected = self._best_rejected or (-cost, state)
                continue
            elif not self._finish(-cost, state, parent.closed_early):
                continue
            insort(kept_costs, cost)

    def _complete(self, hypothesis: Hypothesis, closed_early: bool) -> None:
        """Finishes the tree without the scorer. Its score is that of the part that the scorer chose."""
        language = self._language
        state = complete_derivation(language.system, hypothesis.state, self._options.max_steps, language.accepts_tree)
        self._finish(hypothesis.score, state, closed_early)

    def _finish(self, score: float, state: State, closed_early: bool) -> bool:
        """Adds a complete derivation to the result, unless it is ill-formed or repeats likelier code."""
        assert state.tree is not None
        result, options, code = self.result, self._options, self._language.render(state.tree)
        if code in self._thresholds:
            if any(other.code == code and other.log_probability >= score for other in result.hypotheses):
                return False
            result.hypotheses = [other for other in result.hypotheses if other.code != code]
        elif not self._language.is_well_formed(code):
            result.ill_formed_count += 1
            return False
        finished = FinishedHypothesis(score, code, state.tree, state, closed_early)
        insort(result.hypotheses, finished, key=lambda hypothesis: -hypothesis.log_probability)
        del result.hypotheses[options.beam :]
        margin = sum(rescorer.compute_margin(result.request, finished) for rescorer in self._rescorers)
        self._thresholds[code] = score - margin
        self._lookahead = _LOOKAHEAD_FOR_SEVERAL  # whatever is still above the threshold is likely to be needed
        if len(self._thresholds) >= options.top:
            self._min_score = max(self._min_score, sorted(self._thresholds.values())[-options.top])
        if len(result.hypotheses) == options.beam:
            self._min_score = max(self._min_score, result.hypotheses[-1].log_probability)
        return True
