"""lark's parsers for a grammar, assembled with lexers that have a timeout.

The Earley parser defines the language. The LALR parser is faster and accepts a subset of it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, NamedTuple, cast

import lark
from lark import grammar as bnf
from lark.common import LexerConf, ParserConf
from lark.lark import LarkOptions
from lark.lexer import LexerState, TerminalDef
from lark.parse_tree_builder import ParseTreeBuilder
from lark.parser_frontends import ParsingFrontend
from lark.parsers.lalr_analysis import LALR_Analyzer, Shift

from astgen.errors import CodeError
from astgen.languages.lark_grammar.matching import MatchTimeoutError, TimedRegexModule, share_timeout
from astgen.languages.lark_grammar.syntax import Syntax

_MAX_EXPECTED_NAMES = 12
_NUMBERED_REFERENCE = re.compile(r"(?<!\\)(?:\\\\)*(?:\\[1-9]|\(\?\([0-9])")

type StateStack = tuple[int, ...]


class Analysis(NamedTuple):
    builds_lalr: bool  # whether lark can build a working LALR parser
    agrees_with_earley: bool  # whether that parser's tree respects rule priorities
    conflicting_terminals: Mapping[str, set[str]]


def analyze_rules(rules: list[bnf.Rule], terminals: Iterable[TerminalDef], start: str) -> Analysis:
    analyzer: Any = LALR_Analyzer(ParserConf(rules, {}, [start]))
    try:
        analyzer.compute_lalr()
        builds_lalr = _can_join_patterns(terminals)
    except lark.GrammarError:  # raised by the last step, for a reduce/reduce conflict that no priority resolves
        builds_lalr = False
    conflicting_terminals: dict[str, set[str]] = defaultdict(set)
    has_reduce_conflict = has_shift_conflict = False
    for state in analyzer.lr0_itemsets:
        has_reduce_conflict |= any(len(reductions) > 1 for reductions in state.lookaheads.values())
        has_shift_conflict |= any(symbol in state.transitions for symbol in state.lookaheads)
        expected = {str(symbol.name) for symbol in (*state.transitions, *state.lookaheads) if symbol.is_term} - {"$END"}
        for name in expected:
            conflicting_terminals[name] |= expected - {name}
    # Shifting on a conflict may reject valid code, which Earley then reads. But it would override priorities.
    overrides_priorities = has_shift_conflict and any(rule.options.priority for rule in rules)
    return Analysis(builds_lalr, not has_reduce_conflict and not overrides_priorities, conflicting_terminals)


def _can_join_patterns(terminals: Iterable[TerminalDef]) -> bool:
    """The LALR lexer joins patterns into one, which breaks global flags, numbered groups and repeated group names."""
    patterns = [terminal.pattern.to_regexp() for terminal in terminals if terminal.pattern.type == "re"]
    try:
        re.compile("|".join(f"({pattern})" for pattern in patterns))
    except re.error:
        return False
    return not any(map(_NUMBERED_REFERENCE.search, patterns))


class Parser:
    """Its trees keep every token, and every node except those of helper rules."""

    def __init__(self, syntax: Syntax, start: str) -> None:
        self._syntax, self._start = syntax, start
        self._definitions = [terminal.to_definition(name) for name, terminal in syntax.terminals.items()]

    def parse(self, code: str) -> lark.ParseTree:
        """Raises CodeError with the position if the Earley parser rejects `code`."""
        with share_timeout(len(code)):
            if self._tries_lalr:
                with suppress(lark.UnexpectedInput, MatchTimeoutError):  # Earley names the terminal that times out
                    return cast(lark.ParseTree, self._lalr.parse(code))
            try:
                return cast(lark.ParseTree, self._earley.parse(code))
            except lark.UnexpectedCharacters as error:
                raise self._create_error(code, error.pos_in_stream or 0, error.allowed) from None
            except lark.UnexpectedEOF as error:
                raise self._create_error(code, len(code), error.expected) from None

    def accepts(self, code: str, requires_lalr: bool = False) -> bool:
        """Return whether `code` parses: under the LALR parser too, if `requires_lalr` is set."""
        try:
            if requires_lalr:
                with share_timeout(len(code)):
                    self._lalr.parse(code)
            if not (requires_lalr and self._tries_lalr):
                self.parse(code)
        except MatchTimeoutError:
            raise
        except CodeError, lark.UnexpectedInput:
            return False
        return True

    def get_start_stack(self) -> StateStack:
        return (self._lalr_table.start_state,)

    def feed_terminal(self, stack: StateStack, terminal: str) -> StateStack | None:
        """Return the LALR parser's stack after it shifts `terminal`, or None if that is a syntax error."""
        table = self._lalr_table.states
        while terminal in table[stack[-1]]:
            action, argument = table[stack[-1]][terminal]
            if action is Shift:
                return (*stack, argument)
            stack = stack[: len(stack) - len(argument.expansion)]
            _, next_state = table[stack[-1]][argument.origin.name]
            stack = (*stack, next_state)
        return None

    def lex_token(self, state: int, text: str) -> str | None:
        """Return the terminal of the first token that the LALR lexer reads from `text` in the parser state `state`."""
        lexer = self._lalr.lexer.lexers[state]
        try:
            return str(lexer.next_token(LexerState(lark.TextSlice(text, 0, len(text)))).type)
        except EOFError, lark.UnexpectedInput:
            return None

    @cached_property
    def _tries_lalr(self) -> bool:
        return self._syntax.tries_lalr and _can_join_patterns(self._definitions)

    @cached_property
    def _lalr(self) -> Any:
        return self._build_frontend("lalr", "contextual")

    @cached_property
    def _lalr_table(self) -> Any:
        return self._lalr.parse_interactive("").parser_state.parse_conf

    @cached_property
    def _earley(self) -> Any:
        return self._build_frontend("earley", "dynamic")

    def _build_frontend(
        self, parser_type: Literal["lalr", "earley"], lexer_type: Literal["contextual", "dynamic"]
    ) -> ParsingFrontend:
        """`lark.Lark` has no option for the regular expression module, so its parts are assembled here."""
        module = cast(ModuleType, TimedRegexModule)
        lexer_config = LexerConf(self._definitions, module, self._syntax.ignored, skip_validation=True)
        lexer_config.lexer_type = lexer_type
        rules = self._build_rules()
        callbacks = ParseTreeBuilder(rules, lark.Tree).create_callback()  # type: ignore[no-untyped-call]
        parser_config = ParserConf(rules, callbacks, [self._start])
        parser_config.parser_type = parser_type
        return ParsingFrontend(lexer_config, parser_config, LarkOptions({"ambiguity": "resolve"}))

    def _build_rules(self) -> list[bnf.Rule]:
        rules = []
        rule_counts: Counter[str] = Counter()
        for production in self._syntax.productions:
            origin = production.origin
            symbols = [
                (bnf.Terminal if name in self._syntax.terminals else bnf.NonTerminal)(name)
                for name in production.symbols
            ]
            options = bnf.RuleOptions(keep_all_tokens=True, priority=production.priority)
            rules.append(bnf.Rule(bnf.NonTerminal(origin), symbols, rule_counts[origin], None, options))
            rule_counts[origin] += 1
        return rules

    def _create_error(self, code: str, position: int, expected: Any) -> CodeError:
        line, column = code.count("\n", 0, position) + 1, position - code.rfind("\n", 0, position)
        names = sorted(set(map(self._describe_terminal, expected or ()))) or ["the end"]
        if len(names) > _MAX_EXPECTED_NAMES:
            names[_MAX_EXPECTED_NAMES - 1 :] = [f"{len(names) - _MAX_EXPECTED_NAMES + 1} others"]
        actual = repr(code[position : position + 20]) if position < len(code) else "the end"
        return CodeError(f"line {line}, column {column}: expected {' or '.join(names)}, found {actual}")

    def _describe_terminal(self, name: str) -> str:
        terminal = self._syntax.terminals[name]
        return repr(terminal.pattern) if terminal.literal else f"/{terminal.pattern}/" if name[:2] == "__" else name
