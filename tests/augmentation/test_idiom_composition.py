"""Runs compositions on the sample values of their idioms."""

import ast
import re
import warnings
from itertools import islice
from random import Random
from string import Template

import numpy as np
import pytest

from astgen.augmentation.idiom_composition import MAX_STEPS, Composer
from astgen.augmentation.idiom_conditions import ConditionSampler, read_composition_file
from astgen.augmentation.idiom_symbols import find_free_names, is_module_name
from astgen.augmentation.idiom_templates import SlotRenamer, list_slots
from astgen.augmentation.idioms import get_slot_kind, read_idioms

PURE_MODULES = {
    "collections",
    "functools",
    "heapq",
    "itertools",
    "math",
    "np",
    "re",
    "statistics",
    "string",
    "textwrap",
}
# The size of their results grows too fast with an operand that another step computed.
EXPENSIVE_CODE = re.compile(r"factorial|permutations|combinations|product|\*\* \$|<<|pow\(|perm\(|comb\(|range\(")
ITEM_SAMPLES = {
    "number": [-4, 0, 3, 4, 7, 12],
    "text": ["apple", "Bob", "42", "a"],
    "char": list("aB4 ,"),
    "list": [[3, 1, 2], [4, 4, 9, 0]],
    "tuple": [(2, 7, 1), (5, 3, 4)],
    "record": [{"name": "ann", "age": 30}, {"name": "Bob", "age": 3}],
    "element": [np.array([-4, 0, 3, 4, 7, 12])],
}


def to_source(template):
    return Template(template).substitute({slot: f"_{slot}" for slot in list_slots(template)})


def is_pure(idiom):
    if idiom.setup or EXPENSIVE_CODE.search(idiom.code) or "name" in map(get_slot_kind, idiom.slots):
        return False
    sources = [to_source(idiom.code), *idiom.given.values()]
    names = {name for source in sources for name in find_free_names(ast.parse(source.strip()))}
    return set(filter(is_module_name, names)) <= PURE_MODULES and not re.search(r"random|open\(|input\(", idiom.code)


@pytest.fixture(scope="module")
def pure_idioms():
    return list(filter(is_pure, read_idioms()))


def build_scope(given):
    scope = {name: __import__(name) for name in PURE_MODULES - {"np"}} | {"np": np}
    return scope | {f"_{slot}": eval(source, scope) for slot, source in given.items() if get_slot_kind(slot) != "name"}


def evaluate_steps(steps, code, given):
    """Returns the repr of the value of `code` after `steps`, or the type of the exception."""
    scope = build_scope(given)
    try:
        with warnings.catch_warnings(action="ignore"):
            for step in steps:
                scope[f"_{step.slot}"] = eval(to_source(step.code), scope)
            return re.sub(r"0x\w+", "", repr(eval(to_source(code), scope)))
    except Exception as error:
        return type(error)


def sample_templates(sample, template_count):
    return list(islice(filter(None, iter(sample, "")), template_count))


def test_chains_agree_with_stepwise_evaluation(pure_idioms):
    chains = sample_templates(Composer(pure_idioms, Random(0)).sample_chain, 1000)
    results = [evaluate_steps((), chain.code, chain.given) for chain in chains]
    for chain, result in zip(chains, results, strict=True):
        assert result == evaluate_steps(chain.steps, chain.last_step, chain.given), chain.code
    assert {len(chain.steps) + 1 for chain in chains} == set(range(2, MAX_STEPS + 1))
    # A step can get a value outside its domain, such as an empty list, but rarely one of another type.
    assert sum(isinstance(result, str) for result in results) >= 850
    assert sum(result in (TypeError, AttributeError, NameError) for result in results) <= 40


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_rules_execute(pure_idioms):
    failed_codes = []
    for template in sample_templates(Composer(pure_idioms, Random(0)).sample_rule, 1500):
        try:
            exec(to_source(template.code), build_scope(template.given))
        except (
            ValueError,
            IndexError,
            AttributeError,
        ):  # `max` of no matches, or an item outside the domain of a derived key
            failed_codes.append(template.code)
    assert len(failed_codes) < 30, failed_codes


def test_lifts_execute(pure_idioms):
    lifts = sample_templates(Composer(pure_idioms, Random(0)).sample_lift, 500)
    results = [evaluate_steps((), lift.code, lift.given) for lift in lifts]
    assert sum(isinstance(result, str) for result in results) >= 490
    assert NameError not in results


@pytest.mark.parametrize("item_type", ITEM_SAMPLES)
def test_negation_is_the_complement_of_its_condition(item_type):
    sampler = ConditionSampler([], SlotRenamer(), Random(0))
    for _ in range(150):
        condition = sampler.sample_condition(item_type)
        for item in ITEM_SAMPLES[item_type]:
            scope = build_scope(condition.given) | {"_x": item}
            value, negation = (eval(to_source(code), scope) for code in (condition.code, condition.negation))
            is_complement = np.all(value != negation) if item_type == "element" else bool(value) != bool(negation)
            assert is_complement, condition.code


def test_every_source_has_rules():
    rule_sources = {name for rule in read_composition_file("rules")["rule"] for name in rule["sources"]}
    assert rule_sources == set(read_composition_file("items")["source"])


def test_requests_have_the_slots_of_their_code():
    for template in sample_templates(Composer(read_idioms(), Random(0)).sample_template, 5000):
        assert set(list_slots(template.say)) == set(list_slots(template.code)) <= set(template.given), template.say
