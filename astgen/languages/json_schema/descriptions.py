"""What a model reads about the symbols of a schema: names, descriptions and suggested values."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from astgen.languages.json_schema.nodes import Annotations
from astgen.languages.json_schema.values import spell_value
from astgen.languages.symbols import split_identifier

MAX_SUGGESTED_VALUES = 12
_MAX_SEARCHED_LENGTH = 2_000  # characters of a description
_MAX_WORDS = 4  # of a value without quotes
_QUOTED = re.compile(
    r"""(?<!\w)(?:'([^'\n]{1,60})'|"([^"\n]{1,60})"|`([^`\n]{1,60})`|\u201c([^\u201d\n]{1,60})\u201d)(?!\w)"""
)
_LIST = re.compile(
    r"\b(?:e\.g\b\.?|(?:for example|such as|(?:can|could) be(?: one of| either)?|one of|defaults? (?:is|to))\b)"
    r"(?: the following)?[\s,:]*(?P<items>(?:[^.;()\n]|\.(?=\w))+)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r",(?!\d{3}\b)\s*(?:(?:or|and)\s+)?|\s+(?:or|and)\s+|\s*\|\s*")
_FILLERS = frozenset({"", "etc", "so on", "more", "others"})


class Label(NamedTuple):
    name: str = ""
    description: str = ""
    kind: str = ""
    examples: tuple[Any, ...] = ()

    def add_item_annotations(self, annotations: Annotations) -> Label:
        """Return the label of an array's items, given this label of the array."""
        description = " ".join(dict.fromkeys(filter(None, (self.description, annotations.description))))
        items = [item for example in self.examples for item in (example if isinstance(example, list) else [example])]
        return Label(self.name, description, self.kind, (*items, *annotations.examples))


def create_label(name: str, annotations: Annotations) -> Label:
    """The title starts the description, if it has a word that `name` lacks."""
    title, description, examples = annotations
    is_respelling = title.lower().replace(" ", "") == name.lower().replace("_", "")
    if title and not is_respelling and not set(split_identifier(title)) <= set(split_identifier(name)):
        description = f"{title}: {description}" if description else title
    return Label(name, description, "", examples)


def list_suggested_values(label: Label, admits: Callable[[str], object]) -> tuple[str, ...]:
    """Return the default, the examples and the values that the description lists, if the field `admits` them."""
    texts = [spell_value(example) for example in label.examples if type(example) in (str, int, float)]
    if label.kind == "integer":
        texts = [text.removesuffix(".0") for text in texts]
    texts += _find_listed_values(label.description[:_MAX_SEARCHED_LENGTH])
    return tuple(islice(filter(admits, dict.fromkeys(texts)), MAX_SUGGESTED_VALUES))


def _find_listed_values(description: str) -> Iterator[str]:
    yield from (match[match.lastindex or 0] for match in _QUOTED.finditer(description))
    for match in _LIST.finditer(description):
        if not _QUOTED.search(description, match.start("items"), match.end("items") + 2):
            for item in _SEPARATOR.split(match["items"]):
                text = item.strip(" []{}'\"").removesuffix(" etc")
                if text not in _FILLERS and len(text.split()) <= _MAX_WORDS:
                    yield text
