"""GENLEX: the categories that a logical form triggers. The learner pairs each with every short span of words.

Triggers are extracted from a form by structure alone, so they are independent of the domain.
"""

from collections.abc import Iterator

from astgen.ccg.categories import Category, parse_category
from astgen.ccg.entries import get_constants
from astgen.semantics.normal import NormalForm, apply, convert_to_term, normalize_term
from astgen.semantics.terms import Apply, Constant, Lambda, Term, Variable, apply_constant, get_operator

type Trigger = tuple[str, Term]

_MAX_CONSTANTS = 3  # in one entry
_UNCHANGED = "$p"
_MODIFIER = "(lambda $f:<e,t> (lambda $x (and ($f $x) ($p $x))))"
_DISJUNCTION = "(lambda $f:<e,t> (lambda $x (and ($f $x) (or ($g $x) ($h $x){}))))"
# For each type of trigger: its categories, each with its meaning in terms of the trigger `$p`.
_TRIGGERS = {
    "name": {"NP": _UNCHANGED},
    "property": {"N": _UNCHANGED, "N/N": _MODIFIER, "N\\N": _MODIFIER},
    "relation": {
        "(S\\NP)/NP": _UNCHANGED,
        "(N\\N)/NP": "(lambda $y (lambda $f:<e,t> (lambda $x (and ($f $x) ($p $y $x)))))",
    },
    "question": {"S/NP": _UNCHANGED},  # where is …
    "function": {"NP/NP": _UNCHANGED},  # population of …
    "value of a set": {"NP/N": _UNCHANGED},  # largest …, how many …
    "value of a question": {"NP/S": _UNCHANGED},  # lowest [fare …]
    "question on a set": {"S/N": _UNCHANGED},  # fares of …
    "superlative": {
        "(NP/N)/(NP/NP)": _UNCHANGED,  # most [populous] [state]
        "(NP\\N)/(NP/NP)": _UNCHANGED,  # [state] with the largest [area]
        "(NP/(NP/NP))/N": "(lambda $g:<e,t> (lambda $m:<e,e> ($p $m $g)))",  # largest [city] [by population]
    },
    "quantifier": {"((S\\NP)\\((S\\NP)/NP))/N": _UNCHANGED},  # [borders] no [states]
    "counting superlative": {"((NP\\N)\\((S\\NP)/NP))/N": _UNCHANGED},  # [state] [borders] most [states]
    "not": {
        "(S\\NP)/(S\\NP)": "(lambda $f:<e,t> (lambda $x (not ($f $x))))",
        "(N\\N)/N": "(lambda $g:<e,t> (lambda $f:<e,t> (lambda $x (and ($f $x) (not ($g $x))))))",
    },
    "or": {"((N\\N)\\N)/N": f"(lambda $g:<e,t> (lambda $h:<e,t> {_DISJUNCTION.format('')}))"},
    "or of three": {
        "(((N\\N)\\N)\\N)/N": f"(lambda $g:<e,t> (lambda $h:<e,t> (lambda $k:<e,t> {_DISJUNCTION.format(' ($k $x)')})))"
    },
}
_TEMPLATES = {
    trigger: [
        (parse_category(syntax), normalize_term(f"(lambda $p {meaning})")) for syntax, meaning in templates.items()
    ]
    for trigger, templates in _TRIGGERS.items()
}
_PLACEHOLDER, _SET, _OTHER_SET, _RELATION, _MEASURE = map(
    Variable, ("$placeholder", "$set", "$other", "$link", "$measure")
)


def generate_triggers(form: NormalForm) -> list[tuple[Category, NormalForm]]:
    """Return each category and meaning that a subterm of `form` triggers."""
    candidates = (
        (category, apply(template, trigger))
        for name, trigger in _extract_triggers(form)
        for category, template in _TEMPLATES[name]
    )
    return list(dict.fromkeys(candidates))


def find_name_relations(form: NormalForm) -> Iterator[tuple[NormalForm, NormalForm]]:
    """Yield each name that is an argument of a condition, with the condition as `λname. λx. …`."""
    for part in _walk_subterms(convert_to_term(form)):
        if not isinstance(part, Lambda):
            continue
        for condition in _walk_conditions(part.body):
            names = _find_closed_arguments(condition)
            if len(condition.free_variables) == 1 and len(names) == 1 and isinstance(names[0], Constant):
                relation = normalize_term(_abstract_argument(condition, names[0]))
                if len(get_constants(relation)) <= 2:
                    yield normalize_term(names[0]), relation


def _extract_triggers(form: NormalForm) -> Iterator[tuple[str, NormalForm]]:
    root = convert_to_term(form)
    triggers = [trigger for part in _walk_subterms(root) for trigger in _match_term(part)]
    if isinstance(root, Lambda):
        triggers += [
            ("question", _bind_variables(_replace_subterm(root, item, _PLACEHOLDER), _PLACEHOLDER))
            for item in _find_closed_arguments(root.body)
        ]
    for name, term in dict.fromkeys(triggers):
        if not term.free_variables and 0 < len(get_constants(trigger := normalize_term(term))) <= _MAX_CONSTANTS:
            yield name, trigger


def _match_term(term: Term) -> Iterator[Trigger]:
    match term:
        case Constant():
            yield "name", term
        case Lambda(_, _, body):
            conditions = list(_walk_conditions(body))
            for condition in conditions:
                yield from _match_condition(condition)
            for name in {name: None for item in conditions for name in _find_closed_arguments(item)}:
                shared_conditions = [
                    item
                    for item in _get_conjuncts(body)
                    if name in _find_closed_arguments(item) and len(item.free_variables) == 1
                ]
                if (
                    len(shared_conditions) == 2
                    and shared_conditions[0].free_variables == shared_conditions[1].free_variables
                ):  # one name is an argument of two conditions
                    yield "relation", _abstract_argument(apply_constant("and", *shared_conditions), name)
        case Apply(Constant("not" | "or" as name) as operator, operands):
            yield "or of three" if len(operands) == 3 else name, operator
        case Apply(operator, (Lambda(), Lambda(other, _, measure))):
            yield "superlative", _bind_variables(Apply(operator, (_SET, _MEASURE)), _MEASURE, _SET)
            yield "function", Lambda(other, "e", measure)
            for abstracted in _abstract_inner_sets(measure, other):
                counting = Apply(operator, (_OTHER_SET, Lambda(other, "e", abstracted)))
                yield "counting superlative", _bind_variables(counting, _SET, _RELATION, _OTHER_SET)
        case Apply(operator, (argument,)) if not term.free_variables and not isinstance(argument, Lambda):
            yield "function", _bind_variables(Apply(operator, (_PLACEHOLDER,)), _PLACEHOLDER)
        case Apply(operator, (_, _)) if not term.free_variables:
            yield (
                "relation",
                _bind_variables(Lambda("$x", "e", Apply(operator, (Variable("$x"), _PLACEHOLDER))), _PLACEHOLDER),
            )
    if not term.free_variables:
        yield from _match_frames(term)


def _match_condition(condition: Term) -> Iterator[Trigger]:
    variables = sorted(condition.free_variables)
    if len(variables) == 2:
        for first, second in (variables, variables[::-1]):
            yield "relation", Lambda(first, "e", Lambda(second, "e", condition))
    elif len(variables) == 1:
        yield "property", Lambda(variables[0], "e", condition)
        for argument in _find_closed_arguments(condition):
            yield "relation", _abstract_argument(condition, argument)
        if get_operator(condition) != "exists":  # the type-changing rule supplies `exists`
            for abstracted in _abstract_inner_sets(condition, variables[0]):
                yield "quantifier", _bind_variables(Lambda(variables[0], "e", abstracted), _SET, _RELATION)


def _match_frames(term: Term) -> Iterator[Trigger]:
    """Yield `term` with the conditions on a single bound variable replaced by a set parameter."""
    for part in _walk_subterms(term):
        if isinstance(part, Lambda):
            local_conditions = [item for item in _get_conjuncts(part.body) if item.free_variables == {part.variable}]
            if isinstance(part.body, Lambda):  # flights and their fares
                inner = part.body
                local_conditions = [
                    item for item in _get_conjuncts(inner.body) if item.free_variables == {part.variable}
                ]
                abstracted = Lambda(
                    part.variable, part.type, _abstract_conditions(inner, local_conditions, part.variable)
                )
            else:
                abstracted = _abstract_conditions(part, local_conditions, part.variable)
            if local_conditions and not _is_measure(term, part):
                frame = _bind_variables(_replace_subterm(term, part, abstracted), _SET)
                yield "question on a set" if isinstance(term, Lambda) else "value of a set", frame
                if not isinstance(term, Lambda) and [get_operator(item) for item in local_conditions] == ["exists"]:
                    yield "value of a question", frame


def _is_measure(term: Term, part: Lambda) -> bool:
    return any(isinstance(item, Apply) and item.arguments[1:] == (part,) for item in _walk_subterms(term))


def _abstract_conditions(scope: Lambda, local_conditions: list[Term], variable: str) -> Lambda:
    rest = [item for item in _get_conjuncts(scope.body) if item not in local_conditions]
    member = Apply(_SET, (Variable(variable),))
    return Lambda(scope.variable, scope.type, apply_constant("and", member, *rest) if rest else member)


def _abstract_inner_sets(term: Term, outer: str) -> Iterator[Term]:
    """Yield `term` with placeholders for the members of an inner set, and for their relation to `outer`."""
    for part in _walk_subterms(term):
        if isinstance(part, Lambda) and part.free_variables == {outer}:
            member = Variable(part.variable)
            body = apply_constant("and", Apply(_SET, (member,)), Apply(_RELATION, (member, Variable(outer))))
            yield _replace_subterm(term, part, Lambda(part.variable, part.type, body))


def _abstract_argument(condition: Term, argument: Term) -> Term:
    return _bind_variables(
        Lambda(min(condition.free_variables), "e", _replace_subterm(condition, argument, _PLACEHOLDER)), _PLACEHOLDER
    )


def _bind_variables(body: Term, *variables: Variable) -> Term:
    for variable in reversed(variables):
        body = Lambda(
            variable.name, {_PLACEHOLDER: "e", _RELATION: "<e,<e,t>>", _MEASURE: "<e,e>"}.get(variable, "<e,t>"), body
        )
    return body


def _get_children(term: Term) -> tuple[Term, ...]:
    return (term.body,) if isinstance(term, Lambda) else term.arguments if isinstance(term, Apply) else ()


def _walk_subterms(term: Term) -> Iterator[Term]:
    yield term
    for child in _get_children(term):
        yield from _walk_subterms(child)


def _get_conjuncts(formula: Term) -> tuple[Term, ...]:
    return _get_children(formula) if get_operator(formula) == "and" else (formula,)


def _walk_conditions(formula: Term) -> Iterator[Term]:
    if get_operator(formula) != "and" and not isinstance(formula, Lambda):
        yield formula
    if get_operator(formula) in ("and", "or", "not"):
        for operand in _get_children(formula):
            yield from _walk_conditions(operand)


def _find_closed_arguments(term: Term) -> list[Term]:
    """Return the closed arguments of `term` at any depth, outside binders."""
    arguments = term.arguments if isinstance(term, Apply) else ()
    inner = [item for argument in arguments for item in _find_closed_arguments(argument)]
    return [item for item in arguments if not item.free_variables and not isinstance(item, Lambda)] + inner


def _replace_subterm(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    if isinstance(term, Lambda):
        return Lambda(term.variable, term.type, _replace_subterm(term.body, old, new))
    if isinstance(term, Apply):
        return Apply(term.function, tuple(_replace_subterm(item, old, new) for item in term.arguments))
    return term
