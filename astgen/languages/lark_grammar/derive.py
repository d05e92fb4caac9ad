"""Derives types, constructors and the templates that print them from a Lark grammar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lark import grammar as bnf
from lark.lexer import PatternStr, TerminalDef

from astgen.errors import GrammarError
from astgen.grammar import Grammar, read_grammar
from astgen.languages.lark_grammar.bnf import read_repeat_bounds
from astgen.languages.lark_grammar.examples import add_separable_examples, derive_primitive_specs
from astgen.languages.lark_grammar.loader import LarkFile
from astgen.languages.lark_grammar.naming import NameAllocator, name_tokens, to_camel_case, to_snake_case, write_asdl
from astgen.languages.lark_grammar.parsers import analyze_rules
from astgen.languages.lark_grammar.pattern import Pattern
from astgen.languages.lark_grammar.spacing import find_separator
from astgen.languages.lark_grammar.syntax import (
    FixedToken,
    Placeholder,
    PrimitiveSpec,
    Production,
    Syntax,
    Template,
    Terminal,
    list_fixed_tokens,
)
from astgen.languages.lark_grammar.templates import make_optional, make_repeated, merge_lists, split_plain_case

MAX_REQUIRED_ITEMS = 1_000  # the largest `n` of `x ~ n`, since each item takes a field
_QUOTE_NAMES = {'"': "double_quoted", "'": "single_quoted", "`": "backquoted"}


def derive_syntax(file: LarkFile) -> tuple[Grammar, Syntax]:
    deriver = _Deriver(file)
    syntax = deriver.build_syntax()
    try:
        grammar = read_grammar(write_asdl(syntax))
    except GrammarError as error:
        raise deriver.locate_error(error) from None
    unordered_fields = frozenset(
        f"{name}.{field.name}"
        for name in deriver.unordered_constructors
        for field in grammar.constructors[name].fields
        if field.repeated
    )
    return replace(grammar, unordered_fields=unordered_fields), syntax


class _Deriver:
    def __init__(self, file: LarkFile) -> None:
        self._file = file
        self._patterns = {name: self._compile_pattern(name) for name in file.terminals}
        self._analysis = analyze_rules(file.rules, file.terminals.values(), file.start)
        self._terminals = {name: self._convert_terminal(definition) for name, definition in file.terminals.items()}
        self._type_names, self._constructor_names = NameAllocator("module", "attributes"), NameAllocator()
        origins = dict.fromkeys(str(rule.origin.name) for rule in file.rules if rule.origin.name[:2] != "__")
        self._types = {name: self._type_names.allocate_name(to_snake_case(name, "rule")) for name in origins}
        aliases = dict.fromkeys(str(rule.alias) for rule in file.rules if rule.alias)
        self._aliases = {alias: self._allocate_alias_name(alias) for alias in aliases}
        self._alternatives: dict[str, tuple[str, ...]] = {}
        self._templates: dict[str, Template] = {}
        self._primitives: dict[str, PrimitiveSpec] = {}
        self._terminal_parts: dict[str, FixedToken | Placeholder] = {}
        self._groups: dict[tuple[Template, ...], str] = {}
        self._reachable_rules = [file.start]
        self._rule, self._keeps_tokens = file.start, False
        self.unordered_constructors: set[str] = set()

    def build_syntax(self) -> Syntax:
        for name in self._reachable_rules:
            self._add_rule(name)
        productions = tuple(
            Production(
                self._get_symbol_name(rule.origin),
                tuple(map(self._get_symbol_name, rule.expansion)),
                rule.options.priority,
            )
            for rule in self._file.rules
        )
        syntax = Syntax(
            terminals=self._terminals,
            ignored=self._file.ignored,
            productions=productions,
            tries_lalr=self._analysis.builds_lalr and self._analysis.agrees_with_earley,
            alternatives=self._alternatives,
            templates=self._templates,
            primitives=self._primitives,
            checks_output=True,
            requires_lalr=self._analysis.builds_lalr,
        )
        separator, _ = find_separator(syntax)
        return syntax if separator else replace(syntax, primitives=add_separable_examples(syntax, self._patterns))

    def locate_error(self, error: GrammarError) -> GrammarError:
        """Convert `error`, from the ASDL checker, to an error at the Lark rule that causes it."""
        finite_symbols = set(self._file.terminals)
        while new_names := {
            rule.origin.name
            for rule in self._file.rules
            if rule.origin.name not in finite_symbols
            and all(symbol.name in finite_symbols for symbol in rule.expansion)
        }:
            finite_symbols |= new_names
        infinite_rules = [name for name in self._reachable_rules if name not in finite_symbols]
        if infinite_rules:
            return self._file.create_error(f"the rule '{infinite_rules[-1]}' can never end", infinite_rules[-1])
        return self._file.create_error(error.cause, self._file.start)

    def _allocate_alias_name(self, alias: str) -> str:
        return self._constructor_names.allocate_name(to_camel_case(to_snake_case(alias)))

    def _get_symbol_name(self, symbol: bnf.Symbol) -> str:
        return self._types.get(symbol.name, str(symbol.name))

    def _convert_terminal(self, terminal: TerminalDef) -> Terminal:
        pattern = terminal.pattern
        conflicting_terminals = tuple(sorted(self._analysis.conflicting_terminals.get(terminal.name, ())))
        flags = "".join(sorted(pattern.flags))
        return Terminal(pattern.value, isinstance(pattern, PatternStr), flags, terminal.priority, conflicting_terminals)

    def _add_rule(self, name: str) -> None:
        tree, options = self._file.definitions[name]
        self._rule, self._keeps_tokens = name, options.keep_all_tokens
        type_name = self._types[name]
        self._alternatives[type_name] = ()  # orders the type before the groups that it contains
        cases: list[tuple[Template, str | None]] = []
        unordered_cases = []
        for index, alternative in enumerate(tree.children if tree.data == "expansions" else [tree]):
            for branch, alias in _iterate_branches(alternative):
                template = self._derive_template(branch)
                is_inlined = options.expand1 and not alias
                variants = split_plain_case(template, self._is_composite) if is_inlined else [template]
                cases += [(variant, alias) for variant in variants]
                if index in self._file.find_unordered_alternatives(name):
                    unordered_cases += [(variant, alias) for variant in variants]
        self._define_type(type_name, cases)
        for case, constructor in zip(dict.fromkeys(cases), self._alternatives[type_name], strict=True):
            if case in unordered_cases:
                self._mark_unordered(constructor)

    def _mark_unordered(self, name: str) -> None:
        """Mark the constructor `name`, and the bracketed groups in it. `name` may also be the type of a group."""
        if name in self._groups.values():
            for member in self._alternatives[name]:
                self._mark_unordered(member)
        elif name in self._templates:
            self.unordered_constructors.add(name)
            for part in self._templates[name]:
                if isinstance(part, Placeholder):
                    self._mark_unordered(part.type)

    def _is_composite(self, type_name: str) -> bool:
        return type_name not in self._primitives

    def _define_type(self, type_name: str, cases: Sequence[tuple[Template, str | None]]) -> None:
        def get_included_type(template: Template, alias: str | None) -> str | None:
            match template:
                case [Placeholder(type=inner, quantifier="")] if not alias and self._is_composite(inner):
                    return inner
            return None

        cases = list(dict.fromkeys(cases))
        unnamed_count = sum(not alias and not get_included_type(template, alias) for template, alias in cases)
        self._alternatives[type_name] = tuple(
            get_included_type(template, alias)
            or self._add_constructor(type_name, template, alias, unnamed_count == 1, len(cases) == 1)
            for template, alias in cases
        )

    def _add_constructor(
        self, type_name: str, template: Template, alias: str | None, is_only_unnamed: bool, is_only_case: bool
    ) -> str:
        if alias:
            name = self._aliases.pop(alias, None) or self._allocate_alias_name(alias)
        else:
            placeholders = [part.type for part in template if isinstance(part, Placeholder)]
            fixed_tokens = [part for part in template if isinstance(part, FixedToken)]
            token_name = name_tokens(fixed_tokens or list_fixed_tokens(template))
            if is_only_case or (is_only_unnamed and not token_name and len(placeholders) > 1):
                candidates = [type_name, f"{type_name}_{'node' if placeholders else 'word'}"]
            else:
                base_name = token_name or "_".join(placeholders[:2]) or "empty"
                candidates = [base_name, f"{type_name}_{base_name}"]
            name = self._constructor_names.allocate_name(*map(to_camel_case, candidates))
        self._templates[name] = template
        return name

    def _derive_template(self, node: Any) -> Template:
        if isinstance(node, bnf.Terminal):
            filtered = node.filter_out and node.name[0] == "_" and node.name[1] != "_" and not self._keeps_tokens
            return (self._derive_fixed_token(str(node.name)) if filtered else self._derive_terminal(str(node.name)),)
        if isinstance(node, bnf.NonTerminal):
            if node.name not in self._reachable_rules:
                self._reachable_rules.append(str(node.name))
            return (Placeholder(self._types[node.name]),)
        if node.data == "expansion":
            return merge_lists([part for child in node.children for part in self._derive_template(child)])
        if node.data == "expansions":
            return self._derive_choice(node)
        min_count, max_count = read_repeat_bounds(node)
        if min_count > MAX_REQUIRED_ITEMS:
            cause = f"~ {min_count} is not supported: the limit is {MAX_REQUIRED_ITEMS:,}"
            raise self._file.create_error(cause, self._rule)
        if max_count == 0:
            return ()
        return make_repeated(self._derive_template(node.children[0]), min_count, max_count, self._derive_group)

    def _derive_choice(self, node: Any) -> Template:
        branches = list(dict.fromkeys(self._derive_template(child) for child in node.children))
        non_empty = [branch for branch in branches if branch]
        choice = (self._derive_group(*non_empty),) if len(non_empty) > 1 else non_empty[0] if non_empty else ()
        return choice if non_empty == branches else make_optional(choice, self._derive_group)

    def _derive_group(self, *branches: Template) -> Placeholder:
        """Return a field of the type for `branches`, which the grammar writes in brackets."""
        if branches not in self._groups:
            parent_type = self._types[self._rule]
            tokens = [token for branch in branches for token in list_fixed_tokens(branch)]
            is_all_fixed = all(isinstance(part, FixedToken) for branch in branches for part in branch)
            has_keyword, token_name = any(token.text.isalpha() for token in tokens), name_tokens(tokens)
            if len(branches) == 1 and (is_all_fixed or has_keyword) and token_name:
                candidates = [token_name, f"{parent_type}_{token_name}"]
            elif is_all_fixed:
                candidates = [f"{parent_type}_{'keyword' if has_keyword else 'operator'}"]
            else:
                candidates = [f"{parent_type}_part"]
            self._groups[branches] = name = self._type_names.allocate_name(*candidates)
            self._define_type(name, [(branch, None) for branch in branches])
        return Placeholder(self._groups[branches])

    def _derive_fixed_token(self, terminal: str) -> FixedToken:
        text = self._patterns[terminal].find_simplest_match()
        if text is None:
            raise self._create_terminal_error(terminal, "no text was found that matches it")
        return FixedToken(terminal, text)

    def _derive_terminal(self, terminal: str) -> FixedToken | Placeholder:
        if terminal not in self._terminal_parts:
            tokens = self._patterns[terminal].enumerate_words()
            self._terminal_parts[terminal] = (
                FixedToken(terminal, tokens[0]) if len(tokens) == 1 else self._define_terminal_type(terminal, tokens)
            )
        return self._terminal_parts[terminal]

    def _define_terminal_type(self, terminal: str, tokens: list[str]) -> Placeholder:
        candidate = f"{self._types[self._rule]}_text" if terminal.startswith("__") else to_snake_case(terminal)
        name = self._type_names.allocate_name(candidate, f"{candidate}_token")
        if tokens:
            self._define_type(name, [((FixedToken(terminal, token, is_choice=True),), None) for token in tokens])
            return Placeholder(name)
        conflicting_patterns = [self._patterns[other] for other in self._terminals[terminal].conflicting_terminals]
        specs = derive_primitive_specs(terminal, self._patterns[terminal], conflicting_patterns)
        if not specs:
            raise self._create_terminal_error(terminal, "no text was found that matches it")
        if len(specs) == 1:
            self._primitives[name] = replace(specs[0], keywords=self._find_keywords(specs[0]))
            return Placeholder(name)
        cases = []
        for spec in specs:
            kind = _QUOTE_NAMES[spec.quote[0]]
            content = self._type_names.allocate_name(f"{kind}_text")
            self._primitives[content] = spec
            cases.append(((Placeholder(content),), kind))
        self._define_type(name, cases)
        return Placeholder(name)

    def _find_keywords(self, spec: PrimitiveSpec) -> tuple[str, ...]:
        """Return the conflicting terminals whose fixed words `spec` matches too, unless they shadow its example."""
        if spec.quote:
            return ()
        terminal, keywords = self._terminals[spec.terminal], []
        for name in terminal.conflicting_terminals:
            words = self._patterns[name].enumerate_words()
            forms = (form for word in words for form in (word, word.lower(), word.upper()))
            is_shadowed = partial(self._terminals[name].shadows, terminal)
            overlaps = any(map(self._patterns[spec.terminal].matches, filter(is_shadowed, forms)))
            if overlaps and not is_shadowed(spec.examples[0]):
                keywords.append(name)
        return tuple(keywords)

    def _compile_pattern(self, terminal: str) -> Pattern:
        definition = self._file.terminals[terminal].pattern
        try:
            pattern = Pattern(definition.to_regexp())
        except (re.error, OverflowError, RecursionError) as error:
            raise self._create_terminal_error(terminal, f"Python's re cannot use it: {error}") from None
        if definition.min_width == 0:
            raise self._create_terminal_error(terminal, "it matches the empty text, which lark does not allow")
        return pattern

    def _create_terminal_error(self, terminal: str, reason: str) -> GrammarError:
        definition = self._file.terminals[terminal].pattern
        display_name = definition.raw or f"/{definition.value}/" if terminal.startswith("__") else terminal
        return self._file.create_error(f"the terminal {display_name} is not supported: {reason}", display_name)


def _iterate_branches(node: Any, alias: str | None = None) -> Iterator[tuple[Any, str | None]]:
    """Yield a rule's alternatives with their aliases, looking through any brackets around a whole alternative."""
    kind = getattr(node, "data", None)
    if kind == "alias":
        yield from _iterate_branches(node.children[0], str(node.children[1].name))
    elif kind == "expansions" and not alias:
        for child in node.children:
            yield from _iterate_branches(child)
    elif kind == "expansion" and len(node.children) == 1:
        yield from _iterate_branches(node.children[0], alias)
    else:
        yield node, alias
