"""Turning a tree that search did not build into a hypothesis."""

from typing import NamedTuple

from astgen.encoding.records import EncodedExample, EncodedRequest
from astgen.encoding.vocabulary import Vocabulary
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.search.results import FinishedHypothesis


class Proposal(NamedTuple):
    hypothesis: FinishedHypothesis  # with a log-probability of 0
    example: EncodedExample


def derive_proposal(vocabulary: Vocabulary, tree: Tree, request: EncodedRequest, max_steps: int) -> Proposal:
    """Raises ValueError unless the model could have given `tree` for `request` within `max_steps` actions."""
    state = vocabulary.run_actions(vocabulary.derive_actions(tree, request), request)
    code = vocabulary.language.render(tree)
    if state.step_count > max_steps or not vocabulary.language.is_well_formed(code):
        raise CodeError(f"{code!r} is ill-formed or takes more than max_steps={max_steps} actions")
    hypothesis = FinishedHypothesis(0.0, code, tree, state, closed_early=False)
    return Proposal(hypothesis, vocabulary.encode_derivation(request, state))
