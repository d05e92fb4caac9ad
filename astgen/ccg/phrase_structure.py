"""Context-free rules with semantic attachments, parsed on the same chart as a CCG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from astgen.ccg.categories import FORWARD, Category, Functor, create_functor, parse_category, strip_features
from astgen.ccg.chart import Beam
from astgen.ccg.derivation import Derivation
from astgen.ccg.entries import Entry
from astgen.ccg.lexicon import Lexicon, is_typed, parse_entry, parse_statements
from astgen.ccg.parser import Parser, validate_words
from astgen.ccg.rules import Rule
from astgen.ccg.unification import match_argument
from astgen.errors import AstgenError, CodeError, RequestError
from astgen.resources import read_text
from astgen.semantics import Lambda, Term, parse_term
from astgen.semantics.normal import NormalForm, apply, normalize_term

MAX_READINGS = 200  # for one span and category


class Production(NamedTuple):
    """A rule in curried form: `S -> NP VP` is the functor `(S/VP)/NP`, so its daughters unify as arguments do."""

    functor: Functor
    meaning: NormalForm  # a function of the daughters' meanings
    weight: float

    @property
    def parent(self) -> Category:
        category: Category = self.functor
        while isinstance(category, Functor):
            category = category.result
        return category

    def match_first_daughter(self, category: Category) -> Category | None:
        """Return what remains of `functor` after `category`, or None if they do not unify."""
        daughter = self.functor.argument
        # A unary rule that only changes features, `NP -> NP[sg]`, would otherwise apply to its own result.
        if strip_features(self.functor.result) is strip_features(daughter) and category is not daughter:
            return None
        instance = match_argument(self.functor, category)
        return instance.result if instance else None


@dataclass(frozen=True, eq=False, repr=False)
class _PartialProduction(Category):
    """The category of the first daughters of a long rule. Derivations do not show it."""

    production: Production
    remaining: Functor


class Fragment:
    """A context-free grammar with semantic attachments. The parent of its first rule is the start category.

    Args:
        text: Entries, as in a lexicon, and rules such as `S -> NP VP : ($1 $2)`, where `$1` is the first daughter.
        source: The name of `text` in error messages.

    Raises:
        AstgenError: `text` has a malformed line, no rule, or a cycle of unary rules.
    """

    def __init__(self, text: str, source: str = "grammar") -> None:
        statements = parse_statements(text, source, _parse_statement)
        productions = [statement for statement in statements if isinstance(statement, Production)]
        if not productions:
            raise AstgenError(f"{source} has no rule; write one such as S -> NP VP : ($1 $2)")
        _reject_cycles(productions, source)
        self.lexicon = Lexicon((statement for statement in statements if isinstance(statement, Entry)), is_typed(text))
        self.start = productions[0].parent
        self._productions: dict[Category, list[Production]] = defaultdict(list)  # by first daughter, without features
        for production in productions:
            self._productions[strip_features(production.functor.argument)].append(production)
        self._create_partial = cache(
            lambda production, rest: _PartialProduction(f"{production.parent}…", production, rest)
        )
        self._cached_binary_rules = cache(lambda left, right: list(self._generate_binary_rules(left, right)))
        self._cached_unary_rules = cache(lambda category: list(self._generate_unary_rules(category)))

    @classmethod
    def read(cls, path: str | Path) -> Fragment:
        """Read the grammar in the file `path`. Raises AstgenError if it is unreadable or invalid."""
        return cls(read_text(path), str(path))

    def parse(self, sentence: str) -> list[Derivation]:
        """Parse `sentence`.

        Returns:
            One derivation of each reading, best first.

        Raises:
            RequestError: `sentence` is empty, is too long, or has no parse.
        """
        parser = Parser(self.lexicon, self, {}, beam=Beam(MAX_READINGS))
        if derivations := parser.parse(sentence):
            return derivations
        raise RequestError(parser.describe_failure(validate_words(sentence)))

    def meanings(self, sentence: str) -> list[Term]:
        """Return the term of each reading of `sentence`, best first. Raises RequestError as `parse` does."""
        return [derivation.term for derivation in self.parse(sentence)]

    def meaning(self, sentence: str) -> Term:
        """Return the term of the best reading of `sentence`. Raises RequestError as `parse` does."""
        return self.parse(sentence)[0].term

    def get_binary_rules(self, left: Category, right: Category) -> Sequence[Rule]:
        return self._cached_binary_rules(left, right)

    def get_unary_rules(self, category: Category, form: NormalForm) -> Sequence[Rule]:
        return self._cached_unary_rules(category)

    def is_complete(self, category: Category) -> bool:
        return match_argument(create_functor(self.start, FORWARD, self.start), category) is not None

    def _start_productions(self, category: Category) -> Iterator[tuple[Production, Category]]:
        for production in self._productions.get(strip_features(category), ()):
            if remaining := production.match_first_daughter(category):
                yield production, remaining

    def _generate_unary_rules(self, category: Category) -> Iterator[Rule]:
        for production, result in self._start_productions(category):
            if not isinstance(result, Functor):
                yield Rule(result, production.weight, (), (), "", "", partial(_apply_all, production.meaning))

    def _generate_binary_rules(self, left: Category, right: Category) -> Iterator[Rule]:
        is_partial = isinstance(left, _PartialProduction)
        started = (
            [(left.production, left.remaining)]
            if isinstance(left, _PartialProduction)
            else self._start_productions(left)
        )
        for production, remaining in started:
            if isinstance(remaining, Functor) and (instance := match_argument(remaining, right)):
                combine = partial(_apply_all) if is_partial else partial(_apply_all, production.meaning)
                if isinstance(instance.result, Functor):
                    yield Rule(self._create_partial(production, instance.result), 0.0, (), (), None, "", combine)
                else:
                    yield Rule(instance.result, production.weight, (), (), "", "", combine)


def _apply_all(function: NormalForm, *arguments: NormalForm) -> NormalForm:
    return reduce(apply, arguments, function)


def _parse_statement(line: str, weight: float | None) -> Entry | Production:
    if ":-" in line:
        return parse_entry(line, weight or 0.0)
    syntax, _, attachment = line.partition(":")
    left, _, right = syntax.partition("->")
    if not (len(left.split()) == 1 and right.split() and attachment.strip()):
        raise CodeError(
            f"expected words :- category : meaning, or a rule such as S -> NP VP : ($1 $2); got '{line.strip()[:80]}'"
        )
    parent, *daughters = map(parse_category, [left, *right.split()])
    if any(isinstance(category, Functor) for category in (parent, *daughters)):
        raise CodeError(f"a rule's categories have no slashes, got '{syntax.strip()}'")
    functor, meaning = parent, parse_term(attachment)
    for index, daughter in reversed(list(enumerate(daughters, 1))):
        functor, meaning = create_functor(functor, FORWARD, daughter), Lambda(f"${index}", "e", meaning)
    assert isinstance(functor, Functor)
    return Production(functor, normalize_term(meaning), weight or 0.0)


def _reject_cycles(productions: Sequence[Production], source: str) -> None:
    unary_productions = [production for production in productions if production.functor.result is production.parent]
    parents: dict[Category, dict[Category, None]] = defaultdict(dict)  # by category without features
    for production in unary_productions:
        parents[strip_features(production.parent)][production.parent] = None
    sorter = TopologicalSorter[Category]()
    for production in unary_productions:
        candidates = parents[strip_features(production.functor.argument)]
        sorter.add(production.parent, *filter(production.match_first_daughter, candidates))
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1][::-1]))
        raise AstgenError(f"{source}: the unary rules {cycle} form a cycle") from None
