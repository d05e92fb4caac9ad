"""The values that can fill each role: from the pairs, the lexicon and the grammar, or newly made up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from astgen.augmentation.alignment import Role
from astgen.augmentation.english import FUNCTION_WORDS, PREPOSITIONS
from astgen.augmentation.lexicon_groups import GroupedEntry
from astgen.augmentation.mentions import NUMBER, Source, list_stems
from astgen.augmentation.synthesis.gaps import starts_with_preposition
from astgen.augmentation.synthesis.wordings import Slot, Template, Wording, create_leaf
from astgen.encoding.literals import spell_number
from astgen.grammar import Field
from astgen.languages import Language
from astgen.languages.symbols import LexiconEntry, split_identifier

_LEXICON_PROBABILITY = 0.45
_NEW_NUMBER_PROBABILITY = 0.15
_NEW_TEXT_PROBABILITY = 0.2
_SAME_CONTEXT_PROBABILITY = 0.75  # of a free text from after the same word, as in `to call Ann` and `about dinner`
_MIN_FREE_TEXT_COUNT = 4  # distinct values
_MIN_FREE_TEXT_NOVELTY = 0.5  # distinct content words per content word; the words of dates and units repeat
_MIN_CONTEXT_PRECISION = 0.8
_MAX_SPELLED_NUMBER = 99
_BOOLEAN_NAMES = ("true", "false", "null", "none")


class ValuePools:
    """The wordings of leaves, and of nodes for which the lexicon has one phrase with several values."""

    def __init__(self, language: Language, lexicon: Sequence[LexiconEntry], rng: Random) -> None:
        self._language, self._grammar, self._rng = language, language.grammar, rng
        self._lexicon = lexicon
        self._seen: dict[Role, list[Wording]] = defaultdict(list)
        self._seen_by_context: dict[tuple[Role, str], list[Wording]] = defaultdict(list)  # by the preceding word
        self._context_counts: Counter[str] = Counter()
        self._entries_by_field: dict[str, list[LexiconEntry]] = defaultdict(list)
        self._listed: dict[Role, list[Wording]] = {}
        self.compounds: dict[str, list[Wording]] = defaultdict(list)  # by constructor
        self._free_text_roles: set[Role] = set()
        self._free_words: list[str] = []
        self._index_lexicon()

    def _index_lexicon(self) -> None:
        entries_by_phrase: dict[tuple[str, str], dict[str, list[LexiconEntry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self._lexicon:
            for field in entry.fields or [""]:
                entries_by_phrase[entry.phrase, field.partition(".")[0]][field].append(entry)
        for (phrase, constructor), entries_by_field in entries_by_phrase.items():
            if any(len({entry.value for entry in entries}) > 1 for entries in entries_by_field.values()):
                continue  # the phrase is ambiguous
            entries = {field: field_entries[0] for field, field_entries in entries_by_field.items()}
            if len({entry.value for entry in entries.values()}) == 1:
                for field, entry in entries.items():
                    self._entries_by_field[field].append(entry)
                continue
            fields = [f"{constructor}.{field.name}" for field in self._grammar.constructors[constructor].fields]
            if set(fields) == set(entries):
                slots = tuple(
                    Slot(self._convert_entry(entries[field]), index, Role(field)) for index, field in enumerate(fields)
                )
                self.compounds[constructor].append(
                    Wording(constructor, constructor, (phrase,), (), slots, Source.LEXICON)
                )

    def _convert_entry(self, entry: LexiconEntry) -> Wording:
        return create_leaf(self._grammar, entry.value, entry.is_constructor, entry.phrase, Source.LEXICON)

    def add_templates(self, templates: Sequence[Template]) -> None:
        self._listed.clear()
        for template in templates:
            for slot, previous_word in iter_contexts(template.root):
                if not slot.node.hidden_slots:
                    self._seen[slot.role].append(slot.node)
                    self._seen_by_context[slot.role, previous_word].append(slot.node)
                    self._context_counts[previous_word] += 1
        self._free_words.clear()
        for role, leaves in self._seen.items():
            words = [word for leaf in leaves for word in leaf.value.split() if word.isalpha()]
            content_words = [word.lower() for word in words if word.lower() not in FUNCTION_WORDS]
            if (
                all(leaf.source == Source.COPY for leaf in leaves)
                and 2 * sum(" " in leaf.value or leaf.value.istitle() for leaf in leaves)
                > len(leaves)  # phrases or names
                and len(set(leaves)) >= _MIN_FREE_TEXT_COUNT
                and len(set(content_words)) > _MIN_FREE_TEXT_NOVELTY * len(content_words)
                and not self.list_known_values(role)
            ):
                self._free_text_roles.add(role)
                self._free_words += [word for word, count in Counter(words).items() if count == 1]

    def list_seen_values(self, role: Role) -> Sequence[Wording]:
        return self._seen.get(role, ())

    def find_similar_role(self, field_name: str) -> Role | None:
        """Returns a role of the pairs whose field is called `field_name`."""
        return next(
            (role for role in self._seen if role.field.partition(".")[2] == field_name and not role.context), None
        )

    def list_known_values(self, role: Role) -> list[Wording]:
        """Returns the values that the lexicon and the grammar list for `role`."""
        if role not in self._listed:
            self._listed[role] = [*map(self._convert_entry, self._select_entries(role)), *self._iter_named_values(role)]
        return self._listed[role]

    def _select_entries(self, role: Role) -> list[LexiconEntry]:
        """A field with several contexts, such as an argument's value, takes a group only where the pairs show it."""
        seen_values = {leaf.value for leaf in self.list_seen_values(role)}
        entries = self._entries_by_field.get(role.field, [])
        if role.context:
            groups = [entry.group if isinstance(entry, GroupedEntry) else "" for entry in entries]
            values_by_group: dict[str, set[str]] = defaultdict(set)
            for group, entry in zip(groups, entries, strict=True):
                values_by_group[group].add(entry.value)
            context_name = list_stems(" ".join(split_identifier(role.context.rpartition(".")[2])))
            matching_groups = {
                group
                for group, values in values_by_group.items()
                if group
                and (
                    list_stems(" ".join(split_identifier(group))) == context_name
                    or 2 * len(values & seen_values) >= max(len(seen_values), 1)
                )
            }
            entries = [
                entry
                for group, entry in zip(groups, entries, strict=True)
                if group in matching_groups or entry.value in seen_values
            ]
        return [*entries, *(entry for entry in self._entries_by_field.get("", ()) if entry.value in seen_values)]

    def _iter_named_values(self, role: Role) -> Iterator[Wording]:
        """Yields the field's enum values that the lexicon lacks, each with the words of its name."""
        field = self._get_field(role)
        excluded_values = {entry.value for entry in self._lexicon}
        excluded_values |= {
            leaf.value
            for other, leaves in self._seen.items()
            if other != role and self._entries_by_field.get(other.field)
            for leaf in leaves
        }
        names = {value: value for value in self._language.describe_symbol(role.field).values}
        for member in self._grammar.types.get(field.type, ()):
            if not member.fields:
                names[member.name] = self._language.describe_symbol(member.name).name
        for value, name in names.items():
            text = " ".join(split_identifier(name)) if name.isidentifier() and name.isascii() else name
            if value not in excluded_values and any(map(str.isalnum, text)) and text not in _BOOLEAN_NAMES:
                yield create_leaf(self._grammar, value, field.type in self._grammar.types, text, Source.NAME)

    def _get_field(self, role: Role) -> Field:
        constructor, _, name = role.field.partition(".")
        return next(field for field in self._grammar.constructors[constructor].fields if field.name == name)

    def sample_value(self, slot: Slot, previous_word: str) -> Wording:
        """Returns a replacement for the mention in `slot`, which follows `previous_word`."""
        rng, role, node = self._rng, slot.role, slot.node
        if node.hidden_slots:
            return rng.choice(self.compounds.get(node.value) or [node])
        seen_values, known_values = self._seen.get(role) or [node], self.list_known_values(role)
        if not node.kind and node.value.isascii() and node.value.isdigit() and rng.random() < _NEW_NUMBER_PROBABILITY:
            return self._generate_number(seen_values, node)
        if known_values and (len(seen_values) < _MIN_FREE_TEXT_COUNT or rng.random() < _LEXICON_PROBABILITY):
            replacement = rng.choice(known_values)
        elif (similar_values := self._seen_by_context.get((role, previous_word))) and node.source == Source.COPY:
            # Other words can stand in only where the context alone identifies the role.
            is_identified = len(similar_values) >= max(2, _MIN_CONTEXT_PRECISION * self._context_counts[previous_word])
            if (
                previous_word
                and is_identified
                and role in self._free_text_roles
                and rng.random() < _NEW_TEXT_PROBABILITY
            ):
                return self._generate_text(rng.choice(similar_values))
            prefers_similar = len(similar_values) > 1 and rng.random() < _SAME_CONTEXT_PROBABILITY
            replacement = rng.choice(similar_values if prefers_similar else seen_values)
        else:
            replacement = rng.choice(seen_values)
        # `in a can` stands after its noun and `cans of` before it, and no preposition follows another.
        is_misplaced = starts_with_preposition(replacement.text) != starts_with_preposition(node.text) and (
            replacement.source == Source.LEXICON or previous_word in PREPOSITIONS
        )
        return node if is_misplaced or replacement.kind != node.kind else replacement

    def _generate_number(self, seen_values: Sequence[Wording], node: Wording) -> Wording:
        """Returns an integer of about the size of `seen_values`, in words only if some of them are."""
        numbers = [int(leaf.value) for leaf in (node, *seen_values) if leaf.value.isdecimal()]
        number = self._rng.randint(
            min(1, *numbers) if min(numbers) < 1000 else min(numbers), max(numbers) + min(max(numbers), 50) + 5
        )
        example = self._rng.choice(seen_values)
        is_spelled = (
            not NUMBER.fullmatch(example.text) and example.source != Source.COPY and number <= _MAX_SPELLED_NUMBER
        )
        return Wording(str(number), "", (spell_number(number) if is_spelled else str(number),), source=Source.NUMBER)

    def _generate_text(self, example: Wording) -> Wording:
        """Returns `example` with other content words, in the same letter case."""
        words = example.value.split(" ")
        for index, word in enumerate(words):
            if self._free_words and word.isalpha() and word.lower() not in FUNCTION_WORDS and self._rng.random() < 0.7:
                new_word = self._rng.choice(self._free_words)
                if new_word.lower() not in FUNCTION_WORDS:
                    words[index] = (
                        new_word.title() if word.istitle() else new_word.upper() if word.isupper() else new_word.lower()
                    )
        return example._replace(value=" ".join(words), gaps=(" ".join(words),))


def get_previous_word(gap: str, default: str) -> str:
    """Returns the last word of `gap`; `default` if `gap` is empty; or an empty string if it is white space."""
    return gap.rstrip().rpartition(" ")[2].lower() if gap else default


def iter_contexts(node: Wording, previous_word: str = "") -> Iterator[tuple[Slot, str]]:
    """Yields each mention below `node` with the unaligned word before it."""
    for gap, slot in zip(node.gaps, node.slots, strict=False):
        word = get_previous_word(gap, previous_word)
        if slot.node.source:
            yield slot, word
        else:
            yield from iter_contexts(slot.node, word)
        previous_word = ""
