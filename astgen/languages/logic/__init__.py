"""The languages of logical forms: lambda calculus, Prolog and lambda DCS."""

from astgen.languages.logic.base import Logic
from astgen.languages.logic.dcs import Dcs
from astgen.languages.logic.lambdas import JiaLambda, PlainLambda
from astgen.languages.logic.prolog import Prolog
from astgen.languages.logic.typed_lambda import TypedLambda

__all__ = ["Dcs", "JiaLambda", "Logic", "PlainLambda", "Prolog", "TypedLambda"]
