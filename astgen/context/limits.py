"""The limits on the size of a context."""

from astgen.errors import RequestError

MAX_NAMES = 2_000
MAX_COLUMNS = 20_000  # in all tables together; also the limit for all keys together
MAX_KEYS = 1_000  # that are sampled from one dict


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise RequestError(f"the context has {count:,} {unit}; the limit is {limit:,}")
