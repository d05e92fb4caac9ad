"""The action space, and the encoding of requests and derivations as integers.

Action ids count Reduce, each constructor and each piece of the vocabulary. The ids from `action_count` on depend on the
request: each span has a final and a continuing Copy.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from astgen.encoding.context_records import Role
from astgen.encoding.features import TokenFeatures
from astgen.encoding.pieces import Piece, split_value
from astgen.encoding.records import (
    NO_SPAN,
    REDUCE_ID,
    EncodedExample,
    EncodedRequest,
    SpanFields,
    StepFields,
    SubwordEncoder,
)
from astgen.encoding.tokens import Tokenized, Tokenizer
from astgen.errors import CodeError
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.transition import REDUCE, Action, ApplyRule, Copy, GenToken, Reduce, State, derive_actions

MAX_STEPS = 2_000
_TYPE_BIT_COUNT = 31  # past this many primitive types, several share a bit


class Vocabulary:
    def __init__(
        self,
        language: Language,
        tokenizer: Tokenizer,
        words: Sequence[str],
        pieces: Sequence[Piece],
        subword_encoder: SubwordEncoder | None = None,
    ) -> None:
        """`language` is the one whose trees the decoder builds."""
        self.language, self.tokenizer, self.words, self.pieces = language, tokenizer, words, pieces
        self.subword_encoder = subword_encoder
        self.features = TokenFeatures(words, tokenizer)

        grammar, slots = language.grammar, language.system.slots
        rules = [ApplyRule(name) for name in grammar.constructors]
        self._actions: list[Action] = [REDUCE, *rules, *(GenToken(*piece) for piece in pieces)]
        self.action_count = len(self._actions)
        self.first_piece_id = 1 + len(rules)
        self._rule_ids = {rule.constructor: action_id for action_id, rule in enumerate(rules, 1)}
        self._piece_ids = {piece: action_id for action_id, piece in enumerate(pieces, self.first_piece_id)}

        primitives = {slot.field.type: slot.primitive for slot in slots if slot.primitive}
        self._primitive_bits = [
            (primitive, 1 << index % _TYPE_BIT_COUNT) for index, primitive in enumerate(primitives.values())
        ]
        self.composite_type_count = len(grammar.types)
        # The composite types come first. A grammar without primitive types has one that admits nothing.
        self.type_bits = np.array([0] * len(grammar.types) + ([bit for _, bit in self._primitive_bits] or [0]))
        type_ids = {name: index for index, name in enumerate([*grammar.types, *primitives])}
        self.slot_types = np.array([type_ids[slot.field.type] for slot in slots])
        self._get_copy_fields = lru_cache(maxsize=50_000)(self._compute_copy_fields)

    @cached_property
    def admitted_actions(self) -> NDArray[np.bool_]:
        """[type, action id]: whether the action can start or continue an item of the type."""
        admitted = np.zeros((len(self.type_bits), self.action_count), bool)
        for type_id, constructors in enumerate(self.language.grammar.types.values()):
            admitted[type_id, [self._rule_ids[constructor.name] for constructor in constructors]] = True
        piece_bits = np.array([self._compute_type_bits(*piece) for piece in self.pieces], np.int64)
        admitted[:, self.first_piece_id :] = self.type_bits[:, None] & piece_bits
        return admitted

    def _compute_type_bits(self, text: str, is_final: bool) -> int:
        bits = 0
        for primitive, bit in self._primitive_bits:
            if primitive.admits_piece(text) or (is_final and primitive.admits(text)):
                bits |= bit
        return bits

    def _compute_copy_fields(self, text: str) -> tuple[int | None, int | None, int, int]:
        final_id, continuing_id = self._piece_ids.get((text, True)), self._piece_ids.get((text, False))
        return final_id, continuing_id, self._compute_type_bits(text, True), self._compute_type_bits(text, False)

    def encode_request(self, request: Tokenized) -> EncodedRequest:
        groups: dict[str, int] = {}
        values: list[int] = []
        for index, span in enumerate(request.spans):
            group = groups.setdefault(span.text, index)
            values += span.first, span.last, span.kind, group
            if self.tokenizer.copy:
                # Actions with the same effect share one id, under which their probabilities are summed.
                final_id, continuing_id, final_bits, continuing_bits = self._get_copy_fields(span.text)
                copy_id = self.action_count + 2 * group
                values += final_id or copy_id, continuing_id or copy_id + 1, final_bits, continuing_bits
            else:
                values += REDUCE_ID, REDUCE_ID, 0, 0
        return EncodedRequest(
            source=request,
            tokens=np.array(self.features(request), np.int32),
            spans=np.array(values, np.int32).reshape(-1, len(SpanFields._fields)),
            groups=groups if self.tokenizer.copy else {},
            subwords=self.subword_encoder(request) if self.subword_encoder else None,
        )

    def get_action(self, action_id: int, request: EncodedRequest) -> Action:
        if action_id < self.action_count:
            return self._actions[action_id]
        span_index, is_continuing = divmod(action_id - self.action_count, 2)
        span = request.source.spans[span_index]
        return Copy(span.text, (span.start, span.end), not is_continuing)

    def get_action_id(self, action: Action, request: EncodedRequest) -> int:
        """Raises CodeError for a token that the model can neither generate nor copy."""
        if isinstance(action, Reduce):
            return REDUCE_ID
        if isinstance(action, ApplyRule):
            return self._rule_ids[action.constructor]
        if action_id := self._piece_ids.get((action.token, action.last)):
            return action_id
        if action.token not in request.groups:
            raise CodeError(f"{action.token!r} is neither in the model's vocabulary nor in the request")
        return self.action_count + 2 * request.groups[action.token] + (not action.last)

    def encode_step(self, state: State, previous_action_id: int, request: EncodedRequest) -> tuple[int, ...]:
        """The values of StepFields at `state`, as a plain tuple because search calls this for every hypothesis."""
        copied_span = NO_SPAN
        if previous_action_id >= self.action_count:
            copied_span, is_continuing = divmod(previous_action_id - self.action_count, 2)
            previous_action_id = self.action_count + is_continuing
        elif previous_action_id >= self.first_piece_id:
            text, _ = self.pieces[previous_action_id - self.first_piece_id]
            copied_span = request.groups.get(text, NO_SPAN)
        frame = state.frame
        return (
            previous_action_id,
            copied_span,
            frame.slot.id,
            frame.parent.slot.id if frame.parent else 0,
            frame.item_count,
            frame.depth,
            state.can_reduce,
            bool(state.pieces),
        )

    def derive_actions(self, tree: Tree, request: EncodedRequest) -> list[Action]:
        """The shortest derivation of `tree` in this vocabulary, which copies where it can."""
        linked = request.source.linked_context
        variables = {token.entry.name for token in linked.tokens if token.entry.role == Role.VARIABLE} if linked else ()

        def spell_value(value: str) -> list[Action]:
            pieces: list[Piece] = []
            # A variable in scope is always copied, even if the vocabulary has its dotted name, such as `df.groupby`.
            head, dot, attributes = value.partition(".")
            if attributes and head in variables and head in request.groups and value not in request.groups:
                pieces, value = [(head, False)], dot + attributes
            pieces += split_value(value, self._piece_ids, request.groups, self.tokenizer.typed_names)
            return [convert_to_copy(GenToken(*piece), request) for piece in pieces]

        return derive_actions(self.language.grammar, tree, spell_value)

    def run_actions(self, actions: Iterable[Action], request: EncodedRequest) -> State:
        """The state after `actions`, under the constraints of search for `request`. Raises IllegalActionError."""
        return reduce(self.language.system.apply, actions, self.language.start_state(request.source.context))

    def encode_derivation(self, request: EncodedRequest, final_state: State) -> EncodedExample:
        """The steps that led to `final_state`. Raises CodeError for a token that the model cannot write."""
        mentions = {span.text.lower(): index for index, span in reversed(list(enumerate(request.source.spans)))}
        action_id = REDUCE_ID
        steps: list[int] = []
        action_ids, aligned_spans = [], []
        for state, successor in pairwise(final_state.list_history()):
            if successor.action and not state.forced_action:
                steps += self.encode_step(state, action_id, request)
                action_id = self.get_action_id(successor.action, request)
                action_ids.append(action_id)
                aligned_spans.append(_find_aligned_span(successor.action, mentions))
        return EncodedExample(
            tokens=request.tokens,
            spans=request.spans,
            subwords=request.subwords,
            steps=np.array(steps, np.int32).reshape(-1, len(StepFields._fields)),
            action_ids=np.array(action_ids, np.int32),
            aligned_spans=np.array(aligned_spans, np.int32),
            action_count=final_state.step_count,
        )

    def encode_example(self, request: Tokenized, tree: Tree) -> EncodedExample:
        """Raises CodeError if the constraints reject `tree`, or if it takes more than MAX_STEPS actions."""
        encoded_request = self.encode_request(request)
        actions = self.derive_actions(tree, encoded_request)
        if len(actions) > MAX_STEPS:
            raise CodeError(f"the code takes {len(actions):,} actions; the limit for a model is {MAX_STEPS:,}")
        return self.encode_derivation(encoded_request, self.language.system.run(actions))


def _find_aligned_span(action: Action, mentions: dict[str, int]) -> int:
    """The first span that mentions a piece, or the last part of its dotted name, in any letter case."""
    if not isinstance(action, GenToken | Copy):
        return NO_SPAN
    text = action.token.lower()
    return mentions.get(text, mentions.get(text.rpartition(".")[2], NO_SPAN))


def convert_to_copy(action: Action, request: EncodedRequest) -> Action:
    """Replaces a GenToken by a Copy if its token occurs in the request."""
    if isinstance(action, GenToken) and action.token in request.groups:
        span = request.source.spans[request.groups[action.token]]
        return Copy(action.token, (span.start, span.end), action.last)
    return action
