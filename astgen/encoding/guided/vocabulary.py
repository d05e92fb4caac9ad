"""The action space of the schema-guided network. Action ids are those of `Vocabulary`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import cast, override

import numpy as np

from astgen.encoding.features import classify_shape, list_surroundings
from astgen.encoding.guided.alignment import Alignment, TokenRange
from astgen.encoding.guided.conversions import ValueFormat, find_conversions, find_value_format
from astgen.encoding.guided.records import (
    ActionMasks,
    BoolArray,
    FieldConversions,
    GuidedExample,
    GuidedRequest,
    GuidedSpanFields,
    GuidedStepFields,
    RequestText,
)
from astgen.encoding.guided.symbols import NO_SYMBOL, SymbolTable, list_request_words
from astgen.encoding.guided.values import list_spans, normalize_numeral
from astgen.encoding.literals import LiteralKind
from astgen.encoding.pieces import Piece
from astgen.encoding.records import REDUCE_ID, EncodedRequest, IntArray, SubwordEncoder
from astgen.encoding.spans import KINDS, Tokenized
from astgen.encoding.spellings import LEXICON_BAND
from astgen.encoding.tokens import Tokenizer
from astgen.encoding.vocabulary import Vocabulary
from astgen.errors import AstgenError, CodeError
from astgen.grammar import Tree
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry
from astgen.transition import GenToken, Primitive, State
from astgen.transition.state import Frame
from astgen.transition.tables import Slot

MAX_SYMBOLS = 20_000
_LITERAL_IDS = {kind: index for index, kind in enumerate(LiteralKind, 1)}


class GuidedVocabulary(Vocabulary):
    subword_encoder: SubwordEncoder

    def __init__(
        self,
        language: Language,
        tokenizer: Tokenizer,
        subword_encoder: SubwordEncoder,
        lexicon: Sequence[LexiconEntry] = (),
        learned_pieces: Sequence[Piece] = (),
        plain_pieces: Sequence[Piece] = (),
    ) -> None:
        """The network reads the text of the lexicon's values and of `learned_pieces`, but not of `plain_pieces`.

        Raises:
            AstgenError: There are more than MAX_SYMBOLS symbols.
        """
        self.lexicon, self.learned_pieces = list(lexicon), list(learned_pieces)
        entries = [*_list_suggested_values(language), *lexicon]
        value_entries = [entry for entry in entries if not entry.is_constructor]
        described = dict.fromkeys([*((entry.value, True) for entry in value_entries), *learned_pieces])
        self.plain_pieces = [piece for piece in dict.fromkeys(plain_pieces) if piece not in described]
        symbol_count = len(language.grammar.constructors) + len(language.system.slots) + len(described)
        if symbol_count > MAX_SYMBOLS:
            raise AstgenError(
                f"there are {symbol_count:,} constructors, fields and values; the limit is {MAX_SYMBOLS:,}"
            )
        super().__init__(language, tokenizer, (), [*described, *self.plain_pieces], subword_encoder)
        self.table = SymbolTable(language, list(described), entries)

        self._piece_fields: dict[Piece, set[str]] = defaultdict(set)  # of the pieces that keep to certain fields
        for entry in value_entries:
            self._piece_fields[entry.value, True].update(entry.fields)
        for piece in [*learned_pieces, *((entry.value, True) for entry in value_entries if not entry.fields)]:
            self._piece_fields.pop(piece, None)
        primitive_slots = [slot for slot in language.system.slots if slot.primitive]
        self._value_formats = {slot.id: find_value_format(language, slot) for slot in primitive_slots}
        self._converting_formats = [
            value_format for value_format in dict.fromkeys(self._value_formats.values()) if value_format.can_convert
        ]
        self._action_masks: dict[tuple[int, bool, bool], BoolArray] = {}
        self._admission_tests: dict[tuple[Primitive, bool], Callable[[str], tuple[bool, bool]]] = {}

    def with_language(self, language: Language, entries: Sequence[LexiconEntry] = ()) -> GuidedVocabulary:
        """The vocabulary of another grammar, with the lexicon entries that still apply and the further `entries`."""
        fields = set(map(str, language.system.slots))
        lexicon = [
            entry._replace(fields=tuple(filter(fields.__contains__, entry.fields)))
            for entry in self.lexicon
            if not entry.fields or fields.intersection(entry.fields)
            if not entry.is_constructor or entry.value in language.grammar.constructors
        ]
        pieces = self.learned_pieces, self.plain_pieces
        return GuidedVocabulary(language, self.tokenizer, self.subword_encoder, [*lexicon, *entries], *pieces)

    @override
    def encode_request(self, request: Tokenized) -> GuidedRequest:
        spans, conversions = list_spans(request), {}
        first_converted_span = len(spans)
        for value_format in self._converting_formats:
            if field_conversions := list(find_conversions(request, value_format)):
                first_span = len(spans)
                spans += [conversion.span for conversion in field_conversions if conversion.span]
                replaced = [conversion.replaced for conversion in field_conversions]
                conversions[value_format] = FieldConversions(replaced, slice(first_span, len(spans)))
        request = replace(request, spans=spans)
        groups: dict[str, int] = {}
        occurrences: dict[int, list[TokenRange]] = defaultdict(list)
        values: list[int] = []
        for index, (text, first, last, kind, _, _) in enumerate(request.spans):
            copy_id = self.action_count + 2 * groups.setdefault(text, index)
            final_id = self._piece_ids.get((text, True), copy_id)
            values += first, last, kind, final_id, self._piece_ids.get((text, False), copy_id + 1)
            occurrences[final_id].append((first, last))
        words = list_request_words(request)
        mentions = self.table.find_mentions(words)
        for symbol_id, first, last, is_maximal in mentions:
            if is_maximal and self.table.symbols[symbol_id].is_value:
                occurrences[symbol_id].append((first, last))
        return GuidedRequest(
            source=request,
            tokens=_encode_tokens(request),
            spans=np.array(values, np.int32).reshape(-1, len(GuidedSpanFields._fields)),
            groups=groups,
            subwords=None,
            text=RequestText(self.table, self.subword_encoder(request), len(request.tokens), words, mentions),
            occurrences=dict(occurrences),
            first_converted_span=first_converted_span,
            conversions=conversions,
        )

    @override
    def encode_step(self, state: State, previous_action_id: int, request: EncodedRequest) -> tuple[int, ...]:
        """The values of GuidedStepFields at `state`."""
        frame, first_slot_id = state.frame, self.table.first_slot_id
        return (
            previous_action_id,
            first_slot_id + frame.slot.id,
            self._rule_ids.get(frame.slot.constructor, NO_SYMBOL),
            self._find_label(frame),
            first_slot_id + frame.parent.slot.id if frame.parent else NO_SYMBOL,
            frame.item_count,
            frame.depth,
            state.can_reduce,
            bool(state.pieces),
        )

    def _find_label(self, frame: Frame) -> int:
        for siblings in (frame.siblings, frame.parent.siblings if frame.parent else ()):
            if siblings:
                match siblings[-1]:
                    case str(text) if (piece_id := self._piece_ids.get((text, True))) is not None:
                        return min(piece_id, self.table.plain_piece_id)
                    case Tree(constructor, ()):
                        return self._rule_ids[constructor]
                break
        return NO_SYMBOL

    def get_masks(self, step: GuidedStepFields[int], request: GuidedRequest) -> ActionMasks:
        slot, in_value = self.language.system.slots[step.field - self.table.first_slot_id], bool(step.in_value)
        key = slot.id, in_value, bool(step.can_reduce)
        if key not in self._action_masks:
            self._action_masks[key] = self._build_action_mask(slot, in_value, bool(step.can_reduce))
        generated = self._action_masks[key]
        if slot.primitive is None:
            return ActionMasks(generated, None)
        copy_key = slot.primitive, in_value, self._value_formats[slot.id]
        if copy_key not in request.copy_masks:
            request.copy_masks[copy_key] = self._build_copy_mask(*copy_key, request)
        copied = request.copy_masks[copy_key]
        if self.tokenizer.spellings and self._piece_fields:  # a respelling must not move a value to another field
            spans = GuidedSpanFields(*request.spans.T)
            is_piece = (spans.kind >= KINDS) & (spans.kind < LEXICON_BAND * KINDS)
            is_piece &= spans.final_action_id < self.action_count
            copied = copied.copy()
            copied[::2][is_piece] &= generated[spans.final_action_id[is_piece]]
        return ActionMasks(generated, copied)

    def _build_copy_mask(
        self, primitive: Primitive, in_value: bool, value_format: ValueFormat, request: GuidedRequest
    ) -> BoolArray:
        spans, test = request.source.spans, self._get_admission_test(primitive, in_value)
        is_admitted = np.array([*test(span.text) for span in spans], bool).reshape(-1, 2)
        is_offered = np.arange(len(spans)) < request.first_converted_span
        if value_format.is_number:  # one spelling for each number, so that its probability is not divided
            for index in np.flatnonzero(is_admitted[:, 0]).tolist():
                is_offered[index] &= normalize_numeral(spans[index].text) == spans[index].text
        if conversions := request.conversions.get(value_format):
            starts, ends = np.array([(span.start, span.end) for span in spans]).T
            for characters in conversions.replaced:
                is_offered &= (ends <= characters.start) | (starts >= characters.stop)
            is_offered[conversions.spans] = True
        return np.ravel(is_admitted & is_offered[:, None])

    def _build_action_mask(self, slot: Slot, in_value: bool, can_reduce: bool) -> BoolArray:
        mask = np.zeros(self.action_count, bool)
        # Search rejects Reduce at a required field, so its probability, that the request lacks the value, is lost.
        mask[REDUCE_ID] = can_reduce or (self.language.has_values and slot.primitive is not None and not in_value)
        mask[[self._rule_ids[name] for name in slot.rules]] = True
        if slot.primitive:
            test, field = self._get_admission_test(slot.primitive, in_value), str(slot)
            for piece, piece_id in self._piece_ids.items():
                if piece not in self._piece_fields or field in self._piece_fields[piece]:
                    text, is_final = piece
                    can_end, can_continue = test(text)
                    mask[piece_id] = can_end if is_final else can_continue
        return mask

    def _get_admission_test(self, primitive: Primitive, in_value: bool) -> Callable[[str], tuple[bool, bool]]:
        """The test of whether a text can be a final piece, and a continuing one. Only spelling needs the latter."""
        if (primitive, in_value) not in self._admission_tests:
            can_spell = bool(self.plain_pieces)

            def test_text(text: str) -> tuple[bool, bool]:
                is_piece = can_spell and bool(primitive.admits_piece(text))
                return (in_value and (is_piece or not text)) or bool(primitive.admits(text)), is_piece

            self._admission_tests[primitive, in_value] = lru_cache(20_000)(test_text) if can_spell else test_text
        return self._admission_tests[primitive, in_value]

    def has_value(self, value: str) -> bool:
        return (value, True) in self._piece_ids

    def list_missing_values(self, tree: Tree, request: GuidedRequest) -> list[str]:
        """The values of `tree` that no single action gives in their field."""
        missing_values = []
        for state, successor in pairwise(self.language.system.run(self.language.actions(tree)).list_history()):
            if isinstance(action := successor.action, GenToken):
                masks = self.get_masks(GuidedStepFields(*self.encode_step(state, REDUCE_ID, request)), request)
                is_known = self.has_value(action.token) or action.token in request.groups
                if not (is_known and _is_admitted(self.get_action_id(action, request), masks, request.spans)):
                    missing_values.append(action.token)
        return missing_values

    def count_plain_pieces(self, example: GuidedExample) -> int:
        action_ids = example.action_ids
        return int(np.count_nonzero((action_ids >= self.table.plain_piece_id) & (action_ids < self.action_count)))

    @override
    def encode_example(self, request: Tokenized, tree: Tree) -> GuidedExample:
        return cast("GuidedExample", super().encode_example(request, tree))

    @override
    def encode_derivation(self, request: EncodedRequest, final_state: State) -> GuidedExample:
        assert isinstance(request, GuidedRequest)
        action_id, alignment = REDUCE_ID, Alignment.create_empty(len(request.tokens))
        steps, action_ids, alignments, masks = [], [], [], []
        for state, successor in pairwise(final_state.list_history()):
            if successor.action and not state.forced_action:
                step = GuidedStepFields(*self.encode_step(state, action_id, request))
                alignment = alignment.advance(request.occurrences.get(action_id, ()))
                action_id = self.get_action_id(successor.action, request)
                steps.append(step)
                action_ids.append(action_id)
                alignments.append(alignment)
                masks.append(self.get_masks(step, request))
                if not _is_admitted(action_id, masks[-1], request.spans):
                    raise CodeError(f"the model cannot choose {successor.action} at {state.frame.slot}")
        return GuidedExample(
            tokens=request.tokens,
            spans=request.spans,
            subwords=None,
            steps=np.array(steps, np.int32).reshape(-1, len(GuidedStepFields._fields)),
            action_ids=np.array(action_ids, np.int32),
            aligned_spans=np.zeros(0, np.int32),
            action_count=final_state.step_count,
            text=request.text,
            alignments=alignments,
            masks=masks,
        )


def get_copy_action_ids(spans: IntArray) -> IntArray:
    """[2 * span]: the id under which each final and each continuing Copy counts."""
    fields = GuidedSpanFields(*spans.T)
    return np.column_stack((fields.final_action_id, fields.continuing_action_id)).ravel()


def _is_admitted(action_id: int, masks: ActionMasks, spans: IntArray) -> bool:
    if action_id < len(masks.generated) and masks.generated[action_id]:
        return True
    return masks.copied is not None and bool(masks.copied[get_copy_action_ids(spans) == action_id].any())


def _list_suggested_values(language: Language) -> Iterator[LexiconEntry]:
    for slot in language.system.slots:
        if slot.primitive:
            for value in language.describe_symbol(str(slot)).values:
                yield LexiconEntry("", value, (str(slot),))


def _encode_tokens(request: Tokenized) -> IntArray:
    """[token, GuidedTokenFields]."""
    rows, literals = [], iter(request.literals)
    literal = next(literals, None)
    for index, (token, surroundings) in enumerate(zip(request.tokens, list_surroundings(request), strict=True)):
        while literal and literal.end <= token.start:
            literal = next(literals, None)
        literal_id = _LITERAL_IDS[literal.kind] if literal and literal.start <= token.start else 0
        rows.append((classify_shape(token.text), surroundings, literal_id, index))
    return np.array(rows, np.int32)
