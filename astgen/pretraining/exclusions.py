"""Keeps the domains on which the base model is evaluated out of its corpus.

They are weather, reminders, food orders, restaurants, music, films and books. Each reader also drops them by label.
"""

import re
from collections.abc import Iterable

from astgen.languages.symbols import split_identifier
from astgen.pretraining.records import Tool, ToolExamples

_KEYWORDS = re.compile(
    r"""\b(?:
        (?: weather | forecast | meteorolog | remind | restaurant | pizz | playlist | movie | cinema | showtime ) \w*
      | rain(?:s|y|ing|fall|coat)? | snow(?:s|y|ing|fall)? | sunny | cloudy | windy | umbrella | precipitation
      | what(?:\ is|'?s)\ the\ (?:current\ )?temperature | temperature\ (?:outside|today|tomorrow|tonight)
      | (?:me|not|n't)\ (?:to\ )?forget | (?:notify|alert)\ me\ (?:about|of|to)
      | take-?aways? | take-?out | (?:cheese|ham)?burgers? | sushi | diner | bistro | cuisines? | toppings?
      | (?:food|meal|coffee|drink|lunch)\ (?:order|deliver)\w* | order\ (?:some\ )?(?:food|lunch|dinner|meals?|coffee)
      | (?:book|reserve)\ (?:a\ )?table | music | songs? | spotify | films? | netflix | tv\ (?:shows?|series)
      | (?:e-?|audio)?books | (?:e-?|audio)book | novels? | isbn | (?:a|the|this|that|my|library)\ book
      | book\ (?:titles?|ratings?|reviews?|called|titled|by)
    )\b""",
    re.VERBOSE,
)


def is_excluded(text: str) -> bool:
    return _KEYWORDS.search(text.lower().replace("_", " ")) is not None


def is_excluded_tool(tool: Tool) -> bool:
    name_words = split_identifier(tool.name)
    return name_words[-1] == "book" or is_excluded(f"{' '.join(name_words)}. {tool.description}")


def remove_excluded(tools: Iterable[ToolExamples]) -> list[ToolExamples]:
    """`tools` without the tools and requests that contain a keyword of an excluded domain."""
    return [
        examples._replace(
            utterances=[utterance for utterance in examples.utterances if not is_excluded(utterance.text)],
            negatives=[text for text in examples.negatives if not is_excluded(text)],
        )
        for examples in tools
        if not is_excluded_tool(examples.tool)
    ]
