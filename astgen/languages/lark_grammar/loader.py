"""Loads a Lark file with lark's loader, and reports the file and line of anything that is invalid or unsupported."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import lark
from lark import load_grammar as lark_loader
from lark.lexer import TerminalDef

from astgen.errors import AstgenError, GrammarError
from astgen.grammar.asdl import find_unordered_lines
from astgen.languages.lark_grammar.bnf import RuleDefinition, compile_rules
from astgen.resources import read_text

_LLGUIDANCE_FEATURES = {
    r"%(?!(?:import|ignore|declare|override|extend)\b)\w+": "the directive",
    r"^\s*[?!]*\w+(?:\.\d+)?\s*\[[^\]]*\](?=\s*:)": "the rule attribute in",
    r"<[^\s>]+>": "the special token",
    r"@\w+": "the subgrammar",
    r"\w+::\S*": "the parametric rule",
    r"\{\s*\d*\s*,?\s*\d*\s*\}": "the repetition",
    r"&|~(?!\s*\d)": "the operator",
}
_LITERAL_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//.*|#.*|/(?:\\.|[^/\\])+/')
_RULE_HEADER = re.compile(r"^[ \t]*[?!]*(\w+)[ \t]*(?:\.[-+]?\d+[ \t]*)?:", re.MULTILINE)
_DEFINITION_HEADER = re.compile(r"[ \t]*(?:%override[ \t]+)?[?!]*(\w+)[^:|]*:")
_MAX_TEMPLATE_INSTANCES = 1_000


class LarkFile:
    """A grammar with its imports resolved. It has each rule as EBNF (`definitions`) and as BNF (`rules`)."""

    def __init__(self, path: Path, import_paths: Sequence[Path] = ()) -> None:
        for directory in import_paths:
            if not directory.is_dir():
                raise AstgenError(f"import_paths has {str(directory)!r}, which is not a directory")
        self._import_paths = import_paths
        self._texts = {str(path): read_text(path)}  # by file name
        self._current_source = str(path)  # the file that lark received last, and parses before it asks for another
        try:
            self._load_grammar(path)
        except AstgenError:
            raise
        except lark.LarkError as error:
            raise self._convert_error(error) from None
        except (re.error, ValueError, AssertionError, ImportError) as error:
            raise self.create_error(f"lark cannot load the grammar: {error!r}") from None
        except RecursionError:
            raise self.create_error("the grammar imports itself, or nests too deeply", "%import") from None

    def create_error(self, cause: str, *names: str) -> GrammarError:
        """Return an error at the line that defines, or else mentions, the first of `names` that is found."""
        for name in names:
            # An imported name has its file's name before it, and a template has its arguments after it.
            escaped = re.escape(re.sub(r"^\w+__|(?<=\w)\{.*\}$", "", name))
            definition = rf"^[ \t]*(%\w+ +)?[?!]*{escaped}[ \t]*[:.{{]"
            mention = rf"^(?![ \t]*(//|#)).*(?<!\w){escaped}(?!\w)"
            for pattern in (definition, mention):
                for source, text in self._texts.items():
                    if match := re.search(pattern, text, re.MULTILINE):
                        return GrammarError(cause, text.count("\n", 0, match.start()) + 1, source)
        return GrammarError(cause, 1, next(iter(self._texts)))

    def find_unordered_alternatives(self, rule: str) -> set[int]:
        """Return the indices of the alternatives of `rule` that are on a line with an `// unordered` comment."""
        # An imported name has its file's name before it, and a template has its arguments after it.
        return self._unordered_alternatives.get(rule.partition("{")[0].rpartition("__")[2], set())

    @cached_property
    def _unordered_alternatives(self) -> dict[str, set[int]]:
        alternatives: dict[str, set[int]] = defaultdict(set)
        for text in self._texts.values():
            unordered_lines = find_unordered_lines(text, "//|#")
            rule, alternative_index, depth = "", 0, 0
            for line_number, source_line in enumerate(text.split("\n"), 1):
                line = _LITERAL_OR_COMMENT.sub("", source_line)
                if header := _DEFINITION_HEADER.match(line):
                    rule, alternative_index, depth = header[1], 0, 0
                for character in line:
                    depth += (character in "([") - (character in ")]")
                    alternative_index += character == "|" and not depth
                    if line_number in unordered_lines and not character.isspace():
                        alternatives[rule].add(alternative_index)
        return alternatives

    def _load_grammar(self, path: Path) -> None:
        text = self._texts[str(path)]
        builder = lark_loader.GrammarBuilder(import_paths=[self._read_import])
        builder.load_grammar(text, str(path))
        grammar: Any = builder.build()
        declared_names = [name for name, (tree, _) in grammar.term_defs if tree is None]
        for name in declared_names + [name for name, _, tree, _ in grammar.rule_defs if tree is None]:
            raise self.create_error(f"%declare is not supported: {name} has no text without a postlexer", "%declare")
        terminals, _, _ = lark_loader.Grammar([], grammar.term_defs, []).compile([], "*")
        self.definitions = self._resolve_rules(list(grammar.rule_defs), terminals)
        candidates = ("start", *_RULE_HEADER.findall(text), *self.definitions)
        start = next((name for name in candidates if name in self.definitions), None)
        if start is None:
            raise self.create_error("the grammar has no rule")
        self.start = start
        self.rules = compile_rules(self.definitions, start)
        self.ignored = tuple(map(str, grammar.ignore))
        used_names = {*self.ignored, *(symbol.name for rule in self.rules for symbol in rule.expansion)}
        self.terminals: dict[str, TerminalDef] = {
            str(terminal.name): terminal for terminal in terminals if terminal.name in used_names
        }

    def _resolve_rules(self, rule_definitions: list[Any], terminals: list[TerminalDef]) -> dict[str, RuleDefinition]:
        """Replace literals and template uses with symbols. This appends to both arguments."""
        transformer = (
            lark_loader.PrepareLiterals()
            * lark_loader.ValidateSymbols()
            * lark_loader.PrepareAnonTerminals(terminals)  # type: ignore[no-untyped-call]
            * lark_loader.ApplyTemplates(rule_definitions)  # type: ignore[no-untyped-call]
        )
        definitions = {}
        max_rule_count = len(rule_definitions) + _MAX_TEMPLATE_INSTANCES
        for name, parameters, tree, options in rule_definitions:
            for alias in (alias for sequence in tree.find_data("expansion") for alias in sequence.find_data("alias")):
                raise self._create_alias_error(alias.children[1].name)
            if len(rule_definitions) > max_rule_count:
                template = name.partition("{")[0]
                cause = f"templates have more than {_MAX_TEMPLATE_INSTANCES:,} instances, the last of them {template}"
                raise self.create_error(cause, template)
            if not parameters:
                definitions[str(name)] = RuleDefinition(transformer.transform(tree), options)
        return definitions

    def _read_import(self, base: Any, name: str) -> tuple[Any, str]:
        """Return the source and text of the file `name`. `base` is the directory of a relative import."""
        directories = [*self._import_paths, *([Path(base)] if isinstance(base, str) else [])]  # in lark's order
        for path in (directory / name for directory in directories):
            if path.is_file():
                self._current_source = source = str(path)
                self._texts[source] = read_text(path)
                return source, self._texts[source]
        try:
            return lark_loader.stdlib_loader(base, name)
        except OSError:
            import_paths = f"import_paths={list(map(str, self._import_paths))}"
            module = ".".join(Path(name).with_suffix("").parts)
            if base is not None:
                cause = f"%import cannot find {name} beside the grammar or in {import_paths}"
                raise self.create_error(cause, f"%import .{module}", "%import") from None
            cause = (
                f"%import cannot find {name} in {import_paths} or among lark's own grammars; "
                "for a file beside this one, put a dot before its name"
            )
            raise self.create_error(cause, f"%import {module}", "%import") from None

    def _create_alias_error(self, name: str) -> GrammarError:
        cause = f"the alias {name} is inside brackets, which lark does not support"
        return self.create_error(cause, f"-> {name}", name)

    def _convert_error(self, error: lark.LarkError) -> GrammarError:
        syntax_error = error if isinstance(error, lark.UnexpectedInput) else error.__context__
        if isinstance(syntax_error, lark.UnexpectedInput):
            lines = self._texts[self._current_source].split("\n")
            line = min(max(syntax_error.line, 1), len(lines))
            cause = _describe_syntax_error(lines[line - 1], syntax_error.column, str(error))
            return GrammarError(cause, line, self._current_source)
        cause = " ".join(str(error).split())
        # lark reads the name of an alias inside brackets as a reference to a rule.
        undefined = re.match(r"Rule '(\w+)' used but not defined", cause)
        if undefined and any(re.search(rf"->\s*{undefined[1]}\s*[)\]]", text) for text in self._texts.values()):
            return self._create_alias_error(undefined[1])
        matches = re.findall(r"'([\w-]+)'|\b([A-Z][A-Z_0-9]+)\b|<(\w+) :|\(([^()]+)\)", cause)
        return self.create_error(cause, *filter(None, (name for groups in matches for name in groups)))


def _describe_syntax_error(line: str, column: int, message: str) -> str:
    line_without_literals = _LITERAL_OR_COMMENT.sub('""', line)
    for pattern, feature in _LLGUIDANCE_FEATURES.items():
        if match := re.search(pattern, line_without_literals):
            return f"{feature} {match[0].strip()} is not supported: llguidance may read it, but lark does not"
    hint = re.match(r"(.*), at line", message)
    return f"not Lark syntax at column {column}{f' ({hint[1]})' if hint else ''}: {line.strip()}"
