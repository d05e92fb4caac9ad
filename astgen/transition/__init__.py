"""Building a tree by actions: which are legal, which give a certain tree, and how to finish."""

from astgen.transition.actions import REDUCE, Action, ApplyRule, Copy, GenToken, Reduce
from astgen.transition.closing import complete_derivation
from astgen.transition.constraints import Constraints, Primitive, Site
from astgen.transition.oracle import Spell, derive_actions
from astgen.transition.state import State
from astgen.transition.system import TransitionSystem
from astgen.transition.tables import Slot
from astgen.transition.walk import sample_derivation

__all__ = [
    "REDUCE",
    "Action",
    "ApplyRule",
    "Constraints",
    "Copy",
    "GenToken",
    "Primitive",
    "Reduce",
    "Site",
    "Slot",
    "Spell",
    "State",
    "TransitionSystem",
    "complete_derivation",
    "derive_actions",
    "sample_derivation",
]
