"""A lexicon entry that remembers its group."""

from astgen.languages.symbols import LexiconEntry


class GroupedEntry(LexiconEntry):
    """An entry with the name of its group, which tells apart the uses of a field such as an argument's value."""

    group: str = ""
