"""A regular expression as a nondeterministic automaton, to enumerate its matches and to test for substrings.

The automaton ignores assertions and reads a backreference as a copy of its group, so it may accept too much.
"""

import re
import string
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from random import Random

from astgen.languages.lark_grammar.regex_syntax import Backreference, Branch, Character, Group, Node, Repeat

MAX_STATES = 100_000
MAX_WORDS = 256  # in a finite language that is enumerated
_MAX_UNROLLED_COUNT = 1_000  # a repetition with more optional iterations is treated as unbounded
_ALPHABET = f"{string.ascii_letters}1234567890 \n{string.punctuation}\t\r"  # in order of preference
_SAMPLE_COUNT = 400

type _States = frozenset[int]
type _Predicate = Callable[[str], object]


class Automaton:
    def __init__(self, root: Group) -> None:
        """Raises `re.error` if `root` needs more than MAX_STATES states."""
        self.is_exact = True  # False if the pattern has an assertion, a backreference or an atomic part
        self._edges: list[list[int]] = [[]]  # in the order of the pattern's alternatives
        self._predicates: dict[int, _Predicate] = {}  # for the states that consume a character
        self._literals: dict[int, str] = {}  # the characters that such a state lists
        self._groups: dict[int | None, Group] = {}
        self._is_enumerable = True
        self._final_state = self._add_node(root, 0)
        self._consuming_states = frozenset(self._predicates)
        self._step = lru_cache(maxsize=4096)(self._compute_step)

    def accepts_substring(self, text: str, needs_continuation: bool) -> bool:
        """Return whether `text` can occur in a match, before its last character if `needs_continuation` is set."""
        states = self._consuming_states
        for character in text:
            states = self._step(states, character)
        return bool(states - {self._final_state} if needs_continuation else states)

    def enumerate_words(self) -> list[str]:
        """Return every accepted text, or none if the pattern has ranges or accepts more than MAX_WORDS texts."""
        words: dict[str, None] = {}
        pending = [(0, "")] if self._is_enumerable else []
        for _ in range(MAX_STATES):
            if not pending or len(words) > MAX_WORDS:
                break
            state, text = pending.pop()
            if state == self._final_state:
                words[text] = None
            endings = self._literals.get(state, [""])
            pending += [(target, text + ending) for target in self._edges[state][::-1] for ending in endings[::-1]]
        return [] if pending else list(words)

    def generate_samples(self) -> Iterator[str]:
        """Yield accepted texts: first the shortest, then increasingly random ones."""
        rng = Random(0)
        for index in range(_SAMPLE_COUNT):
            state, text, random_probability = 0, "", min(index / 20, 0.7)
            for _ in range(MAX_STATES):
                if state == self._final_state:
                    break
                if characters := self._characters.get(state):
                    text += rng.choice(characters[: 3 + index]) if rng.random() < random_probability else characters[0]
                targets = self._edges[state]
                is_random = rng.random() < random_probability and len(text) < 8 + index // 10
                state = rng.choice(targets) if is_random else min(targets, key=self._distances.__getitem__)
            yield text

    def find_boundary_characters(self) -> set[str]:
        """Return the characters that a match can start or end with. A range gives only its ASCII characters."""
        last_states = (
            state for state in self._predicates if self._final_state in self._compute_closure(self._edges[state])
        )
        states = (*self._compute_closure([0]), *last_states)
        return {character for state in states for character in self._characters.get(state, "")}

    def _add_state(self) -> int:
        if len(self._edges) == MAX_STATES:
            raise re.error(f"its counted repetitions need more than {MAX_STATES:,} automaton states")
        self._edges.append([])
        return len(self._edges) - 1

    def _add_node(self, node: Node, state: int) -> int:
        """Add `node` after `state`, which has no edges yet, and return its end state, which has none either."""
        match node:
            case Character():
                return self._add_character(node, state)
            case Repeat():
                self.is_exact &= node.mode != "+"
                return self._add_repeat(node, state)
            case Group() if not node.is_lookaround:
                self._groups[node.index] = node
                self.is_exact &= not node.is_conditional and node.opening != "(?>"
                lacks_else_branch = node.is_conditional and len(node.branches) == 1
                return self._add_branches((*node.branches, ()) if lacks_else_branch else node.branches, state)
        self.is_exact = False
        if isinstance(node, Backreference) and node.group_index in self._groups:
            return self._add_node(self._groups[node.group_index], state)
        return state

    def _add_character(self, node: Character, state: int) -> int:
        if node.literals:
            self._literals[state] = node.literals
        else:
            self._is_enumerable = False
        self._predicates[state] = re.compile(node.source, node.flags).match
        end = self._add_state()
        self._edges[state] = [end]
        return end

    def _add_branches(self, branches: Iterable[Branch], state: int) -> int:
        end = self._add_state()
        for branch in branches:
            branch_state = self._add_state()
            self._edges[state].append(branch_state)
            for node in branch:
                branch_state = self._add_node(node, branch_state)
            self._edges[branch_state] = [end]
        return end

    def _add_repeat(self, node: Repeat, state: int) -> int:
        for _ in range(node.min_count):
            state = self._add_node(node.body, state)
        optional_count = sys.maxsize if node.max_count is None else node.max_count - node.min_count
        is_unbounded, loop_start, end = optional_count > _MAX_UNROLLED_COUNT, state, self._add_state()
        self._is_enumerable &= not is_unbounded
        for _ in range(1 if is_unbounded else optional_count):
            body = self._add_state()
            self._edges[state] = [end, body] if node.mode == "?" else [body, end]
            state = self._add_node(node.body, body)
        self._edges[state] = [loop_start if is_unbounded else end]
        return end

    def _compute_closure(self, states: Iterable[int]) -> _States:
        """Return the consuming states and the final state that are reachable from `states` without consuming."""
        visited, pending = set(), list(states)
        while pending:
            state = pending.pop()
            if state not in visited:
                visited.add(state)
                if state not in self._predicates:
                    pending += self._edges[state]
        return frozenset(state for state in visited if state in self._predicates or state == self._final_state)

    def _compute_step(self, states: _States, character: str) -> _States:
        matching_states = (state for state in states - {self._final_state} if self._predicates[state](character))
        return self._compute_closure(target for state in matching_states for target in self._edges[state])

    @cached_property
    def _characters(self) -> dict[int, str]:
        return {
            state: self._literals.get(state) or _find_matching_characters(predicate)
            for state, predicate in self._predicates.items()
        }

    @cached_property
    def _distances(self) -> dict[int, int]:
        """The number of edges from each state to the final state."""
        sources: list[list[int]] = [[] for _ in self._edges]
        for state, targets in enumerate(self._edges):
            for target in targets:
                sources[target].append(state)
        distances, queue = {self._final_state: 0}, [self._final_state]
        for state in queue:
            for source in sources[state]:
                if source not in distances:
                    distances[source] = distances[state] + 1
                    queue.append(source)
        return distances


@lru_cache(maxsize=1024)
def _find_matching_characters(predicate: _Predicate) -> str:
    """Return the matching characters of _ALPHABET, or else the first matching code point."""
    code_points = filter(predicate, map(chr, range(sys.maxunicode + 1)))
    return "".join(filter(predicate, _ALPHABET)) or next(code_points, "")
