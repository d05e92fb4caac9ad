"""The combinators of CCG, and the relaxed rules of Zettlemoyer and Collins (2007)."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

from astgen.ccg.categories import (
    BACKWARD,
    FORWARD,
    NP,
    PP,
    Category,
    Functor,
    N,
    create_functor,
    get_arity,
    is_modifier,
    parse_category,
    strip_features,
    takes_any_category,
)
from astgen.ccg.entries import Step, get_constants, get_sort, get_topics
from astgen.ccg.lexicon import Lexicon
from astgen.ccg.unification import compose_categories, match_argument
from astgen.errors import AstgenError
from astgen.semantics.normal import (
    CONSTANT,
    LOGICAL_TYPES,
    NormalForm,
    apply,
    compose,
    eta_expand,
    lift_connectives,
    normalize_term,
)

# The weights of the rules before learning, under which the simplest derivation ranks first.
_STRICT_WEIGHTS = {
    "application": 0.0,
    "composition": -0.1,
    "crossed-composition": -0.3,
    "type-raising": -0.1,
    "type-changing": -0.2,
}
_RELAXED_WEIGHTS = {
    "disharmonic-application": -1.0,
    "disharmonic-composition": -1.2,
    "missing-word": -1.5,
    "missing-noun": -1.0,
}
_INITIAL_WEIGHTS = _STRICT_WEIGHTS | _RELAXED_WEIGHTS
STRICT, RELAXED = tuple(_STRICT_WEIGHTS), tuple(_RELAXED_WEIGHTS)
ANY_SORT = ""

POSTMODIFIER, PREMODIFIER, VERB_PHRASE = map(parse_category, ("N\\N", "N/N", "S\\NP"))
RAISED_SUBJECT = create_functor(parse_category("S"), FORWARD, VERB_PHRASE)
_PROPERTY_CATEGORIES = (PP, VERB_PHRASE, parse_category("S/NP"))
_TO_MODIFIER = normalize_term("(lambda $p (lambda $f:<e,t> (lambda $x (and ($f $x) ($p $x)))))")
_UNIVERSAL_SET = normalize_term("(lambda $x true)")
_TYPE_RAISE = normalize_term("(lambda $x (lambda $f:<e,t> ($f $x)))")
_EXISTENTIAL = normalize_term("(lambda $r (lambda $g (lambda $x (exists (lambda $y (and ($g $y) ($r $y $x)))))))")
_APPLY_TO_UNIVERSAL_SET = apply(_TYPE_RAISE, _UNIVERSAL_SET)


@dataclass(frozen=True, eq=False)
class Rule(Step):
    name: str | None  # the label in a printed derivation; None hides the step
    group: str
    combine: Callable[..., NormalForm]  # takes the meanings of the children, left to right


class Grammar(Protocol):
    """The rules that a chart applies."""

    def get_binary_rules(self, left: Category, right: Category) -> Sequence[Rule]: ...

    def get_unary_rules(self, category: Category, form: NormalForm) -> Sequence[Rule]: ...

    def is_complete(self, category: Category) -> bool: ...


def _create_rule(
    name: str, group: str, result: Category, combine: Callable[..., NormalForm], *children: Category
) -> Rule:
    """The rule has two features: one for its group, and one for its use on the categories `children`."""
    features = (group, f"{name} {' '.join(map(str, children))}")
    return Rule(result, _INITIAL_WEIGHTS[group], features, (), name, group, combine)


@cache
def _swap_operands(
    combine: Callable[[NormalForm, NormalForm], NormalForm],
) -> Callable[[NormalForm, NormalForm], NormalForm]:
    """Cached, because the scorer memoizes results by the identity of the function."""
    return lambda left, right: combine(right, left)


@cache
def _create_polymorphic_apply(arity: int) -> Callable[[NormalForm, NormalForm], NormalForm]:
    """Return application for an argument whose category has `arity`, with connectives generalized to functions."""
    return lambda function, argument: lift_connectives(apply(function, eta_expand(argument, arity)))


def _apply_existential(relation: NormalForm, noun: NormalForm) -> NormalForm:
    return apply(apply(_EXISTENTIAL, relation), noun)


def _apply_without_noun(modifier: NormalForm) -> NormalForm:
    return apply(modifier, _UNIVERSAL_SET)


def _apply_existential_modifier(preposition: NormalForm, noun: NormalForm) -> NormalForm:
    return apply(_TO_MODIFIER, _apply_existential(compose(_APPLY_TO_UNIVERSAL_SET, preposition), noun))


class Combinators:
    """A CCG's rule set.

    Args:
        groups: The names of the enabled rules, from STRICT and RELAXED.
        relations: For each sort of name, the weighted meanings `λname. λx. …` that the missing-word rule may insert.
        raised_categories: The categories to which an NP can be type-raised.
        compose_modifiers: Whether modifiers of anything but an NP may be composed.

    Raises:
        AstgenError: `groups` has an unknown name.
    """

    def __init__(
        self,
        groups: Collection[str] = STRICT,
        relations: Mapping[str, Sequence[tuple[NormalForm, float]]] | None = None,
        raised_categories: Iterable[Functor] = (RAISED_SUBJECT,),
        compose_modifiers: bool = True,
    ) -> None:
        self.groups = validate_rule_groups(groups)
        self.relations = relations or {}
        self._raised_categories, self._compose_modifiers = list(raised_categories), compose_modifiers
        self._cached_binary_rules = cache(lambda *key: self._filter_enabled(self._generate_binary_rules(*key)))
        self._cached_unary_rules = cache(lambda *key: self._filter_enabled(self._generate_unary_rules(*key)))

    @classmethod
    def for_lexicon(cls, lexicon: Lexicon, groups: Collection[str]) -> Combinators:
        """Raise an NP over each functor in `lexicon` that takes one, and let any relation in it be the missing word."""
        raised_categories: dict[Functor, None] = {}
        relation_weights: dict[str, float] = {}
        for entry in lexicon:
            category = entry.category
            while isinstance(category, Functor):
                if strip_features(category.argument) is NP:
                    slash = BACKWARD if category.slash == FORWARD else FORWARD
                    raised_categories[create_functor(category.result, slash, category)] = None
                category = category.result
            for node in entry.form.walk():
                if node.head == CONSTANT and len(node.parts) == 2 and node.label not in LOGICAL_TYPES:
                    subject, complement = node.parts
                    if subject.is_variable and not subject.parts and not complement.parts:
                        # A relation with an open argument is more probable than one that only occurs with a name.
                        weight = -0.2 if complement.is_name else 0.0
                        relation_weights[node.label] = max(relation_weights.get(node.label, weight), weight)
        relations = [
            (normalize_term(f"(lambda $y (lambda $x ({label} $x $y)))"), weight)
            for label, weight in relation_weights.items()
        ]
        return cls(groups, {ANY_SORT: relations}, raised_categories)

    def get_binary_rules(self, left: Category, right: Category) -> Sequence[Rule]:
        return self._cached_binary_rules(left, right)

    def get_unary_rules(self, category: Category, form: NormalForm) -> Sequence[Rule]:
        is_name = form.is_name and strip_features(category) is NP
        return self._cached_unary_rules(category, get_sort(form) if is_name else None)

    def is_complete(self, category: Category) -> bool:
        return not isinstance(category, Functor)

    def _filter_enabled(self, rules: Iterable[Rule]) -> list[Rule]:
        return [rule for rule in rules if rule.group in self.groups]

    def _generate_binary_rules(self, left: Category, right: Category) -> Iterator[Rule]:
        for primary, secondary, slash, arrow in ((left, right, FORWARD, ">"), (right, left, BACKWARD, "<")):
            if isinstance(primary, Functor):
                for name, group, result, combine in self._find_combinators(primary, secondary, slash):
                    ordered_combine = combine if slash == FORWARD else _swap_operands(combine)
                    yield _create_rule(arrow + name, group, result, ordered_combine, left, right)
        # A bare noun as an existential object: "borders states".
        if isinstance(left, Functor) and left.slash == FORWARD and strip_features(right) is N:
            result = strip_features(left.result)
            if strip_features(left.argument) is NP and result in (PP, VERB_PHRASE, POSTMODIFIER):
                combine = _apply_existential_modifier if result is POSTMODIFIER else _apply_existential
                yield _create_rule(">∃", "type-changing", left.result, combine, left, right)

    def _find_combinators(
        self, primary: Functor, secondary: Category, slash: str
    ) -> Iterator[tuple[str, str, Category, Callable[[NormalForm, NormalForm], NormalForm]]]:
        """Yield the name, group, result and semantics of each rule. `slash` points from `primary` to `secondary`."""
        if takes_any_category(primary) and takes_any_category(secondary):  # "and and"
            return
        is_harmonic = primary.slash == slash
        if instance := match_argument(primary, secondary):
            name, group = ("", "application") if is_harmonic else ("~", "disharmonic-application")
            combine = _create_polymorphic_apply(get_arity(secondary)) if takes_any_category(primary) else apply
            yield name, group, instance.result, combine
        # A bare variable would compose with every functor, so its slash allows application only.
        if not isinstance(secondary, Functor) or takes_any_category(primary) or takes_any_category(secondary):
            return
        may_compose = self._compose_modifiers or not is_modifier(primary) or strip_features(primary.result) is NP
        if may_compose and (result := compose_categories(primary, secondary)):
            if not is_harmonic:
                yield "B~", "disharmonic-composition", result, compose
            elif secondary.slash == slash:
                yield "B", "composition", result, compose
            else:
                yield "Bx", "crossed-composition", result, compose

    def _generate_unary_rules(self, category: Category, sort: str | None) -> Iterator[Rule]:
        bare_category = strip_features(category)
        if bare_category is NP:
            for raised in self._raised_categories:
                if isinstance(raised.argument, Functor) and (instance := match_argument(raised.argument, category)):
                    name = ">T" if raised.slash == FORWARD else "<T"
                    result = create_functor(instance.result, raised.slash, instance)
                    yield _create_rule(name, "type-raising", result, partial(apply, _TYPE_RAISE), category)
        if bare_category in _PROPERTY_CATEGORIES:  # states [that] border texas
            yield _create_rule("mod", "type-changing", POSTMODIFIER, partial(apply, _TO_MODIFIER), category)
        if isinstance(category, Functor) and bare_category in (POSTMODIFIER, PREMODIFIER):
            yield _create_rule("noun", "missing-noun", category.result, _apply_without_noun, category)
        if sort:
            for relation, weight in self.relations.get(sort, self.relations.get(ANY_SORT, ())):
                yield _create_missing_word_rule(relation, weight, sort)


def _create_missing_word_rule(relation: NormalForm, weight: float, sort: str) -> Rule:
    group = "missing-word"
    variable_order = "".join(str(node.head) for node in relation.walk() if node.is_variable)
    feature = f"{group} {' '.join(get_constants(relation))} {variable_order}"
    features, tags = (group, feature, f"{feature} {sort}"), (*get_topics(relation), f"·{feature}")
    combine = partial(apply, compose(_TO_MODIFIER, relation))
    return Rule(POSTMODIFIER, _INITIAL_WEIGHTS[group] + weight, features, tags, "word", group, combine)


def validate_rule_groups(groups: Iterable[str]) -> frozenset[str]:
    """Return the rule names in `groups`, with `relaxed` expanded. Raises AstgenError for an unknown name."""
    names = {name.lower() for name in groups}
    if "relaxed" in names:
        names = names - {"relaxed"} | set(RELAXED)
    if unknown_names := names - _INITIAL_WEIGHTS.keys():
        choices = ", ".join(_INITIAL_WEIGHTS)
        raise AstgenError(f"unknown rule '{min(unknown_names)}'; the rules are: {choices}, or relaxed")
    return frozenset(names)
