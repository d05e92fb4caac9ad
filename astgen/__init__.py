"""English to code that is always well-formed.

>>> import astgen
>>> astgen.load("django").generate("call the function f with an argument x").code
'f(x)'
"""

from typing import Any

from astgen.errors import AstgenError, CodeError
lazy from astgen.context.reader import read_context
lazy from astgen.data.dataset_spec import dataset
lazy from astgen.evaluation import Report
lazy from astgen.grammar import Tree
lazy from astgen.ipython.magics import register_magics
lazy from astgen.languages import Language, language
lazy from astgen.model.base import Model
lazy from astgen.model.candidate import Candidate, Refusal
lazy from astgen.model.evaluate import evaluate
lazy from astgen.model.loading import load
lazy from astgen.question_answering import ask
lazy from astgen.training.train import train
lazy from astgen.transition import ApplyRule, Constraints, Copy, GenToken, Primitive, Reduce

__version__ = "0.4.0"
__all__ = [
    "ApplyRule",
    "AstgenError",
    "Candidate",
    "CodeError",
    "Constraints",
    "Copy",
    "GenToken",
    "Language",
    "Model",
    "Primitive",
    "Reduce",
    "Refusal",
    "Report",
    "Tree",
    "ask",
    "dataset",
    "evaluate",
    "language",
    "load",
    "read_context",
    "train",
]


def load_ipython_extension(shell: Any) -> None:
    """Registers the magic `%astgen` in the IPython `shell`. `%load_ext astgen` calls this."""
    register_magics(shell)
