"""The features that a model with `use_context` adds for links and context tokens."""

from collections import Counter
from itertools import accumulate

from astgen.encoding.context_records import ContextToken, Entry, LinkedContext, Role, Strength
from astgen.encoding.context_types import TYPE_CLASSES, classify_type

_OWNER_BIT_COUNT = 3
_POSITION_COUNT = 8
_TYPE_IDS = {name: type_id for type_id, name in enumerate(TYPE_CLASSES)}

type Row = tuple[int, ...]


class ContextFeatures:
    """A range of ids in the token embedding table. In each group of ids, the first means `not applicable`."""

    def __init__(self, first_id: int) -> None:
        sizes = (
            first_id,
            1 + 2 * len(Strength) ** 2,  # the strengths as a variable and as a member, inside a mention or not
            1 + len(TYPE_CLASSES) + len(Role),
            1 + len(TYPE_CLASSES),
            2**_OWNER_BIT_COUNT,
            len(Role),
            2**3,
            len(Role) * _POSITION_COUNT,
        )
        self._link, self._type, self._item_type, self._owners, *offsets, self.end_id = accumulate(sizes)
        self._role, self._relevance, self._position = offsets

    def encode_links(self, linked: LinkedContext | None, token_count: int) -> list[Row]:
        """The last four TokenFields of each token of the request. `linked` is None if there is no context."""
        unlinked = (self._type, self._item_type, self._owners)
        if linked is None:
            return [(self._link, *unlinked)] * token_count
        rows: list[Row] = [(self._link + 1, *unlinked)] * token_count
        variable_strengths, member_strengths = [Strength.NONE] * token_count, [Strength.NONE] * token_count
        for entry, first, last, strength in reversed(linked.links):  # the strongest link is written last
            entry_features = self._encode_entry(entry, linked)
            strengths = variable_strengths if entry.role == Role.VARIABLE else member_strengths
            for index in range(first, last + 1):
                strengths[index] = strength
                link = self._encode_strengths(variable_strengths[index], member_strengths[index], index > first)
                rows[index] = (link, *entry_features)
        return rows

    def encode_tokens(self, linked: LinkedContext, component_id: int) -> list[Row]:
        """The TokenFields of each context token, from `shape` on."""
        type_counts = Counter([token.entry.type for token in linked.tokens if token.entry.role == Role.VARIABLE])
        role_counts = [0] * len(Role)
        rows: list[Row] = []
        for token in linked.tokens:
            role = token.entry.role
            position = self._position + role * _POSITION_COUNT + min(role_counts[role], _POSITION_COUNT - 1)
            role_counts[role] += 1
            strengths = (token.strength, Strength.NONE) if role == Role.VARIABLE else (Strength.NONE, token.strength)
            rows.append(
                (
                    self._role + role,
                    self._encode_relevance(token, role == Role.VARIABLE and type_counts[token.entry.type] == 1),
                    position,
                    component_id,
                    self._encode_strengths(*strengths, is_inside=False),
                    *self._encode_entry(token.entry, linked),
                )
            )
        return rows

    def _encode_strengths(self, as_variable: Strength, as_member: Strength, is_inside: bool) -> int:
        return self._link + 1 + 2 * (as_variable * len(Strength) + as_member) + is_inside

    def _encode_relevance(self, token: ContextToken, has_unique_type: bool) -> int:
        return self._relevance + token.owns_linked_entry + 2 * token.is_type_mentioned + 4 * has_unique_type

    def _encode_entry(self, entry: Entry, linked: LinkedContext) -> tuple[int, int, int]:
        """The type, the item type, and a bit for each of the most relevant owners, which ties a column to its table."""
        is_variable = entry.role == Role.VARIABLE
        type_id = _TYPE_IDS[classify_type(entry.type)] if is_variable else len(TYPE_CLASSES) + entry.role
        owner_bits = 0
        for rank, owner in enumerate(linked.owners[:_OWNER_BIT_COUNT]):
            owner_bits |= (owner in entry.owners) << rank
        item_type_id = _TYPE_IDS[classify_type(entry.item_type)]
        return self._type + 1 + type_id, self._item_type + 1 + item_type_id, self._owners + owner_bits
