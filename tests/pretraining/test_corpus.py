import re
from collections import Counter

import pytest

from astgen.languages.json_schema import ToolsLanguage
from astgen.languages.notation import Notation
from astgen.pretraining.corpus import generate_tasks, read_written_tools
from astgen.pretraining.files import read_resource
from astgen.pretraining.spelled_numbers import list_readings

SIZE = 5000


@pytest.fixture(scope="module")
def training_tasks(benchmark_data):
    return list(generate_tasks("train", SIZE, 0))


@pytest.fixture(scope="module")
def dev_tasks(benchmark_data):
    return list(generate_tasks("dev", SIZE, 0))


def list_pairs(tasks):
    return [(task, text, tree) for task in tasks for text, tree in task.pairs]


def is_span(value, text):
    return any(
        not text[max(start - 1, 0) : start + 1].isalpha() or start == 0
        for start in range(len(text))
        if text.startswith(value, start) and not re.match(r"[^\W\d]{2}", text[start + len(value) - 1 :])
    )


def is_spelled(value, text):
    boundaries = [match.start() for match in re.finditer(r"^|\b|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=\W)|$", text)]
    spans = [text[start:end] for index, start in enumerate(boundaries) for end in boundaries[index + 1 : index + 14]]
    return any(float(reading) == float(value) for span in spans for reading in list_readings(span))


def test_sources_have_expected_fractions(training_tasks):
    pairs = list_pairs(training_tasks)
    counts = Counter(
        "notation" if isinstance(task.language, Notation) else task.source.partition("/")[0] for task, _, _ in pairs
    )
    expected = {"written": 0.42, "seal_tools": 0.13, "sgd": 0.1, "hwu64": 0.09, "topv2": 0.06, "notation": 0.2}
    assert SIZE <= len(pairs) <= SIZE + 32
    assert {source: count / SIZE for source, count in counts.items()} == pytest.approx(expected, abs=0.01)
    calls = [task.language.convert_to_value(tree) for task, _, tree in pairs if type(task.language) is ToolsLanguage]
    assert calls.count([]) / len(calls) == pytest.approx(0.17, abs=0.03)


def test_trees_belong_to_their_language(training_tasks, dev_tasks):
    for task, _, tree in list_pairs(training_tasks + dev_tasks):
        assert task.language.replay(task.language.actions(tree)) == tree


def test_values_are_in_request_or_lexicon(training_tasks, dev_tasks):
    for task, text, tree in list_pairs(training_tasks + dev_tasks):
        lexicon_values = {entry.value for entry in task.lexicon if entry.phrase in text.lower()}
        for value in tree.values():
            assert value in lexicon_values or is_span(value, text) or is_spelled(value, text), (text, value)


def test_lexicon_refers_to_symbols_of_grammar(training_tasks):
    for task in training_tasks:
        constructors = task.language.grammar.constructors
        fields = {f"{name}.{field.name}" for name, constructor in constructors.items() for field in constructor.fields}
        for entry in task.lexicon:
            assert fields.issuperset(entry.fields)
            assert not entry.is_constructor or entry.value in constructors


def test_evaluation_domains_are_absent(training_tasks, dev_tasks):
    keywords = re.compile("remind|weather|forecast|pizza|restaurant|takeaway|playlist|movie", re.IGNORECASE)
    texts = [text for _, text, _ in list_pairs(training_tasks + dev_tasks)]
    for task in training_tasks + dev_tasks:
        if isinstance(task.language, ToolsLanguage):
            texts += [f"{tool['name']} {tool['description']}" for tool in task.language.list_tool_definitions()]
    assert list(filter(keywords.search, texts)) == []


def test_no_test_file_is_pinned():
    paths = [path for source in read_resource("sources.toml").values() for path in source["files"]]
    assert paths
    assert [path for path in paths if re.search("test|snips|bfcl|few_shot|pizza", path)] == []


def test_dev_split_has_unseen_tools(dev_tasks):
    training_names = {examples.tool.name for examples in read_written_tools("train")}
    written_tasks = [task for task in dev_tasks if task.source == "written"]
    assert {task.source for task in dev_tasks} == {"written", "sgd"}
    assert training_names.isdisjoint(
        tool["name"] for task in written_tasks for tool in task.language.list_tool_definitions()
    )


def test_equal_seeds_give_equal_tasks(training_tasks):
    tasks = list(generate_tasks("train", 500, 0))
    assert [(task.pairs, task.lexicon, task.language.grammar) for task in tasks] == [
        (task.pairs, task.lexicon, task.language.grammar) for task in training_tasks[: len(tasks)]
    ]
