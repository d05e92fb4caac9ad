"""Which tokens of a request the values of a derivation have used.

It is a function of the actions alone, so the probability of a value can still be summed over its occurrences.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type TokenRange = tuple[int, int]  # the first and the last token


class Alignment(NamedTuple):
    is_used: NDArray[np.bool_]  # [token]
    first: int = -1  # token of the latest value
    last: int = -1
    is_new: bool = False  # whether the latest action gave that value

    @classmethod
    def create_empty(cls, token_count: int) -> Self:
        return cls(np.zeros(token_count, bool))

    def advance(self, occurrences: Sequence[TokenRange]) -> Alignment:
        """Uses the next unused one of an action's `occurrences`, or else an earlier unused one, or else the first."""
        if not occurrences:
            return self._replace(is_new=False)

        def rank_occurrence(occurrence: TokenRange) -> tuple[bool, bool, int, int]:
            first, last = occurrence
            return bool(self.is_used[first] or self.is_used[last]), first <= self.last, first, -last

        first, last = min(occurrences, key=rank_occurrence)
        is_used = self.is_used.copy()
        is_used[first : last + 1] = True
        return Alignment(is_used, first, last, True)
