"""A language seen as a sequence of tokens, for the `seq2seq` baseline. Its output may be ill-formed."""

from collections.abc import Sequence

from astgen.grammar import Tree, read_grammar
from astgen.languages.base import Language
from astgen.transition import Constraints, Primitive

_GRAMMAR = "token\ncode = Tokens(token+ tokens)"


class Flat(Language):
    def __init__(self, inner: Language) -> None:
        super().__init__(read_grammar(_GRAMMAR), Constraints({"token": Primitive(admits=bool, admits_piece=bool)}))
        self.name = f"tokens of {inner.name}"
        self._inner = inner

    def parse(self, code: str) -> Tree:
        return self.flatten_tree(self._inner.parse(code))

    def flatten_tree(self, tree: Tree) -> Tree:
        """Return the flat tree for `tree`, a tree of the inner language."""
        printed = self._inner.render(tree)
        tokens = printed.split(" ") if self._inner.spaced else self._inner.split_flat_tokens(printed)
        return Tree("Tokens", (tuple(tokens),))

    def render(self, tree: Tree) -> str:
        return (" " if self._inner.spaced else "").join(map(str, tree.items()))

    @property
    def symbols(self) -> Sequence[str]:
        return self._inner.symbols


def get_decoder_language(language: Language, decoder: str) -> Language:
    """Return the language whose trees `decoder` builds for `language`."""
    return Flat(language) if decoder == "seq2seq" else language
