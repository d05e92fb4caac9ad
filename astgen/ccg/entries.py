"""Lexical entries, and the templates and tags from which their features are built."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from astgen.ccg.categories import FILLER, Category
from astgen.languages.logic.signature import get_sort as get_constant_sort
from astgen.semantics.normal import CONSTANT, NormalForm, convert_to_term, normalize_term
from astgen.semantics.notation import write_term

type Words = tuple[str, ...]
IDENTITY = normalize_term("(lambda $0:e $0)")
STRUCTURAL_CONSTANTS = ("and", "exists", "true")  # these need not be expressed by any word


@dataclass(frozen=True, eq=False)
class Step:
    """An entry or a rule. Its score sums its weight, its features, and its tags paired with nearby words."""

    category: Category
    weight: float
    features: tuple[str, ...]
    tags: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Entry(Step):
    words: Words
    form: NormalForm
    is_provisional: bool = False  # created for one sentence, and not in the lexicon

    def format_line(self, typed: bool) -> str:
        return f"{' '.join(self.words)} :- {self.category} : {write_term(convert_to_term(self.form, typed))}"


class Match(NamedTuple):
    """An entry for the words from index `start` up to `end`."""

    start: int
    end: int
    entry: Entry


def create_entry(
    words: Words,
    category: Category,
    form: NormalForm,
    weight: float = 0.0,
    features: Sequence[str] = (),
    is_provisional: bool = False,
) -> Entry:
    tags = (f"·{' '.join(words)}",) if category is FILLER else get_tags(category, form)
    return Entry(category, weight, tuple(features), tags, words, form, is_provisional)


def get_sort(name: NormalForm) -> str:
    """Return the sort of `name`: `:ci` for `boston:ci`, and for the placeholder `ci0`."""
    return get_constant_sort(name.label)


@lru_cache(maxsize=4096)
def get_constants(form: NormalForm) -> tuple[str, ...]:
    return tuple(
        sorted(node.label for node in form.walk() if node.head == CONSTANT and node.label not in STRUCTURAL_CONSTANTS)
    )


@lru_cache(maxsize=4096)
def get_template(category: Category, form: NormalForm) -> str:
    """Return `category` and the shape of `form` without constants. The prefix `·` limits context to adjacent words."""

    def format_shape(part: NormalForm) -> str:
        head = part.label if part.label in STRUCTURAL_CONSTANTS else str(part.head)
        return f"{head}({' '.join(map(format_shape, part.parts))})" if part.parts else head

    return f"·{category}{get_sort(form) if form.is_name else format_shape(form).replace('-2', 'λ').replace('-1', '#')}"


@lru_cache(maxsize=4096)
def get_topics(form: NormalForm) -> tuple[str, ...]:
    """Return the constants of `form` and the parts of their names, so `day_arrival` shares a tag with
    `arrival_time`.
    """
    labels = get_constants(form)
    parts = (f"_{part}" for label in labels if "_" in label for part in label.partition(":")[0].split("_"))
    return tuple(dict.fromkeys([*labels, *parts]))


@lru_cache(maxsize=4096)
def get_tags(category: Category, form: NormalForm) -> tuple[str, ...]:
    return get_template(category, form), *(() if form.is_name else get_topics(form))
