"""The answers to the logical forms of a GeoQuery model."""

import logging
import math
import time

from astgen.errors import AstgenError, DataError
from astgen.languages import Language
lazy from astgen.geoquery.answers import load_geobase
lazy from astgen.question_answering import evaluate_form

RETRY_DELAY_SECONDS = 60.0
_GEOQUERY_LANGUAGES = ("lambda-typed", "prolog")
_GEOQUERY_PREDICATES = ("next_to", "high_point", "density")

_logger = logging.getLogger(__name__)


def is_geoquery_language(language: Language) -> bool:
    """Returns whether `language` is that of `geo880_ccg` or `geo880_jia`."""
    if language.name not in _GEOQUERY_LANGUAGES:
        return False
    signature_text = str(language.to_config())
    return all(predicate in signature_text for predicate in _GEOQUERY_PREDICATES)


class GeographyEvaluator:
    """Evaluates forms. After a failed download of the facts, it makes no further attempt for RETRY_DELAY_SECONDS."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._retry_time = -math.inf

    def compute_answer(self, form: str) -> list[str | float | bool]:
        """Returns the sorted values of `form`. Raises AstgenError, with a message that is safe to send to a client."""
        if time.monotonic() >= self._retry_time:
            try:
                load_geobase()
            except DataError as error:
                _logger.warning("the GeoQuery facts are unavailable: %s", error)
                self._retry_time = time.monotonic() + RETRY_DELAY_SECONDS
            else:
                return evaluate_form(self._language, form)
        raise AstgenError("the GeoQuery facts could not be loaded; the server's log has the cause")
