"""A packed CKY chart. Derivations of one span with the same category and meaning are one item, which keeps the best.

A cell is filled best first (cube pruning), so meanings are computed only for the pairs that can enter its beam.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

from astgen.ccg.categories import FILLER, Category
from astgen.ccg.entries import Entry, Step
from astgen.ccg.rules import Grammar, Rule
from astgen.ccg.scorer import Meaning, Scorer
from astgen.semantics.normal import NormalForm

_BY_SCORE = attrgetter("score")


@dataclass(slots=True, eq=False)
class Item:
    meaning: Meaning
    start: int
    end: int
    step: Step
    parts: tuple[Item, ...]
    inside_score: float  # the sum of the scores of its steps
    score: float  # inside_score plus the score of its meaning
    is_lexical: bool = False  # built without combining two meanings

    @property
    def form(self) -> NormalForm:
        return self.meaning.form

    def walk(self) -> Iterator[Item]:
        yield self
        for part in self.parts:
            yield from part.walk()


class Reading(NamedTuple):
    """A reading of the whole sentence."""

    score: float
    item: Item
    trailing_fillers: tuple[Item, ...]

    def items(self) -> Iterator[Item]:
        return (item for subtree in (self.item, *self.trailing_fillers) for item in subtree.walk())


class Beam(NamedTuple):
    size: int  # items of one category in a cell
    margin: float = inf  # how far an item may score below its cell's best
    max_attempts: int = 1_000_000  # tasks evaluated for one cell


type Cell = dict[Category, list[Item]]
type Heuristic = Callable[[Meaning, int, int], float]  # scores a meaning over a span; minus infinity prunes it
# A heap entry: the negated priority, a tie-breaker, a step and its score, then each child's items and chosen index.
# It is a plain tuple because constructing named tuples would dominate the inner loop.
type _Task = tuple[float, int, Any, float, Sequence[Item], int, Sequence[Item], int]


def _drop_filler(_filler: NormalForm, form: NormalForm) -> NormalForm:
    return form


@cache
def _create_filler_rule(category: Category) -> Rule:
    return Rule(category, 0.0, (), (), None, "", _drop_filler)


class Chart:
    def __init__(
        self,
        length: int,
        matches: Iterable[tuple[int, int, Entry]],
        grammar: Grammar,
        scorer: Scorer,
        beam: Beam,
        heuristic: Heuristic | None = None,
    ) -> None:
        self._length, self._grammar, self._scorer, self._beam, self._heuristic = (
            length,
            grammar,
            scorer,
            beam,
            heuristic,
        )
        self._task_counter = count()
        self._entries: dict[tuple[int, int], list[Entry]] = defaultdict(list)
        self._fillers: dict[tuple[int, int], Item] = {}
        for start, end, entry in matches:
            if entry.category is not FILLER:
                self._entries[start, end].append(entry)
                continue
            score = scorer.score_step(entry, start, end)
            if (start, end) not in self._fillers or score > self._fillers[start, end].score:
                self._fillers[start, end] = Item(scorer.get_meaning(entry.form), start, end, entry, (), score, score)
        self._rules: dict[Category, dict[Category, list[tuple[Rule, float]]]] = defaultdict(dict)
        self._cells: dict[tuple[int, int], Cell] = {}
        for width in range(1, length + 1):
            for start in range(length - width + 1):
                self._cells[start, start + width] = self._fill_cell(start, start + width)

    def get_readings(self) -> list[Reading]:
        """Return the best reading of each meaning, best first."""
        tails: dict[int, tuple[float, tuple[Item, ...]]] = {self._length: (0.0, ())}
        for (start, end), filler in sorted(self._fillers.items(), reverse=True):
            if end in tails:
                tail_score, fillers = tails[end]
                best_score, _ = tails.get(start, (-inf, ()))
                if filler.score + tail_score > best_score:
                    tails[start] = filler.score + tail_score, (filler, *fillers)
        scorer, best = self._scorer, dict[NormalForm, Reading]()
        readings = [
            Reading(
                item.inside_score + tail_score + scorer.sum_weights(scorer.get_root_features(category, item.form)),
                item,
                trailing_fillers,
            )
            for end, (tail_score, trailing_fillers) in tails.items()
            for category, items in self._cells.get((0, end), {}).items()
            if self._grammar.is_complete(category)
            for item in items
        ]
        for reading in sorted(readings, key=_BY_SCORE, reverse=True):
            best.setdefault(reading.item.form, reading)
        return list(best.values())

    def _create_tasks(self, start: int, end: int) -> list[_Task]:
        counter, cells, score_step = self._task_counter, self._cells, self._scorer.score_step
        tasks: list[_Task] = []
        for entry in self._entries.get((start, end), ()):
            estimate = self._heuristic(self._scorer.get_meaning(entry.form), start, end) if self._heuristic else 0.0
            if estimate > -inf:
                score = score_step(entry, start, end)
                tasks.append((-score - estimate, next(counter), entry, score, (), 0, (), 0))
        for middle in range(start + 1, end):
            right_cell = cells[middle, end].items()
            if not right_cell:
                continue
            for left, left_items in cells[start, middle].items():
                rules_by_right = self._rules[left]
                for right, right_items in right_cell:
                    rules = rules_by_right.get(right)
                    if rules is None:
                        rules = [(rule, score_step(rule, 0, 0)) for rule in self._grammar.get_binary_rules(left, right)]
                        rules_by_right[right] = rules
                    for rule, score in rules:
                        priority = score + left_items[0].score + right_items[0].score
                        tasks.append((-priority, next(counter), rule, score, left_items, 0, right_items, 0))
            # A filler attaches only to the next lexical item, since any other attachment gives duplicate items.
            if filler := self._fillers.get((start, middle)):
                for right, right_items in right_cell:
                    if lexical_items := [item for item in right_items if item.is_lexical]:
                        priority = filler.score + lexical_items[0].score
                        tasks.append(
                            (-priority, next(counter), _create_filler_rule(right), 0.0, (filler,), 0, lexical_items, 0)
                        )
        heapify(tasks)
        return tasks

    def _fill_cell(self, start: int, end: int) -> Cell:
        size, margin, remaining_attempts = self._beam
        tasks, counter = self._create_tasks(start, end), self._task_counter
        items_by_category: dict[Category, dict[Meaning, Item]] = defaultdict(dict)
        min_score = -inf
        while tasks and remaining_attempts:
            negated_priority, _, step, step_score, left_items, left_index, right_items, right_index = heappop(tasks)
            if -negated_priority < min_score:
                break
            items_by_meaning = items_by_category[step.category]
            if len(items_by_meaning) >= size:
                continue
            remaining_attempts -= 1
            parts: tuple[Item, ...] = (left_items[left_index],) if left_items else ()
            if right_items:
                parts = (left_items[left_index], right_items[right_index])
                if right_index + 1 < len(right_items):
                    priority = step_score + left_items[left_index].score + right_items[right_index + 1].score
                    heappush(
                        tasks,
                        (
                            -priority,
                            next(counter),
                            step,
                            step_score,
                            left_items,
                            left_index,
                            right_items,
                            right_index + 1,
                        ),
                    )
                if not right_index and left_index + 1 < len(left_items):
                    priority = step_score + left_items[left_index + 1].score + right_items[0].score
                    heappush(
                        tasks, (-priority, next(counter), step, step_score, left_items, left_index + 1, right_items, 0)
                    )
            item = self._add_item(items_by_meaning, step, step_score, parts, start, end)
            if item is None:
                continue
            if item.score - margin > min_score:
                min_score = item.score - margin
            if not (right_items and item.is_lexical):  # the item after a filler already had the unary rules applied
                for rule in self._grammar.get_unary_rules(step.category, item.form):
                    step_score = self._scorer.score_step(rule, start, end)
                    heappush(tasks, (-step_score - item.score, next(counter), rule, step_score, (item,), 0, (), 0))
        survivors = (
            (category, [item for item in items_by_meaning.values() if item.score >= min_score])
            for category, items_by_meaning in items_by_category.items()
        )
        return {category: sorted(items, key=_BY_SCORE, reverse=True) for category, items in survivors if items}

    def _add_item(
        self,
        items_by_meaning: dict[Meaning, Item],
        step: Any,
        inside_score: float,
        parts: tuple[Item, ...],
        start: int,
        end: int,
    ) -> Item | None:
        """Add and return the item that `step` builds from `parts`, unless it is pruned or scores no better than
        before.
        """
        if len(parts) == 2:
            first, second = parts
            is_lexical = first.step.category is FILLER
            meaning = (
                second.meaning
                if is_lexical
                else self._scorer.combine_meanings(step.combine, first.meaning, second.meaning)
            )
            inside_score += first.inside_score + second.inside_score
        elif parts:
            meaning, is_lexical = self._scorer.combine_meanings(step.combine, parts[0].meaning), parts[0].is_lexical
            inside_score += parts[0].inside_score
        else:
            meaning, is_lexical = self._scorer.get_meaning(step.form), True
        previous = items_by_meaning.get(meaning)
        if previous is not None and inside_score <= previous.inside_score + 1e-9:
            return None
        estimate = self._heuristic(meaning, start, end) if self._heuristic else meaning.score
        if estimate == -inf:
            return None
        item = items_by_meaning[meaning] = Item(
            meaning, start, end, step, parts, inside_score, inside_score + estimate, is_lexical
        )
        return item
