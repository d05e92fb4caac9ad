"""Parses, prints and constrains the code of a Lark grammar."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from astgen.collector import pause_garbage_collection
from astgen.errors import AstgenError, IllegalActionError
from astgen.grammar import Grammar, Tree, get_items
from astgen.languages.base import LIST_ORDER_KEY, SAMPLE_BUDGET, Language, guard_recursion
from astgen.languages.lark_grammar.constraints import LarkSystem, find_keywords
from astgen.languages.lark_grammar.parsers import Parser
from astgen.languages.lark_grammar.pattern import Pattern
from astgen.languages.lark_grammar.printer import Printer
from astgen.languages.lark_grammar.reader import Reader
from astgen.languages.lark_grammar.spacing import Spacing
from astgen.languages.lark_grammar.syntax import FixedToken, Placeholder, Syntax, list_fixed_tokens
from astgen.languages.lark_grammar.token_check import TokenChecker
from astgen.languages.lark_grammar.values import ValueCodec
from astgen.languages.list_order import normalize_name
from astgen.languages.symbols import SymbolDescription
from astgen.transition import complete_derivation
lazy from astgen.languages.lark_grammar.derive import derive_syntax
lazy from astgen.languages.lark_grammar.loader import LarkFile

_KEYWORD = re.compile(r"\w+")


class LarkLanguage(Language):
    name = "lark"

    def __init__(self, grammar: Grammar, syntax: Syntax) -> None:
        super().__init__(grammar)
        codecs = {
            name: ValueCodec(spec, Pattern(syntax.terminals[spec.terminal].regexp))
            for name, spec in syntax.primitives.items()
        }
        self._syntax = syntax
        self._parser, self._reader = Parser(syntax, grammar.root), Reader(syntax, codecs)
        self._printer, self._spacing = Printer(grammar, syntax, codecs), Spacing(syntax)
        # The search checks a candidate's code again after the transition system has.
        self._accepts_code = lru_cache(maxsize=256)(self._parser.accepts)
        token_checker = None
        if syntax.checks_output and (syntax.requires_lalr or not self._spacing.separator):
            token_checker = TokenChecker(syntax, codecs, self._parser, has_separator=bool(self._spacing.separator))
        self.system = LarkSystem(
            grammar, syntax, codecs, token_checker, self.accepts_tree if syntax.checks_output else None
        )

    @classmethod
    def from_file(cls, path: Path, import_paths: Sequence[Path] = ()) -> Self:
        """Load the Lark grammar at `path`. `%import` also searches the directories in `import_paths`."""
        language = cls(*derive_syntax(LarkFile(path, import_paths)))
        if language._syntax.requires_lalr and not language._can_generate():
            return language._replace_syntax(requires_lalr=False)  # the LALR parser builds, but rejects every program
        return language

    @classmethod
    def from_config(cls, grammar: Grammar, config: Mapping[str, Any]) -> Self:
        syntax = Syntax.from_json({key: value for key, value in config.items() if key != LIST_ORDER_KEY})
        return cls(grammar, syntax).restore_list_order(config)

    def to_config(self) -> dict[str, Any]:
        return self._syntax.to_json() | super().to_config()

    def describe_symbol(self, symbol: str) -> SymbolDescription:
        """A constructor is described by its keywords, and a field is named by the keyword that precedes it."""
        constructor, _, field_name = symbol.partition(".")
        template = self._syntax.templates[constructor]
        if not field_name:
            tokens = list_fixed_tokens(template)
            if tokens and tokens[0].is_choice:
                return SymbolDescription(tokens[0].text)
            keywords = " ".join(word for token in tokens for word in _KEYWORD.findall(token.text))
            return SymbolDescription(symbol, "" if normalize_name(keywords) == normalize_name(symbol) else keywords)
        indices = [index for index, part in enumerate(template) if isinstance(part, Placeholder)]
        field_names = [field.name for field in self.grammar.constructors[constructor].fields]
        index = indices[field_names.index(field_name)]
        placeholder = template[index]
        assert isinstance(placeholder, Placeholder)
        tokens_before = takewhile(lambda part: isinstance(part, FixedToken), reversed(template[:index]))
        tokens = [*reversed(placeholder.opening), *list_fixed_tokens(tuple(tokens_before))]
        words = next(filter(None, (_KEYWORD.findall(token.text) for token in tokens)), [field_name])
        return SymbolDescription(words[-1])

    @pause_garbage_collection()
    def parse(self, code: str) -> Tree:
        return self.replay(self._reader.read_actions(self._parser.parse(code)))

    @guard_recursion
    def render(self, tree: Tree) -> str:
        return self._spacing.join_tokens(self._printer.list_tokens(tree))

    def is_well_formed(self, code: str) -> bool:
        if self._syntax.requires_lalr and self._accepts_code(code, True):
            return True
        return self._accepts_code(code, False)

    def accepts_tree(self, tree: Tree) -> bool:
        return self._accepts_code(self.render(tree), self._syntax.requires_lalr)

    def fit_to_trees(self, trees: Iterable[Tree], ontology: Sequence[str] = ()) -> Self:
        """Return the language without the restrictions that would keep it from generating one of `trees`."""
        super().fit_to_trees((), ontology)
        trees = list(dict.fromkeys(trees))
        language = self._allow_keywords(trees)
        if language._syntax.requires_lalr and not all(map(language._can_generate_tree, trees)):
            return language._replace_syntax(requires_lalr=False)
        return language

    def _allow_keywords(self, trees: Iterable[Tree]) -> Self:
        """Return the language in which the keywords that `trees` use as names can be generated as names."""
        specs = self._syntax.primitives
        values: dict[str, set[str]] = defaultdict(set)
        for node in (node for tree in trees for node in tree.nodes()):
            for field, child in zip(self.grammar.constructors[node.constructor].fields, node.children, strict=True):
                values[field.type].update(item for item in get_items(child) if isinstance(item, str))
        new_specs = {}
        for name, spec in specs.items():
            allowed = {keyword for value in values[name] for keyword in find_keywords(self._syntax, spec, value)}
            new_specs[name] = replace(spec, keywords=tuple(word for word in spec.keywords if word not in allowed))
        return self if new_specs == specs else self._replace_syntax(primitives=new_specs)

    def _replace_syntax(self, **changes: Any) -> Self:
        return type(self)(self.grammar, replace(self._syntax, **changes)).restore_list_order(super().to_config())

    def _can_generate(self) -> bool:
        start = self.system.start(generating=True)
        try:
            complete_derivation(self.system, start, start.min_remaining_steps + SAMPLE_BUDGET)
        except AstgenError:
            return False
        return True

    def _can_generate_tree(self, tree: Tree) -> bool:
        try:
            self.system.run(self.actions(tree), generating=True)
        except IllegalActionError:
            return False
        return True
