"""The answers of logical forms in a dataset's world."""

from functools import cache

from astgen.data.dataset_spec import dataset
from astgen.errors import CodeError
from astgen.geoquery.facts import read_geobase
from astgen.geoquery.queries import convert_query
from astgen.languages import Language
from astgen.languages.logic import PlainLambda
from astgen.resources import read_text
from astgen.semantics import World
from astgen.semantics.relations import Values


@cache
def load_geobase() -> World:
    """Return the GeoQuery world, downloading its facts on first use."""
    return read_geobase(read_text(dataset("geo880_ccg").fetch_file("geobase/geography-db.txt")))


def compute_answer(language: Language, code: str) -> bool | Values:
    """Return the denotation of `code` in the GeoQuery world, or raise CodeError if it has none."""
    tree = language.parse(code)
    return load_geobase().denote(language.term(tree) if isinstance(language, PlainLambda) else convert_query(tree))


def same_answer(language: Language, first: str, second: str) -> bool:
    """Compare two forms by their denotation in the GeoQuery world.

    Args:
        language: A lambda language, or `prolog`.
        first: A logical form.
        second: Another logical form.

    Returns:
        Whether the denotations are equal. False if either form cannot be parsed or evaluated.
    """
    try:
        return compute_answer(language, first) == compute_answer(language, second)
    except CodeError:
        return False
