"""Finding the rare text in training requests, which a saved model must not contain."""

import re
from collections import Counter
from collections.abc import Iterable

MAX_RARE_COUNT = 2  # text is rare if at most this many distinct requests contain it

_WORD = re.compile(r"\w+")
# Four or more characters with a digit, a capital after a lower-case letter, or more ASCII than an English word has.
_SECRET = re.compile(r"(?=.{4})(?:.*\d|.*[a-z][A-Z]|[A-Za-z]{21})")
_FRAGMENT = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}|\d{4,}")


def find_rare_items(item_lists: Iterable[Iterable[str]]) -> set[str]:
    """The items that occur in at most `MAX_RARE_COUNT` of `item_lists`."""
    counts = Counter(item for items in item_lists for item in set(items))
    return {item for item, count in counts.items() if count <= MAX_RARE_COUNT}


class SecretDetector:
    """Recognizes the rare tokens of `requests` that look like passwords, keys or account numbers, in any letter case.

    These are not stored even as hashes, since a hash confirms a guess.
    """

    def __init__(self, requests: Iterable[str]) -> None:
        distinct_requests = set(requests)
        rare_words = find_rare_items(_WORD.findall(request.lower()) for request in distinct_requests)
        self._fragments: dict[str, set[str]] = {}  # by secret; all in lower case
        for request in distinct_requests:
            for word in _WORD.findall(request):
                if word.lower() in rare_words and _SECRET.match(word):
                    self._fragments.setdefault(word.lower(), set()).update(map(str.lower, _FRAGMENT.findall(word)))

    def contains_secret(self, text: str) -> bool:
        return any(word in self._fragments for word in _WORD.findall(text.lower()))

    def list_fragments(self, request: str) -> list[str]:
        """The secrets in `request` and their parts, in lower case."""
        secrets = [word for word in _WORD.findall(request.lower()) if word in self._fragments]
        return [*secrets, *(fragment for secret in secrets for fragment in self._fragments[secret])]
