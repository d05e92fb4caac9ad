"""The limits on the arguments of search."""

from astgen.encoding.vocabulary import MAX_STEPS
from astgen.errors import AstgenError, RequestError

DEFAULT_BEAM = 5
MAX_BEAM = 1_000
# The time and the memory of a search grow with these two products.
MAX_BEAM_TIMES_TOKENS = 50_000
MAX_BEAM_TIMES_STEPS = 200_000


def check_search_limits(beam: int, top: int, max_steps: int | None) -> None:
    for name, value, limit in (("beam", beam, MAX_BEAM), ("top", top, MAX_BEAM), ("max_steps", max_steps, MAX_STEPS)):
        if value is not None and not 1 <= value <= limit:
            raise AstgenError(f"`{name}={value}` must be between 1 and {limit:,}")


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise AstgenError(f"`min_confidence={min_confidence}` must be between 0 and 1")


def check_search_steps(beam: int, max_steps: int) -> None:
    if beam * max_steps > MAX_BEAM_TIMES_STEPS:
        raise AstgenError(
            f"a beam of {beam:,} times {max_steps:,} steps exceeds the limit of {MAX_BEAM_TIMES_STEPS:,}; "
            "lower `beam=` and `top=`, or `max_steps=`"
        )


def check_search_tokens(beam: int, token_count: int) -> None:
    if beam * token_count > MAX_BEAM_TIMES_TOKENS:
        raise RequestError(
            f"a beam of {beam:,} times the request's {token_count:,} tokens exceeds the limit of "
            f"{MAX_BEAM_TIMES_TOKENS:,}; lower `beam=` and `top=`"
        )
