"""Converts a tree to tokens, each annotated with the structure that decides the spaces around it."""

from collections.abc import Iterable, Mapping

from astgen.grammar import Grammar, Tree, get_items
from astgen.languages.lark_grammar.spacing import Token
from astgen.languages.lark_grammar.syntax import FixedToken, Syntax, Template, list_fixed_tokens
from astgen.languages.lark_grammar.values import QUOTES, ValueCodec


class Printer:
    def __init__(self, grammar: Grammar, syntax: Syntax, codecs: Mapping[str, ValueCodec]) -> None:
        self._syntax, self._codecs = syntax, codecs
        self._bracket_pairs = {name: _find_bracket_pairs(template) for name, template in syntax.templates.items()}
        # A type whose every constructor starts with one of these is a suffix of what precedes it: `f(x)`, `a[i]`.
        self._suffixes = {
            name
            for name, members in grammar.types.items()
            if all(_get_first_text(syntax.templates[member.name]) in ("(", "[", ".") for member in members)
        }
        # Flags and quoted forms. Beside a plus, a leading minus may be a binary operator.
        self._prefixed = {
            name
            for alternatives in syntax.alternatives.values()
            for first_texts in [{name: _get_first_text(syntax.templates.get(name, ())) for name in alternatives}]
            for name, text in first_texts.items()
            if text in ("-", "--", "'") and "+" not in first_texts.values()
        }

    def list_tokens(self, tree: Tree) -> list[Token]:
        tokens: list[Token] = []
        self._add_node(tree, tokens)
        return tokens

    def _add_node(self, tree: Tree, tokens: list[Token]) -> None:
        first, children = len(tokens), iter(tree.children)
        pairs = self._bracket_pairs[tree.constructor]
        expected_closers: set[str] = set()

        def add_fixed_tokens(fixed_tokens: Iterable[FixedToken]) -> None:
            for fixed_token in fixed_tokens:
                tokens.append(token := Token(fixed_token.terminal, fixed_token.text))
                if fixed_token.text in expected_closers:
                    token.closes = True
                    expected_closers.remove(fixed_token.text)
                elif fixed_token.text in pairs:
                    token.opens = True
                    expected_closers.add(pairs[fixed_token.text])

        for part in self._syntax.templates[tree.constructor]:
            if isinstance(part, FixedToken):
                add_fixed_tokens([part])
                continue
            items = get_items(next(children))
            for index, item in enumerate(items):
                add_fixed_tokens(part.separator if index else part.opening)
                start = len(tokens)
                if isinstance(item, Tree):
                    self._add_node(item, tokens)
                    if len(tokens) > start and part.type not in self._suffixes:
                        tokens[start].starts_item = True
                else:
                    terminal = self._syntax.primitives[part.type].terminal
                    tokens.append(Token(terminal, self._codecs[part.type].encode_value(item), is_value=True))
            add_fixed_tokens(part.closing if items else ())
        if len(tokens) > first:
            tokens[-1].ends_node = True
            tokens[-1].is_postfix |= len(tokens) > first + 1 and not tokens[-1].is_value
            tokens[first].opens |= tree.constructor in self._prefixed and len(tokens) > first + 1


def _get_first_text(template: Template) -> str | None:
    return template[0].text if template and isinstance(template[0], FixedToken) else None


def _find_bracket_pairs(template: Template) -> dict[str, str]:
    """Return the bracket pairs that have no space inside them. Braces count around data, but not around a block."""
    texts = [fixed_token.text for fixed_token in list_fixed_tokens(template)]
    pairs = {"<": ">", "</": ">", **{quote: quote for quote in f"{QUOTES}|"}}
    if "," in texts or ":" in texts or ("".join(texts) == "{}" and len(template) == 2):
        pairs["{"] = "}"
    return {left: right for left, right in pairs.items() if left in texts and right in texts[texts.index(left) + 1 :]}
